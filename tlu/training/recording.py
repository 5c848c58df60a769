"""What is kept of a run so that it can be shown: its steps, and how it began."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tlu.golden_model import GoldenModel
from tlu.machine import Array, Machine, Results, Rows
from tlu.settings import CoreSettings

OPENING_ROWS = 2000


class Step(NamedTuple):
    """One line of a trace, in raw values."""

    epoch: int
    turn: Array
    """its `PRESENTATION`"""
    x: Array
    target: Array
    before: Array
    nets: Array
    classes: Array
    after: Array


def trace_epoch(
    machine: Machine,
    read_weights: Callable[[], Array],
    rows: Rows,
    schedule: Array,
    epoch: int,
    steps: list[Step],
) -> Results:
    """Run an epoch, and add to `steps`: the weights are read out of the machine after every row."""
    before, results = read_weights(), []
    for k, turn in enumerate(schedule):
        results.append(machine.run(rows, schedule[k : k + 1]))
        (nets,), (classes,) = results[-1]
        x, target, after = rows.x[turn["row"]], rows.target[turn["row"]], read_weights()
        steps.append(Step(epoch, turn, x, target, before, nets, classes, after))
        before = after
    return Results(*map(np.concatenate, zip(*results, strict=True)))


@dataclass
class Opening:
    """A run's first epochs. That is enough to run them again, and watch more closely."""

    settings: CoreSettings
    start_weights: Array
    rows: Rows
    """as they were given, before any noise"""
    epochs: list[tuple[Rows, Array]] = field(default_factory=list)
    """the rows of each, and their schedule"""
    is_whole_run: bool = True

    def add(self, rows: Rows, schedule: Array) -> None:
        if len(self.epochs) * len(schedule) < OPENING_ROWS:
            self.epochs.append((rows, schedule))
        else:
            self.is_whole_run = False

    @property
    def has_same_rows_throughout(self) -> bool:
        return all(rows is self.rows for rows, _ in self.epochs)

    @property
    def core(self) -> CoreSettings:
        """The core that learned, as it was before the first row."""
        return self.settings.starting_from(tuple(map(tuple, self.start_weights.tolist())))

    def steps(self) -> list[Step]:
        golden = GoldenModel(self.core, compiled=False)
        steps: list[Step] = []
        for number, (rows, schedule) in enumerate(self.epochs, 1):
            trace_epoch(golden, golden.read_weights, rows, schedule, number, steps)
        return steps
