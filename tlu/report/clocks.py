"""`tlu train --clocks`: the pipeline, a line per clock."""

from typing import Any

from tlu.report.text import beside, table, wrapped
from tlu.settings import CoreSettings
from tlu.sim.clocks import Clock, Timeline, Trip, watch
from tlu.training.recording import Opening

MOST_CLOCKS, MOST_WEIGHTS, MOST_STAGES_NAMED = 1000, 6, 6


def timeline_of(opening: Opening) -> Timeline:
    """Training may have run in any simulator. Its first clocks are run again, and watched."""
    timeline = watch(opening.core, opening.epochs, MOST_CLOCKS)
    timeline.is_cut_short |= not opening.is_whole_run
    return timeline


def lines(timeline: Timeline, settings: CoreSettings) -> list[str]:
    clocks, spec, in_ram = timeline.clocks, settings.spec, settings.build.weights_in_ram
    named = len(timeline.stages) <= MOST_STAGES_NAMED
    columns = [["clock", *map(str, range(1, len(clocks) + 1))]]
    columns.append(["in", *(_row(clock.entering) for clock in clocks)])
    for part in timeline.parts:
        if part != "engine" or in_ram:
            inside = [" ".join(map(_row, clock.parts[part])) for clock in clocks]
            columns += [["queue" if part == "engine" else part, *inside]] * any(inside)
        if part == "engine":
            columns += [["tile", *(_row(clock.tile) for clock in clocks)]] * in_ram
            for k, stage in enumerate(timeline.stages):
                title = stage if named else f"s{k}"
                columns.append([title, *(_trip(clock.stages[k]) for clock in clocks)])
    columns.append(["out", *(_row(clock.leaving) for clock in clocks)])
    if not in_ram and spec.units * spec.weights_per_unit <= MOST_WEIGHTS:
        columns.append(["weights", *(_weights(clock, settings) for clock in clocks)])
    columns.append(["", *(_events(clock, settings) for clock in clocks)])

    legend = [
        "Rows are numbered as they are presented. (Brackets) mark work that is thrown away, "
        "because a row ahead changed the weights."
    ]
    if not named:
        stages = ", ".join(f"s{k} {stage}" for k, stage in enumerate(timeline.stages))
        legend.append(f"The stages hold: {stages}.")
    if timeline.is_cut_short:
        legend.append(f"These are the run's first {len(clocks):,} clocks.")
    return [*table(list(zip(*columns, strict=True)), left=len(columns)), "", *wrapped(legend)]


def records(timeline: Timeline) -> dict[str, Any]:
    """The timeline for JSON. Rows count from 1."""

    def counted(row: int | None) -> int | None:
        return None if row is None else row + 1

    clocks = [
        {
            "in": counted(clock.entering),
            "stages": [trip and trip.row + 1 for trip in clock.stages],
            "wasted": [bool(trip and trip.wasted) for trip in clock.stages],
            "out": counted(clock.leaving),
            "update": counted(clock.updating),
            "replay": counted(clock.replaying),
        }
        for clock in timeline.clocks
    ]
    return {"stages": timeline.stages, "clocks": clocks}


def _row(index: int | None) -> str:
    return "" if index is None else str(index + 1)


def _trip(trip: Trip | None) -> str:
    if trip is None:
        return "."
    return f"({_row(trip.row)})" if trip.wasted else _row(trip.row)


def _weights(clock: Clock, settings: CoreSettings) -> str:
    assert clock.weights
    one = settings.weight_format.one
    units = [[raw / one for raw in unit] for unit in clock.weights]
    largest = max(abs(weight) for unit in units for weight in unit)
    return " | ".join(" ".join(beside(w, largest, digits=4) for w in unit) for unit in units)


def _events(clock: Clock, settings: CoreSettings) -> str:
    events = []
    if clock.updating is not None:
        effect = "adds to the batch" if settings.batch > 1 else "updates"
        events.append(f"row {_row(clock.updating)} {effect}")
    if clock.replaying is not None:
        events.append(f"row {_row(clock.replaying)} replays")
    if clock.pending_row is not None:
        events.append(f"the tile gets row {_row(clock.pending_row)}'s update")
    return ", ".join(events)
