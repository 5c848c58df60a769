"""What each epoch presents. It is drawn once, so the hardware and the golden model see the same."""

import math

import numpy as np

from tlu.defaults.plan import Plan
from tlu.machine import Array, Rows, in_order
from tlu.seeds import stream
from tlu.settings import CoreSettings


class Presenter:
    def __init__(self, rows: Rows, plan: Plan, settings: CoreSettings) -> None:
        self.rows, self.plan, self.settings = rows, plan, settings
        self.shares = self._class_shares()
        """of an epoch, if it is balanced"""
        self._shuffle = stream(plan.seed, "shuffle")
        self._resample = stream(plan.seed, "resample")
        self._noise = stream(plan.seed, "noise")
        self._in_order = self._schedule(self._rows_of_an_epoch())

    @property
    def has_every_row(self) -> bool:
        """Whether an ordinary epoch presents every row, and without noise."""
        leaves_some_out = isinstance(self.plan.balance, tuple) or self.plan.resample
        return not (leaves_some_out or self.plan.noise)

    def epoch(self, *, clean: bool) -> tuple[Rows, Array]:
        """Rows, and their schedule. A `clean` epoch leaves no row out, and has no noise."""
        plan = self.plan
        if clean and isinstance(plan.balance, tuple):
            return self.rows, self._schedule(np.arange(len(self.rows.x)))
        if plan.same_every_epoch:
            return self.rows, self._in_order
        order = self._rows_of_an_epoch()
        size = len(order)
        if plan.resample and not clean:
            order = order[self._resample.integers(0, size, size)]
        elif plan.shuffle:
            self._shuffle.shuffle(order)
        if clean or not plan.noise:
            return self.rows, self._schedule(order)

        schedule = self._schedule(np.arange(size))
        schedule["reverse"] = self._noise.random(size) < float(plan.noise.update)
        x = self._corrupt(self.rows.x, order, float(plan.noise.input), discrete=False)
        classes = not self.settings.spec.regression
        target = self._corrupt(self.rows.target, order, float(plan.noise.target), discrete=classes)
        return Rows(x, target), schedule

    def _schedule(self, order: Array) -> Array:
        schedule = in_order(len(order), learn=True)
        schedule["row"], schedule["shift"] = order, self.plan.shift
        return schedule

    def _class_shares(self) -> Array:
        if not isinstance(self.plan.balance, tuple):
            return np.ones(self.settings.classes)
        rows = np.bincount(self.rows.target[:, 0], minlength=self.settings.classes)
        return rows * np.resize(self.plan.balance, len(rows))  # a spare class has no rows to weigh

    def _rows_of_an_epoch(self) -> Array:
        """To balance it, a rare class's rows come round again, spread evenly among the others."""
        if not self.plan.balance:
            return np.arange(len(self.rows.x))
        classes = self.rows.target[:, 0]
        most = np.bincount(classes).max()
        rows, times = [], []
        for label in np.unique(classes):
            own = np.flatnonzero(classes == label)
            count = math.ceil(most * self.shares[label] / self.shares.max())
            rows.append(
                np.resize(self._shuffle.permutation(own) if self.plan.shuffle else own, count)
            )
            times.append(np.arange(count) / count)
        return np.concatenate(rows)[np.argsort(np.concatenate(times), kind="stable")]

    def _corrupt(self, values: Array, order: Array, chance: float, *, discrete: bool) -> Array:
        """A wrong class is any other, a wrong bit is flipped, and a wrong value is some row's."""
        noisy = values[order]
        if not chance:
            return noisy
        for column, clean in zip(noisy.T, values.T, strict=True):
            wrong = np.flatnonzero(self._noise.random(len(column)) < chance)
            low, high = clean.min(), clean.max()
            if discrete:
                offsets = self._noise.integers(1, self.settings.classes, len(wrong))
                column[wrong] = (column[wrong] + offsets) % self.settings.classes
            elif ((clean == low) | (clean == high)).all():
                column[wrong] = np.array([low, high], values.dtype)[
                    (column[wrong] == low).astype(int)
                ]
            else:
                column[wrong] = self._noise.choice(clean, len(wrong))
        return noisy
