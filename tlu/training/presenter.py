"""What each epoch presents. It is drawn once, so the hardware and the golden model see the same."""

from functools import cached_property

import numpy as np

from tlu.jit import for_size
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

    def epochs(self, count: int, *, clean: bool) -> tuple[Rows, Array]:
        """Rows, and a schedule of `count` epochs. A `clean` one has each row once, and no noise.

        Only clean epochs come several at a time, and they are the same however many do.
        """
        plan, size = self.plan, len(self.rows.x)
        if plan.same_every_epoch and count == 1:
            return self.rows, self._in_order
        # Copied as plain words: NumPy copies a structured array field by field.
        schedule = self._in_order.view(np.uint64)[None].repeat(count, 0).ravel().view(PRESENTATION)
        if plan.resample and not clean:
            schedule["row"] = self._random.integers(0, size, size)
        elif plan.shuffle:
            draws = self._random.bit_generator.random_raw((count, (size + 1) // 2)).view("<u4")
            for_size(_shuffle, draws.size)(schedule["row"].reshape(count, size), draws)
        if clean or not plan.noise:
            return self.rows, schedule

        order = schedule["row"].copy()
        schedule["row"] = self._in_order["row"]
        schedule["reverse"] = self._random.random(size) < float(plan.noise.update)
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


def _shuffle(orders: Array, draws: Array) -> None:
    """Fisher and Yates, on 32-bit draws. NumPy's shuffle takes longer than learning short rows."""
    for epoch in range(orders.shape[0]):
        for k in range(orders.shape[1]):
            place = int(draws[epoch, k]) * (k + 1) >> 32
            orders[epoch, k] = orders[epoch, place]
            orders[epoch, place] = k
