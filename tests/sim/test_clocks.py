"""The rows that `--clocks` shows are those in the hardware's registers."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest

from tlu import CoreSettings, GoldenModel
from tlu.hdl.timing import cycles_per_row, latency
from tlu.machine import Rows, in_order
from tlu.sim import clocks
from tlu.spec.stages import Comparison, Tables

COUNT = 14
ENGINES = {
    "one clock": {"pipeline": 1},
    "parallel": {"pipeline": 4},
    "deep": {"pipeline": 6, "classes": 3, "multiclass": "joint"},
    "delta": {"pipeline": 7, "rule": "delta", "rate": 1 / 16},
    "batches": {"pipeline": 3, "batch": 4},
    "lookahead": {"lookahead": True},
    "saturating lookahead": {"lookahead": True, "weight_format": "Q2.4"},
    "folded": {"lanes": 1},
    "folded products": {"lanes": 2, "degree": 2, "classes": 3},
    "window": {"pipeline": 2, "window": 2},
    "tables": {"tables": Tables(1, (Comparison(0, 0, 0, 0), Comparison(1, 0, 0, 0)))},
}


def watched(options):
    settings, random = CoreSettings(inputs=2, **options), np.random.default_rng(1)
    x = np.column_stack([np.arange(COUNT) * 3 - 20, random.integers(-30, 30, COUNT)])
    rows = Rows(x, random.integers(0, settings.classes, (COUNT, 1)))
    return settings, rows, clocks.watch(settings, [(rows, in_order(COUNT, learn=True))], 1000)


@pytest.mark.parametrize("options", ENGINES.values(), ids=ENGINES)
def test_each_row_goes_through_and_updates_when_the_golden_model_does(options):
    settings, rows, timeline = watched(options)
    for event in ("entering", "leaving"):
        passed = [getattr(clock, event) for clock in timeline.clocks]
        assert [row for row in passed if row is not None] == list(range(COUNT))
    assert [clock.leaving for clock in timeline.clocks].index(0) == latency(settings)

    golden, updating = GoldenModel(settings, compiled=False), []
    for row, (x, target) in enumerate(zip(rows.x, rows.target, strict=True)):
        golden.step(x, target)
        updating += [row] * golden.take_counters().updates
    assert [c.updating for c in timeline.clocks if c.updating is not None] == updating

    last_stage = [clock.stages[-1] for clock in timeline.clocks]
    assert {trip.row for trip in last_stage if trip and not trip.wasted} == set(range(COUNT))


@pytest.mark.parametrize("name", ["parallel", "deep", "batches", "saturating lookahead", "folded"])
def test_a_stage_holds_the_inputs_of_the_row_that_it_is_said_to(name, monkeypatch):
    """The first input differs in every row, so it tells which row a register holds."""
    seen, look = [], clocks.CoreFollower.look

    def also_read_the_inputs(follower, read):
        engine, clock = follower._core.engine, look(follower, read)
        for stage, trip in enumerate(clock.stages if clock else ()):
            if name == "folded":
                if trip and stage == 1 and read(engine.sweep.position.at(1).chunk) == 0:
                    seen.append((trip, read(engine.sweep.x.at(1)[0])))
            elif trip and stage <= engine.replay.turn:
                seen.append((trip, read(engine.replay.row.at(stage).x[0])))
        return clock

    monkeypatch.setattr(clocks.CoreFollower, "look", also_read_the_inputs)
    _, rows, _ = watched(ENGINES[name])
    assert any(trip.wasted for trip, _ in seen)
    assert [x for _, x in seen] == [rows.x[trip.row, 0] for trip, _ in seen]


def test_an_update_delays_the_next_result_as_the_timing_says():
    settings, _, timeline = watched(ENGINES["parallel"])
    leaves = [k for k, clock in enumerate(timeline.clocks) if clock.leaving is not None]
    updating = {clock.updating for clock in timeline.clocks}
    expected = [cycles_per_row(settings, updating=row in updating) for row in range(COUNT - 1)]
    assert np.diff(leaves).tolist() == expected


def test_there_is_a_line_for_each_cycle_of_training(cli):
    run = cli.json("train and --textbook --clocks --shuffle --init 1,-1,1 --simulator pysim")
    assert len(run["clocks"]) == run["cycles"]
    assert sum(clock["update"] is not None for clock in run["clocks"]) == run["updates"]


def test_a_long_run_shows_its_start(cli, monkeypatch):
    monkeypatch.setattr("tlu.report.clocks.MOST_CLOCKS", 9)
    printed = cli("train and --textbook --clocks --simulator pysim").stdout
    assert "These are the run's first 9 clocks." in printed
    assert re.findall(r"^\d+", printed, re.MULTILINE)[-1] == "9"


@pytest.mark.parametrize("other", ["--simulator golden", "--port"])
def test_there_must_be_simulated_hardware(cli, other):
    device = ["no-such-device"] * (other == "--port")
    assert f"cannot go with {other}" in cli.error(f"train and --clocks {other}", *device)


def test_the_manual_shows_what_is_printed(cli):
    page = (Path(__file__).parents[2] / "docs/architecture.md").read_text()
    shown = re.findall(r"^```console\n\$ tlu (train .*?--clocks)\n(.*?)^```", page, re.M | re.S)
    assert len(shown) == 3
    for command, output in shown:
        printed = cli(*shlex.split(command), "--simulator=pysim").stdout
        start, *excerpts = output.split("...\n")
        assert printed.startswith(start)
        assert all(excerpt in printed for excerpt in excerpts)
