"""A whole training job, as the command line and the estimators both run it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from tlu.data import Dataset, Schema
from tlu.defaults.inputs import Inputs
from tlu.defaults.with_data import Choice, choose_model
from tlu.machine import Rows, in_order
from tlu.model import Model
from tlu.model.metrics import Evaluation
from tlu.options import TrainingOptions
from tlu.settings import CoreSettings
from tlu.training import loop
from tlu.training.examples import examples_for
from tlu.training.inference import clipping_notes, infer
from tlu.training.machines import open_machines
from tlu.wording import counted

MORE_HEADROOM = 8
CLEARLY_BETTER = 0.02


@dataclass(frozen=True)
class Watchers:
    """What to show or record of training as it goes."""

    on_rows: Callable[[int], object] | None = None
    history: bool = False
    trace: bool = False
    vcd: Path | None = None


@dataclass(frozen=True, kw_only=True)
class Training:
    model: Model
    run: loop.Run
    evaluation: Evaluation | None
    """the kept weights on the training rows"""
    clipped: int
    simulator: str
    cycles: int | None = None
    """clocks that the epochs took, without reading weights or evaluating"""
    stable_rate: Fraction | None = None
    """a rate to try, if this one diverged"""
    inputs: Inputs | None = None
    """what was chosen for them, and why"""

    @property
    def why_wider(self) -> str | None:
        return self.inputs.why_wider if self.inputs else None

    @property
    def notes(self) -> list[str]:
        """Where fixed point could not simply follow the data."""
        settings = self.model.settings
        notes = list(self.inputs.notes if self.inputs else ())
        notes += clipping_notes(settings, self.clipped, " in the training rows")
        saturations = self.run.counters.saturations
        if saturations and not settings.tables:
            span = settings.weight_format.span
            notes.append(f"Weights saturated {counted(saturations, 'time')}; they span {span}.")
        return notes

    @property
    def divergence(self) -> str:
        assert self.stable_rate
        return (
            f"the delta rule diverged in epoch {len(self.run.mistakes)}: at a rate of "
            f"{float(self.model.settings.rate):.4g} each update overshoots. "
            f"Try --rate {float(self.stable_rate):.3g}"
        )


def train(
    options: TrainingOptions,
    schema: Schema,
    data: Dataset,
    *,
    previous: Model | None = None,
    halvings: int = 0,
    evaluate: bool = True,
    watchers: Watchers | None = None,
) -> Training:
    """Train a new model, or go on from `previous`, whose rate may have had some `halvings`."""
    headroom, choice = 0, choose_model(options, schema, data, previous)
    fine = choice.may_need_fine_margin and _fine_margin_is_better(choice, options, schema, data)
    while True:
        if headroom or fine:
            choice = choose_model(options, schema, data, previous, headroom, fine=fine)
        settings = choice.model.settings
        shift = min(halvings, settings.max_shift)
        choice = replace(choice, plan=replace(choice.plan, shift=shift))
        training = _attempt(choice, data, options.simulator, evaluate, watchers or Watchers())
        # No useful bound says how large weights will grow, so a guess that proves short is redone.
        guessed = not (options.weight_format or settings.tables)
        if (
            not (guessed and training.run.counters.saturations)
            or training.run.stopped == "diverged"
        ):
            return training
        headroom += MORE_HEADROOM


def _fine_margin_is_better(
    usual: Choice, options: TrainingOptions, schema: Schema, data: Dataset
) -> bool:
    """Rehearse both in the golden model. In a near tie, the usual one is the safer."""

    def accuracy(choice: Choice) -> float:
        evaluation = _attempt(choice, data, "golden", True, Watchers()).evaluation
        assert evaluation
        return evaluation.accuracy or 0

    to_beat = accuracy(usual) + CLEARLY_BETTER
    return to_beat < 1 and accuracy(choose_model(options, schema, data, fine=True)) > to_beat


def _attempt(
    choice: Choice, data: Dataset, simulator: str | None, evaluate: bool, watchers: Watchers
) -> Training:
    model, plan = choice.model, choice.plan
    core, rows, clipped, as_given = examples_for(model, data)
    _require_movement(core, rows)
    count = len(rows.x)
    likely_epochs = min(plan.epochs, 2 * count + 10) if plan.stops_early else plan.epochs

    evaluation = None
    with open_machines(
        core, simulator, rows=count, epochs=likely_epochs, vcd=watchers.vcd
    ) as machines:
        hardware = machines.hardware
        if hardware and watchers.on_rows:
            hardware.on_rows = watchers.on_rows
        run = loop.train(
            machines.checked,
            rows,
            plan,
            golden=machines.golden,
            may_diverge=choice.may_diverge,
            history=watchers.history,
            trace=watchers.trace,
            on_rows=None if hardware else watchers.on_rows,
        )
        cycles = hardware.cycles if hardware else None
        if evaluate and as_given:
            results = machines.checked.run(rows, in_order(count, learn=False))
            evaluation = Evaluation.of(core, rows, results)
            clipped += machines.checked.take_counters().clipped

    model = model.with_weights(run.kept.weights)
    if evaluate and not as_given:  # the figures are those of the core that will be built
        inference = infer(model, data, machines.name)
        evaluation, clipped = inference.evaluation, inference.clipped
    return Training(
        model=model,
        run=run,
        evaluation=evaluation,
        clipped=clipped,
        simulator=machines.name,
        cycles=cycles,
        stable_rate=choice.stable_rate if run.stopped == "diverged" else None,
        inputs=choice.inputs,
    )


def _require_movement(settings: CoreSettings, rows: Rows) -> None:
    """The settings were checked against the format's largest input; the data's may be smaller."""
    spec = settings.spec
    if not (spec.rule.is_delta or spec.bias_moves or settings.raw_input or spec.tables):
        largest = max(int(rows.x.max()), -int(rows.x.min())) * settings.input_format.step
        spec.require_movement(max(largest, largest**settings.degree))
