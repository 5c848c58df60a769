"""The one training loop. It drives simulated hardware and the golden model alike."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from tlu.machine import Array, Counters, Machine, Results, Rows
from tlu.metrics import Evaluation, wrong_rows
from tlu.training.plan import Plan
from tlu.training.presenter import Presenter
from tlu.training.separability import is_separable
from tlu.training.stopping import Reason, Stopping

NETS_AT_ONCE = 1 << 16
"""Short epochs that nothing looks between run together, up to this many results."""


class Epoch(NamedTuple):
    number: int
    mistakes: int | None
    """rows with a wrong output when they were presented"""
    weights: Array
    accuracy: float | None
    """of those weights on the training rows; like `mse`, only worked out where it is needed"""
    mse: float | None


class Step(NamedTuple):
    """One line of a trace, in raw values."""

    epoch: int
    x: Array
    target: Array
    before: Array
    nets: Array
    classes: Array
    after: Array


@dataclass
class Run:
    kept: Epoch
    stopped: Reason = "epochs"
    mistakes: list[int | None] = field(default_factory=list)
    counters: Counters = Counters(0, 0, 0)
    separable: bool | None = None
    """whether a perceptron could get every training row right, where that is known"""
    history: list[Epoch] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    """like `history`, recorded only on request"""


def train(
    machine: Machine,
    rows: Rows,
    plan: Plan,
    *,
    scorer: Callable[[Rows], Results],
    may_diverge: bool = False,
    history: bool = False,
    trace: bool = False,
    compared: bool = False,
    on_rows: Callable[[int], object] | None = None,
) -> Run:
    """Train from the weights that `machine` has, and leave it with the ones that are kept.

    `scorer` gives the results of the machine's present weights, at no cost in clocks. A machine
    that is `compared` has its weights and counters read after every epoch, even if unused.
    """
    settings, count = machine.settings, len(rows.x)
    presenter = Presenter(rows, plan, settings)
    stopping = Stopping(plan, settings, count, lambda: is_separable(settings, rows))
    delta = settings.rule == "delta"
    scored = plan.keep_best or plan.stalls or may_diverge or history

    def score() -> tuple[float | None, float | None]:
        if not scored:
            return None, None
        evaluation = Evaluation.of(settings, rows, scorer(rows))
        return evaluation.accuracy, evaluation.errors.mse if delta else None

    run = Run(kept=Epoch(0, None, machine.read_weights(), None, None))
    if plan.stops_early:
        stopping.repeats(0, run.kept.weights)
    ceiling = _mse_at_start(Evaluation.of(settings, rows, scorer(rows))) if may_diverge else np.inf
    clean = always_clean = not (plan.resample or plan.noise)
    watched = scored or trace or compared or plan.stops_early or not always_clean
    at_once = 1 if watched else max(1, NETS_AT_ONCE // (count * settings.spec.units))

    for done in range(0, plan.epochs, at_once):
        number = min(done + at_once, plan.epochs)
        presented, schedule = presenter.epochs(number - done, clean=clean)
        if trace:
            results = _trace(machine, presented, schedule, number, run.steps)
        else:
            results = machine.run(presented, schedule)
        weights, counters = machine.read_weights(), machine.take_counters()
        if settings.spec.regression:
            run.mistakes += [None] * (number - done)
        else:
            order = None if plan.same_every_epoch else schedule["row"].reshape(-1, count)
            run.mistakes += _mistakes_by_epoch(results, presented, order)
        epoch = Epoch(number, run.mistakes[-1], weights, *score())

        run.counters = Counters(*map(int.__add__, run.counters, counters))
        if not plan.keep_best or number == 1 or _merit(epoch) >= _merit(run.kept):
            run.kept = epoch
        if history:
            run.history.append(epoch)
        if on_rows:
            on_rows(len(schedule))

        # Saturation caps a divergence, so with it far less growth is proof enough.
        growth = (epoch.mse or 0) / ceiling
        if growth > (2 if counters.saturations else 100):
            run.stopped = "diverged"
        elif not plan.stops_early:
            continue
        elif counters.updates == 0 and clean:
            run.stopped = "converged"
        elif stopping.repeats(number, weights):
            run.stopped = "diverged" if growth > 2 else "cycle"
        elif plan.stalls and stopping.stalls(number, _loss(epoch)):
            run.stopped = "diverged" if growth > 2 else "stalled"
        if run.stopped != "epochs":
            break
        # Chance may have hidden the wrong rows, so only a clean epoch can confirm convergence.
        clean = always_clean or counters.updates == 0

    if run.stopped in ("cycle", "stalled") and not delta and run.kept.accuracy != 1:
        run.separable = stopping.separable
    if run.kept.number != len(run.mistakes):
        machine.write_weights(run.kept.weights)
    return run


def _mistakes_by_epoch(results: Results, rows: Rows, order: Array | None) -> list[int]:
    target = rows.target if order is None else rows.target.take(order, 0)
    wrong = wrong_rows(results.classes.reshape(-1, *rows.target.shape), target)
    return [int(np.count_nonzero(epoch)) for epoch in wrong]


def _merit(epoch: Epoch) -> float:
    return -(epoch.mse or 0) if epoch.accuracy is None else epoch.accuracy


def _loss(epoch: Epoch) -> float:
    return 1 - (epoch.accuracy or 0) if epoch.mse is None else epoch.mse


def _mse_at_start(start: Evaluation) -> float:
    """The MSE of the start weights or of no weights at all, whichever is worse."""
    blank = replace(start, results=start.results._replace(nets=start.results.nets * 0))
    return max(start.errors.mse, blank.errors.mse, sys.float_info.min)


def _trace(machine: Machine, rows: Rows, schedule: Array, epoch: int, steps: list[Step]) -> Results:
    """An epoch, with the weights read out of the machine after every row."""
    before, results = machine.read_weights(), []
    for k, row in enumerate(schedule["row"]):
        results.append(machine.run(rows, schedule[k : k + 1]))
        (nets,), (classes,) = results[-1]
        after = machine.read_weights()
        steps.append(Step(epoch, rows.x[row], rows.target[row], before, nets, classes, after))
        before = after
    return Results(*map(np.concatenate, zip(*results, strict=True)))
