"""What each epoch presents. It is drawn once, so the hardware and the golden model see the same."""

import numpy as np

from tlu.defaults.plan import Plan
from tlu.machine import Array, Rows, in_order
from tlu.seeds import stream
from tlu.settings import CoreSettings


class Presenter:
    def __init__(self, rows: Rows, plan: Plan, settings: CoreSettings) -> None:
        self.rows, self.plan, self.settings = rows, plan, settings
        self._in_order = in_order(len(rows.x), learn=True)
        self._in_order["shift"] = plan.shift
        self._shuffle = stream(plan.seed, "shuffle")
        self._resample = stream(plan.seed, "resample")
        self._noise = stream(plan.seed, "noise")

    def epoch(self, *, clean: bool) -> tuple[Rows, Array]:
        """Rows, and their schedule. A `clean` epoch has each row once, and no noise."""
        plan, size = self.plan, len(self.rows.x)
        if plan.same_every_epoch:
            return self.rows, self._in_order
        schedule = in_order(size, learn=True)
        schedule["shift"] = plan.shift
        if plan.resample and not clean:
            schedule["row"] = self._resample.integers(0, size, size)
        elif plan.shuffle:
            schedule["row"] = self._shuffle.permutation(size)
        if clean or not plan.noise:
            return self.rows, schedule

        order = schedule["row"].copy()
        schedule["row"] = self._in_order["row"]
        schedule["reverse"] = self._noise.random(size) < float(plan.noise.update)
        x = self._corrupt(self.rows.x, order, float(plan.noise.input), discrete=False)
        classes = not self.settings.spec.regression
        target = self._corrupt(self.rows.target, order, float(plan.noise.target), discrete=classes)
        return Rows(x, target), schedule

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
