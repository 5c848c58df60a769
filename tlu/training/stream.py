"""Learning from rows that come a few at a time, as `partial_fit` does."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from tlu.data import Dataset, Schema
from tlu.data.frames import end_to_end, frame_rows
from tlu.defaults import Summary, settle
from tlu.defaults.rule import usual_max_shift
from tlu.errors import InputError
from tlu.model import Model
from tlu.options import TrainingOptions
from tlu.training import session
from tlu.training.rescale import follow_range

ROWS_TO_CHOOSE_FROM = 100
"""Until it has seen this many rows, a new stream starts over on all of them at each call."""
ROWS_AT_FULL_RATE = 64
ROWS_REMEMBERED = 1000
"""The latest rows, from which a column is scaled anew if it leaves its range."""


@dataclass
class Stream:
    """A model that was fitted or loaded goes on just as its chip would, with an epoch per call.

    One that `is_new` began with a few rows, so its scaling and its rate still follow the stream.
    """

    is_new: bool = False
    epochs: int = 0
    """that the present weights have learned from"""
    rows: int = 0
    """since the scaling last changed"""
    recent: Dataset | None = None
    provisional: bool = False
    classes_seen: set[int] = field(default_factory=set)

    def learn(
        self,
        typed: TrainingOptions,
        schema: Schema,
        new: Dataset,
        model: Model | None,
        watchers: session.Watchers,
    ) -> session.Training:
        """One epoch over the `new` rows, going on from `model`."""
        window = model.settings.window if model else typed.window or 1
        length = (model.settings.shape.frame if model else typed.frame) or 1
        length = schema.samples_per_line if length == "row" else length
        if length > 1:
            new = _whole_frames(new, length)
        recent = _joined(self.recent, new)
        data = _with_earlier_samples(recent, len(new.x), window)
        epochs, rows = self.epochs, self.rows + len(new.x) // length
        if self.provisional:
            model, data, epochs = None, recent, 0
        if length > 1:
            data = end_to_end(data, np.arange(len(data.x)).reshape(-1, length))
        elif model and self.is_new and model.settings.rule != "hebb":  # which could not unlearn
            trusted = len(self.classes_seen) != 1  # with only one class seen, weights are noise
            followed = follow_range(model, typed, recent, new, keep_nets=trusted)
            if not np.array_equal(followed.standardization, model.standardization):
                rows = len(new.x)
            model = followed

        seed = (typed.seed or 0) + epochs
        options = replace(typed, epochs=1, keep="last", shuffle=bool(typed.shuffle), seed=seed)
        if model:  # whose floor and units stay as they are
            options = replace(options, reject=None, spare_classes=None)
        if self.is_new and options.decay == "auto":
            options = replace(options, decay=None)
        delta = (typed.rule or ("perceptron" if schema.classes else "delta")) == "delta"
        slows = self.is_new and delta and typed.with_preset().rate is None and typed.decay == "auto"
        if slows and options.max_shift is None:
            options = replace(options, max_shift=usual_max_shift(tables=bool(options.tables)))

        settled = settle(options, Summary.of(schema, data), model, keep_core=not self.is_new)
        core = settled.model.settings
        halvings = _halvings_after(rows) if slows else epochs // core.decay if core.decay else 0
        plan = replace(settled.plan, shift=min(halvings, core.max_shift))
        # What was set for this one epoch is not for the model to pass on.
        settled = replace(
            settled, plan=plan, model=replace(settled.model, options=typed.to_remember())
        )
        training = session.train(settled, data, typed.simulator, watchers, evaluate=False)

        if training.run.stopped != "diverged":
            from_data = typed.with_preset().scale or core.tables or core.frame
            are_few = len(data.x) < ROWS_TO_CHOOSE_FROM * length
            self.provisional = bool(from_data and not model and are_few)
            self.epochs, self.rows = epochs + 1, rows
            kept = max(ROWS_REMEMBERED * self.is_new, window)
            self.recent = recent if self.provisional else _latest(recent, kept)
            if schema.classes and new.y is not None:
                self.classes_seen.update(np.unique(new.y).tolist())
        return training


def _whole_frames(new: Dataset, length: int) -> Dataset:
    if len(new.starts) == 1 and len(new.x) % length:
        raise InputError(
            f"partial_fit takes whole frames of {length:,}, not {len(new.x):,} samples"
        )
    return end_to_end(new, frame_rows(new, length))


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
