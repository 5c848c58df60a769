"""The stimulus and the monitor against the classic faults, seen through `o_class` alone."""

import functools
from fractions import Fraction

import pytest

from tests.emitted import needs
from tests.verify import designs
from tlu.settings import CoreSettings
from tlu.sim.verify import icarus
from tlu.sim.verify.bench import Bench, stream_ports
from tlu.sim.verify.script import Fault
from tlu.sim.verify.stimulus import write_script

pytestmark = needs("iverilog")


@functools.cache
def script(rows, rate):
    return write_script(CoreSettings(inputs=8, rate=rate), rows=rows, seed=0, own=False)


@pytest.fixture
def check(tmp_path):
    def run(*edits, rows=300, rate=Fraction(1)):
        file = designs.edited(*edits, into=tmp_path / "design.v")
        design, stimulus = icarus.read_design([file], None, tmp_path), script(rows, rate)
        bench = Bench(stimulus, design, stream_ports(stimulus.settings, own=False), tmp_path)
        bench.check()
        return bench.monitor

    return run


@pytest.mark.parametrize("edits", [(), designs.NO_LATENCY, designs.SLOW_AND_DEEP], ids=[1, 0, 201])
def test_a_correct_core_passes_at_any_latency(check, edits):
    monitor = check(*edits, rows=2000)
    assert monitor.received == 2000
    assert monitor.reached["stalls"] > 100


@pytest.mark.parametrize("fault", designs.WRONG_CLASS)
def test_wrong_arithmetic_shows_in_the_class(check, fault):
    with pytest.raises(Fault, match="wrong class"):
        check(*designs.WRONG_CLASS[fault], rows=2000)


def test_correct_rounding_passes(check):
    assert check(*designs.SLOW_RATE, rate=Fraction(1, 64)).received == 300


@pytest.mark.parametrize("fault", designs.WRONG_ROUNDING)
def test_wrong_rounding_shows_in_the_class(check, fault):
    with pytest.raises(Fault, match="wrong class"):
        check(*designs.SLOW_RATE, *designs.WRONG_ROUNDING[fault], rate=Fraction(1, 64))


@pytest.mark.parametrize("fault", designs.BROKEN_STREAM)
def test_a_broken_stream_is_named(check, fault):
    edits, problem = designs.BROKEN_STREAM[fault]
    with pytest.raises(Fault, match=problem):
        check(*edits)


def test_a_zero_delay_loop_is_stopped(check, monkeypatch):
    monkeypatch.setattr(icarus, "SECONDS_PER_CLOCK", 1)
    with pytest.raises(Fault, match="zero-delay loop"):
        check(*designs.adding("reg flip = 0; always @(flip, o_valid) if (o_valid) flip <= !flip;"))
