"""The core against the golden model, over every option."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.emitted import KINDS
from tests.strategies import cores, stimulus, tables
from tlu.golden_model import GoldenModel
from tlu.hdl import timing
from tlu.machine import Rows, in_order
from tlu.settings import CoreSettings
from tlu.sim.lockstep import Lockstep
from tlu.sim.pysim import PySimulator
from tlu.spec import Format

NARROW_TABLES = tables(9, Format(2, 0), count=6, bits=2)
# Frames have a file of their own.
QUICK = KINDS | {
    "folded-degree": CoreSettings(inputs=2, degree=2, lanes=2),
    "folded-joint": CoreSettings(inputs=2, classes=3, multiclass="joint", lanes=2, floor=1),
    "in-logic": CoreSettings(inputs=2, logic_multipliers=True),
    "comparing-first": CoreSettings(inputs=9, input_format="Q2.0", tables=NARROW_TABLES),
}
pause_patterns = st.lists(st.integers(0, 3), max_size=9).map(lambda p: np.array([*p, 0], np.uint8))


@pytest.mark.slow
@settings(max_examples=60)
@given(core=cores(), pauses=pause_patterns, seed=st.integers(0, 999))
def test_every_core_matches_the_golden_model(core, pauses, seed):
    learn_side_by_side(core, pauses, seed)


@pytest.mark.parametrize("kind", QUICK)
def test_each_engine_and_stage_matches_the_golden_model(kind):
    learn_side_by_side(QUICK[kind], np.array([0, 2, 0, 1, 3, 0], np.uint8), seed=1)


def test_those_cores_make_addresses_in_both_ways():
    assert {core.build.compares_first for core in QUICK.values() if core.tables} == {False, True}


def learn_side_by_side(core, pauses, seed):
    rows, schedule = stimulus(core, 36, seed)
    with PySimulator(core) as hardware:
        hardware.pauses = pauses
        both = Lockstep(hardware, GoldenModel(core, compiled=False))
        both.run(rows, schedule[:24])
        weights = both.read_weights()
        both.take_counters()
        both.write_weights(weights[::-1, ::-1])
        both.run(rows, schedule[24:30])
        kept = both.read_weights()
        both.reset()
        after_reset = kept.tolist() if core.tables else list(map(list, core.start_weights))
        assert both.read_weights().tolist() == after_reset
        both.run(rows, schedule[30:])
        both.read_weights()
        both.take_counters()


@pytest.mark.slow
@settings(max_examples=20)
@given(core=cores().filter(lambda core: not core.frame))
def test_latency_and_rate_are_as_stated(core):
    rows, schedule = stimulus(core, 17)
    quiet = schedule.copy()
    quiet["learn"] = quiet["last"] = False
    with PySimulator(core) as hardware:
        hardware.read_weights()  # waits for a folded core to load its start weights

        def clocks(part):
            before = hardware.cycles
            hardware.run(rows, part)
            return hardware.cycles - before

        first = clocks(quiet[:1])
        assert first == timing.latency(core) + 1
        fastest = timing.cycles_per_row(core, updating=False)
        # Where a short queue sets the pace, the stated clocks are rounded up.
        assert fastest - 1 <= (clocks(quiet) - first) / 16 <= fastest
        slowest = timing.cycles_per_row(core, updating=True)
        assert clocks(schedule) <= first + 17 * slowest - fastest


@pytest.mark.parametrize(
    "options", [{}, {"lookahead": True}, {"lanes": 1}, {"batch": 4}, {"lanes": 1, "batch": 4}]
)
def test_the_rate_is_as_stated_when_every_row_updates(options):
    core = CoreSettings(inputs=2, weight_format="Q16.4", margin=10_000, **options)
    rows = Rows(np.ones((16, 2), np.int8), np.ones((16, 1), int))
    with PySimulator(core) as hardware:

        def clocks(count):
            hardware.read_weights()  # waits until the core is idle
            before = hardware.cycles
            hardware.run(rows, in_order(count, learn=True))
            return hardware.cycles - before

        assert (clocks(16) - clocks(8)) / 8 == timing.mean_cycles_if_all_update(core)
