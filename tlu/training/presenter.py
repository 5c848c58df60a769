"""What each epoch presents. It is drawn once, so the hardware and the golden model see the same."""

from functools import cached_property

import numpy as np

from tlu.machine import PRESENTATION, Array, Rows, in_order
from tlu.settings import CoreSettings
from tlu.training.plan import Plan


class Presenter:
    def __init__(self, rows: Rows, plan: Plan, settings: CoreSettings) -> None:
        self.rows, self.plan, self.settings = rows, plan, settings
        self._in_order = in_order(len(rows.x), learn=True)
        self._in_order["shift"] = plan.shift

    @cached_property
    def _random(self) -> np.random.Generator:
        return np.random.default_rng(self.plan.seed)

    def epoch(self, *, clean: bool) -> tuple[Rows, Array]:
        """Rows and their schedule. A `clean` epoch has each row once, and no noise."""
        plan, count = self.plan, len(self.rows.x)
        if plan.same_every_epoch:
            return self.rows, self._in_order
        # Copied as plain words: NumPy copies a structured array field by field.
        schedule = self._in_order.view(np.uint64).copy().view(PRESENTATION)
        if plan.resample and not clean:
            schedule["row"] = self._random.integers(0, count, count)
        elif plan.shuffle:
            schedule["row"] = self._random.permutation(count)
        if clean or not plan.noise:
            return self.rows, schedule

        order = schedule["row"].copy()
        schedule["row"] = self._in_order["row"]
        schedule["reverse"] = self._random.random(count) < float(plan.noise.update)
        x = self._corrupt(self.rows.x, order, float(plan.noise.input), discrete=False)
        classes = not self.settings.regression
        target = self._corrupt(self.rows.target, order, float(plan.noise.target), discrete=classes)
        return Rows(x, target), schedule

    def _corrupt(self, values: Array, order: Array, chance: float, *, discrete: bool) -> Array:
        """A wrong class is any other, a wrong bit is flipped, and a wrong value is some row's."""
        noisy = values[order]
        if not chance:
            return noisy
        for column, clean in zip(noisy.T, values.T, strict=True):
            wrong = np.flatnonzero(self._random.random(len(column)) < chance)
            low, high = clean.min(), clean.max()
            if discrete:
                offsets = self._random.integers(1, self.settings.classes, len(wrong))
                column[wrong] = (column[wrong] + offsets) % self.settings.classes
            elif ((clean == low) | (clean == high)).all():
                column[wrong] = np.array([low, high], values.dtype)[
                    (column[wrong] == low).astype(int)
                ]
            else:
                column[wrong] = self._random.choice(clean, len(wrong))
        return noisy
