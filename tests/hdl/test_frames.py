"""The frame's stage before every engine, against the golden model and exact fractions."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from tests import oracle
from tests.strategies import frame, stimulus, tables
from tlu.errors import MismatchError
from tlu.golden_model import GoldenModel
from tlu.golden_model.frame import frame_features
from tlu.hdl import timing
from tlu.hdl.stages import frame as hardware_frame
from tlu.settings import CoreSettings
from tlu.sim.lockstep import Lockstep
from tlu.sim.pysim import PySimulator
from tlu.spec.formats import Format

HELD = Format(6, 2)
STAGE = replace(frame(2, HELD, length=17, count=5, seed=3), scale=5)
BUILDS = {
    "folded": {},
    "one copy of the samples": {"optimize": "area"},
    "wide chunks": {"lanes": 4, "classes": 2},
    "parallel": {"pipeline": 3},
    "lookahead": {"lookahead": True},
    "products": {"degree": 2},
    "tables": {"tables": tables(5, STAGE.format, 5, 3), "lanes": 2},
    "batches and decay": {"batch": 2, "decay": 1, "max_shift": 2},
}


def core_with(**options):
    usual = {"inputs": 2, "input_format": HELD, "frame": STAGE, "classes": 3, "margin": 9}
    return CoreSettings(**usual | options)


@pytest.mark.parametrize("seed", range(40))
def test_the_golden_model_follows_the_definition(seed):
    held = Format([2, 5, 6, 13, 14, 29, 30, 62][seed % 8], 0)
    stage = frame(3, held, length=[2, 8, 33, 127, 128][seed % 5], count=6, seed=seed)
    rows, _ = stimulus(CoreSettings(inputs=3, input_format=held), 2 * stage.length, seed)
    frames = rows.x.reshape(2, -1, 3).tolist()
    features = frame_features(stage, held.width, rows.x).astype(object) * stage.format.step
    assert features.tolist() == [oracle.frame_features(stage, each, Fraction(1)) for each in frames]


def learn_side_by_side(core):
    rows, schedule = stimulus(core, 5 * 17)
    with PySimulator(core) as hardware:
        hardware.pauses = np.array([0, 1, 2, 2, 0, 3, 0], np.uint8)
        both = Lockstep(hardware, GoldenModel(core, compiled=False))
        both.run(rows, schedule[:25])
        both.read_weights()
        hardware.abandon(rows, schedule[:5], clocks=40)
        both.reset()
        assert len(both.run(rows, schedule[:20]).nets) == 1
        both.read_weights()
        assert len(both.run(rows, schedule[20:]).nets) == 4
        assert both.read_weights().any()
        both.take_counters()


@pytest.mark.parametrize("options", BUILDS.values(), ids=BUILDS)
def test_it_learns_as_the_golden_model_does_with_stalls_and_a_reset_in_mid_frame(options):
    learn_side_by_side(core_with(**options))


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("round_off", lambda value, places: value >> places),
        ("total", lambda values: values[0]),
    ],
    ids=["counts are cut short", "a tap is lost"],
)
def test_a_planted_fault_is_found(monkeypatch, name, fault):
    monkeypatch.setattr(hardware_frame, name, fault)
    with pytest.raises(MismatchError):
        learn_side_by_side(core_with())


@pytest.mark.parametrize("options", BUILDS.values(), ids=BUILDS)
def test_latency_and_clocks_per_sample_are_as_stated(options):
    core = core_with(**options)
    rows, schedule = stimulus(core, 3 * 17)
    schedule["learn"] = schedule["last"] = False
    with PySimulator(core) as hardware:

        def clocks(part):
            hardware.read_weights()  # waits until the core is idle
            before = hardware.cycles
            hardware.run(rows, part)
            return hardware.cycles - before

        clocks(schedule[:16])
        first = clocks(schedule[:1])
        assert first == timing.latency(core) + 1
        assert clocks(schedule) - first == 50 * timing.cycles_per_row(core, updating=True)
