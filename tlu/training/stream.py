"""Learning from rows that come a few at a time, as `partial_fit` does."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from tlu.data import Dataset, Schema
from tlu.defaults import resume
from tlu.defaults.presets import with_preset
from tlu.defaults.rescale import Rescaled, follow_range
from tlu.defaults.rule import usual_max_shift
from tlu.model import Model
from tlu.options import TrainingOptions
from tlu.training import session
from tlu.training.inference import infer

ROWS_TO_CHOOSE_FROM = 100
"""Until it has seen this many rows, a stream starts over on all of them at each call."""
ROWS_AT_FULL_RATE = 64
ROWS_REMEMBERED = 1000
"""The latest rows, from which a column is scaled anew if it leaves its range."""


@dataclass
class Stream:
    epochs: int = 0
    """the calls that the present weights have learned from"""
    rows: int = 0
    """since the scaling last changed"""
    recent: Dataset | None = None
    provisional: bool = False
    classes_seen: set[int] = field(default_factory=set)

    def learn(
        self,
        options: TrainingOptions,
        schema: Schema,
        new: Dataset,
        model: Model | None,
        watchers: session.Watchers,
    ) -> session.Training:
        """One epoch over the `new` rows, going on from `model`."""
        typed = resume.remembered(options)
        recent = _joined(self.recent, new)
        epochs, rows = self.epochs, self.rows + len(new.x)
        if self.provisional:
            model, data, epochs = None, recent, 0
        else:
            data = _with_earlier_samples(recent, len(new.x), options.window or 1)
        if model and (rescaled := follow_range(model, options, recent, new)):
            model = self._best_of(rescaled, recent)
            rows = len(new.x) if rescaled.moved else rows

        delta = (options.rule or ("perceptron" if schema.classes else "delta")) == "delta"
        settles = delta and with_preset(options).rate is None and options.decay == "auto"
        if settles and options.max_shift is None:
            options = replace(options, max_shift=usual_max_shift(tables=bool(options.tables)))
        decay = None if options.decay == "auto" else options.decay
        seed = (options.seed or 0) + epochs
        halvings = _halvings_after(rows) if settles else epochs // decay if decay else 0

        training = session.train(
            replace(options, epochs=1, keep="last", decay=decay, seed=seed),
            schema,
            data,
            previous=model,
            halvings=halvings,
            evaluate=False,
            watchers=watchers,
        )
        if training.run.stopped != "diverged":
            from_data = with_preset(options).scale or options.tables
            self.provisional = bool(from_data and not model and len(data.x) < ROWS_TO_CHOOSE_FROM)
            self.epochs, self.rows = epochs + 1, rows
            self.recent = _latest(recent, max(ROWS_REMEMBERED, options.window or 1))
            if schema.classes and new.y is not None:
                self.classes_seen.update(np.unique(new.y).tolist())
        # What was set for this one epoch is not for the model to pass on.
        return replace(training, model=replace(training.model, options=typed))

    def _best_of(self, rescaled: Rescaled, recent: Dataset) -> Model:
        """Converted weights give the nets that they gave before, which is usually best.

        But a weight that was mere noise in the old range is huge in the new, and would take too
        long to unlearn. With only one class seen so far, they are all noise.
        """
        if not rescaled.converted or len(self.classes_seen) == 1:
            return rescaled.unconverted

        def loss(model: Model) -> float:
            evaluation = infer(model, recent, "golden").evaluation
            return evaluation.mistakes if model.schema.classes else evaluation.errors.mse

        return min(rescaled.converted, rescaled.unconverted, key=loss)


def _halvings_after(rows: int) -> int:
    """A rate that falls as 1/√rows settles on a steady stream, and still follows a drifting one."""
    return max(0, round(math.log2(rows / ROWS_AT_FULL_RATE) / 2))


def _joined(earlier: Dataset | None, later: Dataset) -> Dataset:
    if earlier is None:
        return later
    assert earlier.y is not None
    assert later.y is not None
    return Dataset(np.vstack([earlier.x, later.x]), np.vstack([earlier.y, later.y]))


def _latest(data: Dataset, count: int) -> Dataset:
    assert data.y is not None
    return Dataset(data.x[-count:].copy(), data.y[-count:].copy())


def _with_earlier_samples(data: Dataset, new: int, window: int) -> Dataset:
    """The last `new` rows, after the samples that their first windows reach back to."""
    rows = _latest(data, new + window - 1)
    if window == 1:
        return rows
    return replace(rows, labelled=np.arange(len(rows.x)) >= len(rows.x) - new)
