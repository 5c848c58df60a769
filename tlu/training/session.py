"""A whole training job, as the command line and the estimators both run it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tlu.data import Dataset
from tlu.data.frames import telling_stretch
from tlu.defaults import Settled
from tlu.errors import spelled
from tlu.machine import Array, Rows, in_order
from tlu.model import Model
from tlu.model.metrics import Evaluation
from tlu.settings import CoreSettings
from tlu.training import loop
from tlu.training.examples import examples_for
from tlu.training.floor import with_floor
from tlu.training.inference import clipping_notes, infer
from tlu.training.machines import open_machines
from tlu.wording import counted

MORE_WEIGHT_BITS = 8
CLEARLY_BETTER = 0.02


@dataclass(frozen=True)
class Watchers:
    """What to show or record of training as it goes."""

    on_rows: Callable[[int], object] | None = None
    record: Callable[[Model], Callable[[Array], Any]] | None = None
    """Gives the function that turns a model's weights into an entry of the run's `history`."""
    trace: bool = False
    vcd: Path | None = None


UNWATCHED = Watchers()


@dataclass(frozen=True, kw_only=True)
class Training:
    settled: Settled
    run: loop.Run
    model: Model
    """with the weights that were kept"""
    evaluation: Evaluation | None
    """those weights on the training rows"""
    clipped: int
    simulator: str
    cycles: int | None = None
    """clocks that the epochs took, without reading weights or evaluating"""

    @property
    def notes(self) -> list[str]:
        """What was guessed, and where fixed point could not simply follow the data."""
        settings, notes = self.model.settings, list(self.settled.notes)
        notes += clipping_notes(settings, self.clipped, " in the training rows")
        saturations = self.run.counters.saturations
        if saturations and not settings.tables:
            span = settings.weight_format.span
            notes.append(f"Weights saturated {counted(saturations, 'time')}; they span {span}.")
        return notes

    @property
    def divergence(self) -> str:
        stable = float(f"{float(self.settled.plan.stable_rate or 0):.3g}")
        return (
            f"the delta rule diverged in epoch {len(self.run.mistakes)}: at a rate of "
            f"{float(self.model.settings.rate):.4g} each update overshoots. "
            f"Try {spelled('rate', stable)}"
        )


def train(
    settled: Settled,
    data: Dataset,
    simulator: str | None,
    watchers: Watchers = UNWATCHED,
    *,
    evaluate: bool = True,
) -> Training:
    settled = with_floor(_with_better_margin(settled, data), data)
    while True:
        training = _train_once(settled, data, simulator, watchers, evaluate=evaluate)
        overflowed = training.run.counters.saturations and training.run.stopped != "diverged"
        if not (overflowed and settled.plan.may_widen_weights):
            return training
        # No useful bound says how large weights will grow, so a format may prove too short.
        weights = settled.model.settings.weight_format
        wider = replace(weights, width=weights.width + MORE_WEIGHT_BITS)
        settled = _with_settings(settled, weight_format=wider)


def _with_better_margin(usual: Settled, data: Dataset) -> Settled:
    """If the plan has a second margin, try both in the golden model. A near tie keeps the usual."""
    if not (candidate := usual.plan.candidate):
        return usual

    def accuracy(settled: Settled) -> float:
        evaluation = _train_once(settled, data, "golden", UNWATCHED, evaluate=True).evaluation
        assert evaluation
        return (evaluation.mean_recall if settled.plan.balance else evaluation.accuracy) or 0

    finer = _with_settings(usual, margin=candidate.margin)
    finer = replace(finer, plan=replace(usual.plan, patience=candidate.patience))
    to_beat = accuracy(usual) + CLEARLY_BETTER
    return finer if to_beat < 1 and accuracy(finer) > to_beat else usual


def _with_settings(settled: Settled, **changes: Any) -> Settled:
    settings = replace(settled.model.settings, **changes)
    return replace(settled, model=replace(settled.model, settings=settings))


def _train_once(
    settled: Settled, data: Dataset, simulator: str | None, watchers: Watchers, *, evaluate: bool
) -> Training:
    model, plan = settled.model, settled.plan
    core, rows, clipped, as_given = examples_for(model, data)
    _require_movement(core, rows)
    count = len(rows.x)
    likely_epochs = min(plan.epochs, 2 * count + 10) if plan.stops_early else plan.epochs
    if plan.stops_early and plan.patience:
        likely_epochs = min(likely_epochs, 4 * plan.patience)

    evaluation = None
    with open_machines(
        core,
        simulator,
        rows=count,
        epochs=likely_epochs,
        vcd=watchers.vcd,
        on_rows=watchers.on_rows,
    ) as machines:
        hardware = machines.hardware
        run = loop.train(
            machines.checked,
            rows,
            plan,
            golden=machines.golden,
            record=watchers.record(model) if watchers.record else None,
            trace=watchers.trace,
            on_rows=None if hardware else watchers.on_rows,
        )
        cycles = hardware.cycles if hardware else None
        if evaluate and as_given:
            results = machines.checked.run(rows, in_order(count, learn=False))
            evaluation = Evaluation(core, rows.target, results)
            clipped += machines.checked.take_counters().clipped

    model = model.with_weights(run.kept.weights)
    if evaluate and not as_given:  # the figures are those of the core that will be built
        scorer = machines.name
        if (frame := model.settings.frame) and scorer != "golden":
            # A sample takes hundreds of clocks, so the whole core is checked on a stretch alone.
            infer(model, telling_stretch(data, frame.length), scorer)
            scorer = "golden"
        inference = infer(model, data, scorer)
        evaluation, clipped = inference.evaluation, inference.clipped
    return Training(
        settled=settled,
        run=run,
        model=model,
        evaluation=evaluation,
        clipped=clipped,
        simulator=machines.name,
        cycles=cycles,
    )


def _require_movement(settings: CoreSettings, rows: Rows) -> None:
    """The settings were checked against the format's largest input; the data's may be smaller."""
    spec = settings.spec
    if not (spec.rule.is_delta or spec.bias_moves or settings.raw_input or spec.tables):
        largest = max(int(rows.x.max()), -int(rows.x.min())) * settings.input_format.step
        spec.require_movement(max(largest, largest**settings.degree))
