"""The script reaches what it aims at, and holds for any core."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.strategies import cores, tables
from tlu.settings import CoreSettings
from tlu.sim.pysim import PySimulator
from tlu.spec.formats import Format
from tlu.verify.aimed_rows import RowAimer
from tlu.verify.checks import SimulatorCheck
from tlu.verify.script import real
from tlu.verify.stimulus import write_script


@pytest.mark.slow
@settings(max_examples=12)
@given(core=cores(), rows=st.sampled_from([1, 5, 50]))
def test_any_core_follows_its_script(core, rows):
    script = write_script(core, rows=rows, seed=0)
    assert len(script.schedule) == script.episodes[-1].stop == rows
    outcome = SimulatorCheck(script, PySimulator, script.episodes).run()
    assert not outcome.fault
    assert outcome.clocks > outcome.rows == rows


@pytest.mark.parametrize(
    "options",
    [
        {"inputs": 2, "weight_format": Format(15, 8)},
        {"inputs": 8, "tie": 1, "margin": Fraction(2), "weight_format": Format(15, 8)},
        {"inputs": 3, "classes": 3, "weight_format": Format(14, 8)},
        {"inputs": 3, "classes": 3, "multiclass": "ovo", "weight_format": Format(14, 8)},
        {"inputs": 3, "classes": 5, "multiclass": "joint", "weight_format": Format(14, 8)},
        {"inputs": 1, "window": 3, "weight_format": Format(13, 8)},
        {
            "inputs": 3,
            "tables": tables(3, Format(8, 4), 4, 2),
            "weight_format": Format(3, 0),
            "margin": 8,
        },
    ],
)
def test_rows_alone_reach_every_situation(options):
    reached = write_script(CoreSettings(**options), rows=800, seed=0, lacking=["w_valid"]).reached
    assert min(reached.values()) >= 5, reached


def test_weights_too_wide_for_rows_saturate_from_a_written_start():
    core = CoreSettings(inputs=2, weight_format=Format(32, 8))
    own, other = (write_script(core, rows=200, seed=0, lacking=each) for each in ([], ["w_valid"]))
    assert own.reached["saturations"] > other.reached["saturations"] == 0


def test_a_reset_of_tables_waits_just_for_the_last_row_that_updates():
    wiring = tables(3, Format(8, 4), 40, 5)
    core = CoreSettings(inputs=3, classes=3, tables=wiring, weight_format=Format(8, 0))
    script = write_script(core, rows=400, seed=0)
    assert script.reached["saturations"] > 10
    assert any(episode.awaited < episode.stop for episode in script.episodes)
    met = [golden.read_weights() for golden in script.replay()]
    for episode in script.episodes:
        if episode.awaited < episode.stop:
            assert (met[episode.awaited] == episode.weights).all()
    ends_in_an_update = [e for e in script.episodes if (met[e.stop - 1] != e.weights).any()]
    assert any(episode.clocks_to_reset == 0 for episode in ends_in_an_update)


def test_rows_on_an_edge_land_closer_than_one_step_of_a_weight_would_move_them():
    rng = np.random.default_rng(0)
    aim, weights = RowAimer(CoreSettings(inputs=8), rng), rng.integers(-32768, 32768, 9)
    for above in (True, False):
        rows = np.array([aim.near(weights, 1, above=above) for _ in range(40)])
        nets = aim.nets(weights, rows)
        assert np.mean(((nets >= 1) == above) & (abs(nets) < 64)) > 0.75  # 64 is a typical |x|


def test_the_seed_decides_the_rows():
    core = CoreSettings(inputs=3)
    first, again, other = (write_script(core, rows=30, seed=s) for s in (1, 1, 2))
    assert first.rows.x.tolist() == again.rows.x.tolist() != other.rows.x.tolist()


def test_values_print_in_full():
    assert [real(*v) for v in ((0, 16), (-1, 16), (100, 1), (-230, 1000), (160, 16))] == [
        *("0", "-0.0625", "100", "-0.23", "10")
    ]
    assert real(1 << 70, 16) != real((1 << 70) + 1, 16)
