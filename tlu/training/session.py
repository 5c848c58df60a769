"""A whole training job, as the command line and the estimators both run it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from tlu.data import Dataset, Schema
from tlu.machine import Rows, in_order
from tlu.metrics import Evaluation
from tlu.model import Model
from tlu.options import TrainingOptions
from tlu.training import loop
from tlu.training.bench import open_bench
from tlu.training.configure import Configuration

MORE_HEADROOM = 8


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
    epochs_before: int = 0,
    evaluate: bool = True,
    watchers: Watchers | None = None,
) -> Training:
    """Train a new model, or go on from `previous`, whose rate has decayed for `epochs_before`."""
    headroom = 0
    while True:
        configuration = Configuration(options, schema, data, previous, headroom)
        training = _attempt(configuration, epochs_before, evaluate, watchers or Watchers())
        # No useful bound says how large weights will grow, so a guess that proves short is redone.
        guessed_short = training.run.counters.saturations and not options.weight_format
        if not guessed_short or training.run.stopped == "diverged":
            return training
        headroom += MORE_HEADROOM


def _attempt(
    configuration: Configuration, epochs_before: int, evaluate: bool, watchers: Watchers
) -> Training:
    model, plan, options = configuration.model, configuration.plan, configuration.options
    settings = model.settings
    rows, clipped = model.rows(configuration.data)
    _require_movement(model, rows)
    if settings.decay:
        plan = replace(plan, shift=min(settings.max_shift, epochs_before // settings.decay))
    may_diverge = settings.rule == "delta" and settings.rate > configuration.stable_rate
    count = len(rows.x)
    likely_epochs = min(plan.epochs, 2 * count + 10) if plan.stops_early else plan.epochs

    with open_bench(
        settings, options.simulator, rows=count, epochs=likely_epochs, vcd=watchers.vcd
    ) as bench:
        hardware = bench.hardware
        if hardware and watchers.on_rows:
            hardware.on_rows = watchers.on_rows
        run = loop.train(
            bench.machine,
            rows,
            plan,
            scorer=bench.golden.look,
            may_diverge=may_diverge,
            history=watchers.history,
            trace=watchers.trace,
            compared=hardware is not None,
            on_rows=None if hardware else watchers.on_rows,
        )
        cycles = hardware.cycles if hardware else None
        evaluation = None
        if evaluate:
            results = bench.machine.run(rows, in_order(count, learn=False))
            evaluation = Evaluation.of(settings, rows, results)
            clipped += bench.machine.take_counters().clipped
    return Training(
        model=model.with_weights(run.kept.weights),
        run=run,
        evaluation=evaluation,
        clipped=clipped,
        simulator=hardware.name if hardware else "golden",
        cycles=cycles,
        stable_rate=configuration.stable_rate if run.stopped == "diverged" else None,
    )


def _require_movement(model: Model, rows: Rows) -> None:
    """The settings were checked against the format's largest input; the data's may be smaller."""
    settings = model.settings
    if settings.rule == "perceptron" and not (settings.spec.bias_moves or settings.raw_input):
        largest = max(int(rows.x.max()), -int(rows.x.min()))
        size = largest * settings.input_format.step
        settings.spec.require_movement(max(size, size**settings.degree))
