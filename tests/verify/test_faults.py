"""The stimulus and the bench against the classic faults, seen through `o_class` alone."""

import functools
from dataclasses import replace
from fractions import Fraction

import pytest

from tests.emitted import needs
from tests.verify import designs
from tlu.settings import CoreSettings
from tlu.verify import icarus
from tlu.verify.hookup import Request, hook_up
from tlu.verify.icarus import VerilogCheck
from tlu.verify.script import Fault
from tlu.verify.stimulus import write_script

pytestmark = needs("iverilog")


@functools.cache
def script(rows, rate):
    return write_script(CoreSettings(inputs=8, rate=rate), rows=rows, seed=0, lacking=["w_valid"])


@pytest.fixture
def check(tmp_path):
    def run(*edits, rows=300, rate=Fraction(1), **terms):
        file = designs.edited(*edits, into=tmp_path / "design.v")
        module, stimulus = icarus.read_design([file], None, tmp_path), script(rows, rate)
        hookup = replace(hook_up(module, stimulus.settings, Request()), **terms)
        outcome = VerilogCheck(stimulus, hookup, tmp_path).run()
        if outcome.fault:
            raise outcome.fault
        return outcome

    return run


@pytest.mark.parametrize("edits", [(), designs.NO_LATENCY, designs.SLOW_AND_DEEP], ids=[1, 0, 201])
def test_a_correct_core_passes_at_any_latency(check, edits):
    outcome = check(*edits, rows=2000)
    assert max(outcome.answers) == 1999
    assert outcome.reached["stalls"] > 100


def test_only_our_own_core_must_not_be_ready_in_reset(check):
    assert max(check(*designs.READY_IN_RESET).answers) == 299
    with pytest.raises(Fault, match="i_ready is high in reset"):
        check(*designs.READY_IN_RESET, refuses_rows_in_reset=True)


@pytest.mark.slow
@pytest.mark.parametrize("fault", designs.WRONG_CLASS)
def test_wrong_arithmetic_shows_in_the_class(check, fault):
    with pytest.raises(Fault, match="wrong class"):
        check(*designs.WRONG_CLASS[fault], rows=2000)


def test_correct_rounding_passes(check):
    assert max(check(*designs.SLOW_RATE, rate=Fraction(1, 64)).answers) == 299


@pytest.mark.parametrize("fault", designs.WRONG_ROUNDING)
def test_wrong_rounding_shows_in_the_class(check, fault):
    with pytest.raises(Fault, match="wrong class"):
        check(*designs.SLOW_RATE, *designs.WRONG_ROUNDING[fault], rate=Fraction(1, 64))


@pytest.mark.parametrize("fault", designs.BROKEN_STREAM)
def test_a_broken_stream_is_named(check, fault):
    edits, problem = designs.BROKEN_STREAM[fault]
    with pytest.raises(Fault, match=problem):
        check(*edits)


@pytest.mark.slow
def test_a_zero_delay_loop_is_stopped(check, monkeypatch):
    monkeypatch.setattr(icarus, "SECONDS_PER_CLOCK", 1)
    with pytest.raises(Fault, match="zero-delay loop"):
        check(*designs.adding("reg flip = 0; always @(flip, o_valid) if (o_valid) flip <= !flip;"))
