"""The one training loop. It drives simulated hardware and the golden model alike."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from tlu.defaults.plan import Plan
from tlu.golden_model import GoldenModel
from tlu.machine import Array, Counters, Machine, Results, Rows
from tlu.model.metrics import Evaluation, wrong_rows
from tlu.training.presenter import Presenter
from tlu.training.recording import Opening, Step, trace_epoch
from tlu.training.separability import is_separable
from tlu.training.stopping import Reason, Stopping


class Epoch(NamedTuple):
    number: int
    mistakes: int | None
    """rows with a wrong output when they were presented"""
    weights: Array
    accuracy: float | None
    """of those weights on the training rows, or with `balance` their mean recall"""
    mse: float | None
    """Both are only worked out where they are needed."""


@dataclass
class Run:
    kept: Epoch
    opening: Opening
    stopped: Reason = "epochs"
    mistakes: list[int | None] = field(default_factory=list)
    updates: list[int] = field(default_factory=list)
    sse: list[float] = field(default_factory=list)
    """the delta rule's, on the training rows, after each epoch"""
    counters: Counters = Counters(0, 0, 0)
    separable: bool | None = None
    """whether a perceptron could get every training row right, where that is known"""
    history: list[Any] = field(default_factory=list)
    """what `record` made of the start weights, and of each epoch's"""
    steps: list[Step] = field(default_factory=list)
    """recorded only on request"""


def train(
    machine: Machine,
    rows: Rows,
    plan: Plan,
    *,
    golden: GoldenModel,
    record: Callable[[Array], Any] | None = None,
    trace: bool = False,
    on_rows: Callable[[int], object] | None = None,
) -> Run:
    """Train from the weights that `machine` has, and leave it with the ones that are kept.

    `golden` learns beside the machine, or is the machine. It scores weights at no cost in clocks.
    """
    settings = machine.settings
    presenter = Presenter(rows, plan, settings)
    stopping = Stopping(plan, settings, lambda: is_separable(settings, rows))
    # Tables take long to read out. Their nets are compared on every row, and they at the end.
    read_weights = golden.read_weights if settings.tables else machine.read_weights
    delta = settings.rule == "delta"
    scored = plan.keep_best or plan.patience or delta

    def score() -> tuple[float | None, float | None]:
        if not scored:
            return None, None
        evaluation = Evaluation(settings, rows.target, golden.look(rows))
        accuracy = (
            evaluation.weighted_accuracy(presenter.shares) if plan.balance else evaluation.accuracy
        )
        return accuracy, evaluation.errors.mse if delta else None

    start = Epoch(0, None, read_weights(), None, None)
    run = Run(kept=start, opening=Opening(settings, start.weights, rows))
    if plan.stops_early:
        stopping.repeats(0, run.kept.weights)
    if record:
        run.history.append(record(start.weights))
    ceiling = np.inf
    if plan.stable_rate:
        ceiling = _mse_at_start(Evaluation(settings, rows.target, golden.look(rows)))
    clean = always_clean = presenter.has_every_row

    for number in range(1, plan.epochs + 1):
        presented, schedule = presenter.epoch(clean=clean)
        run.opening.add(presented, schedule)
        if trace:
            results = trace_epoch(machine, read_weights, presented, schedule, number, run.steps)
        else:
            results = machine.run(presented, schedule)
        weights, counters = read_weights(), machine.take_counters()
        run.mistakes.append(
            None if settings.spec.regression else _mistakes(results, presented, schedule)
        )
        epoch = Epoch(number, run.mistakes[-1], weights, *score())
        run.updates.append(counters.updates)
        if epoch.mse is not None:
            run.sse.append(epoch.mse * len(rows.x))

        run.counters = Counters(*map(int.__add__, run.counters, counters))
        if not plan.keep_best or number == 1 or _merit(epoch) >= _merit(run.kept):
            run.kept = epoch
        if record:
            run.history.append(record(weights))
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
        elif plan.patience and stopping.stalls(number, _loss(epoch)):
            run.stopped = "diverged" if growth > 2 else "stalled"
        if run.stopped != "epochs":
            break
        # Chance may have hidden the wrong rows, so only a clean epoch can confirm convergence.
        clean = always_clean or counters.updates == 0

    if run.stopped in ("cycle", "stalled") and not delta and run.kept.accuracy != 1:
        run.separable = stopping.separable
    if settings.tables:
        machine.read_weights()
    if run.kept.number != len(run.mistakes):
        machine.write_weights(run.kept.weights)
    return run


def _mistakes(results: Results, rows: Rows, schedule: Array) -> int:
    targets = rows.target.take(schedule["row"], axis=0)
    return int(np.count_nonzero(wrong_rows(results.classes, targets)))


def _merit(epoch: Epoch) -> float:
    return -(epoch.mse or 0) if epoch.accuracy is None else epoch.accuracy


def _loss(epoch: Epoch) -> float:
    return 1 - (epoch.accuracy or 0) if epoch.mse is None else epoch.mse


def _mse_at_start(start: Evaluation) -> float:
    """The MSE of the start weights or of no weights at all, whichever is worse."""
    blank = replace(start, results=start.results._replace(nets=start.results.nets * 0))
    return max(start.errors.mse, blank.errors.mse, sys.float_info.min)
