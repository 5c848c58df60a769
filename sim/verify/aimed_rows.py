"""Rows chosen with the weights in view, to reach what random rows never would."""

import math
from fractions import Fraction

import numpy as np

from tlu.golden_model import classes, stages
from tlu.machine import Array
from tlu.settings import CoreSettings
from tlu.spec.stages import Products

_TRIES = 96
"""Changes tried in each half of a row. Every pair of them is a candidate."""


class RowAimer:
    """Makes rows of raw values in the input format. None of this decides what is correct."""

    def __init__(self, settings: CoreSettings, rng: np.random.Generator) -> None:
        self.settings, self.rng = settings, rng
        self._held = held = settings.input_format
        self._largest_feature = int(max(-held.lowest, held.one) ** settings.degree)
        largest_net = self._largest_feature * settings.spec.weights_per_unit
        largest_net <<= settings.weight_format.width

        self.cutoff = classes.least_firing_net(settings.spec)
        margin = math.floor((settings.margin or 0) * settings.spec.net_one)
        self.edges = self.cutoff - margin, self.cutoff + margin
        """About where a unit with target 0, and one with target 1, stops learning."""
        fits = max(largest_net, *map(abs, self.edges)) < 1 << 58
        self._type: type = np.int64 if fits else object

    def nets(self, weights: Array, rows: Array) -> Array:
        settings, x = self.settings, rows.astype(self._type)
        if settings.degree > 1:
            x = stages.multiply(Products(settings.degree), x, one=self._held.one)
        features = stages.with_bias(x, settings.spec.feature_one, self._type)
        nets: Array = features @ weights.astype(self._type).T
        return nets

    def values(self, lowest: int, highest: int, count: int) -> Array:
        """A mix of extreme, tiny and ordinary values."""
        middle = (lowest + highest + 1) // 2
        ordinary = middle + self._scatter(middle - lowest, count)
        kinds = [lowest, highest, middle + self._scatter(2, count), ordinary]
        odds = self.rng.dirichlet([0.3, 0.3, 0.4, 1])
        chosen = self.rng.choice(len(kinds), count, p=odds)
        mixed = sum(np.asarray(kind, object) * (chosen == k) for k, kind in enumerate(kinds))
        return np.asarray(np.clip(mixed, lowest, highest))

    def near(self, weights: Array, goal: int, *, above: bool) -> Array:
        """A row whose net is at `goal` or just above, or just below it. `weights` is one unit's.

        The smallest error in a weight then changes the output about half the time.
        """
        held, count = self._held, self.settings.inputs
        radius = min(-held.lowest, 1 << int(self.rng.integers(5, 5 + held.width)))
        row = self._clip(self._scatter(radius, count))
        shrink = max(8, 1 << held.width // 4)
        while radius:
            # Meet in the middle: changes to separate inputs add up, exactly so at degree 1.
            half = self.rng.permutation(count) % 2
            changes = self._scatter(radius, 2, _TRIES, count) * np.array([[half], [1 - half]])
            changes[:, 0] = 0
            tried = self._clip(row + changes)
            left, right = self.nets(weights, tried.reshape(-1, count)).reshape(2, -1)
            past = np.add.outer(left - goal, right - right[0])
            past = past if above else -1 - past
            miss = np.where(past >= 0, past, abs(past).max() - past)
            first, second = np.unravel_index(miss.argmin(), miss.shape)
            row = tried[0, first] + tried[1, second] - row
            radius = radius // shrink if miss.min() else 0
        return row

    def outward(self, weights: Array, corner: Array, *, overshoot: bool) -> tuple[Array, bool]:
        """A row and a wrong target for it that move a unit's `weights` toward a `corner` of signs.

        An update never points along the weights, or its row would not be a mistake. But one at
        right angles lengthens them, so the short ones are pushed out, and only as many of the long
        ones pulled in as it takes to stay a mistake. Without `overshoot` no push is wasted on
        saturating, so that all the weights come close to their ends together.
        """
        settings = self.settings
        room = settings.weight_format.highest - weights.astype(object) * corner
        stride = settings.rate * settings.weight_format.one
        # The target alone says which way the bias goes. It keeps pace with the others.
        pushes_bias = room[-1] >= max(stride, room[: settings.inputs].min())
        if overshoot:
            pushes_bias = self.rng.random() < 0.75
        reach = room * (self._held.one * stride.denominator) // stride.numerator
        reach = np.full(len(room), -self._held.lowest) if overshoot else np.maximum(reach, 0)
        order = np.argsort(room[: settings.inputs], kind="stable")
        preferred = bool(corner[-1] > 0) == bool(pushes_bias)
        for one in (preferred, not preferred):
            out = corner[order].astype(object) * (1 if one else -1)
            row, wrong = self._first_mistake(weights, order, out, reach[order], one)
            if wrong:
                break
        return row, one

    def _first_mistake(
        self, weights: Array, order: Array, out: Array, reach: Array, one: bool
    ) -> tuple[Array, bool]:
        """Search from pushing every weight to pulling every one, turning them in `order`."""
        pushed = self._clip(out * reach)
        spans = abs(self._clip(out * self._held.lowest) - pushed)
        starts, undo = np.cumsum(spans) - spans, np.argsort(order)
        shortest, stretch = 0, int(spans.sum())
        for _ in range(3):
            pulls = shortest + np.arange(17, dtype=object) * stretch // 16
            rows = (pushed - out * np.clip(pulls[:, None] - starts, 0, spans))[:, undo]
            wrong = (self.nets(weights, rows) >= self.edges[one]) != one
            first = int(wrong.argmax())
            shortest = pulls[max(first - 1, 0)]
            stretch = pulls[first] - shortest
        return rows[first], bool(wrong[first])

    def largest(self, weights: Array, sign: int) -> Array:
        """The row that gives a unit its highest net, or its lowest."""
        signs = np.where(weights[: self.settings.inputs] < 0, -sign, sign).astype(object)
        return self._clip(signs * -self._held.lowest)

    def at_the_port(self, row: Array) -> Array:
        """`row` itself, or for a core that scales its inputs, the nearest codes."""
        if not (raw := self.settings.raw_input):
            return row
        scaling = zip(row.tolist(), raw.offsets, raw.gains, strict=True)
        codes = [at + round(Fraction(x, self._held.one) / gain) for x, at, gain in scaling]
        return np.array([min(max(c, raw.code.lowest), raw.code.highest) for c in codes], object)

    def _clip(self, values: Array) -> Array:
        return np.asarray(np.clip(values, self._held.lowest, self._held.highest))

    def _scatter(self, radius: int, *shape: int) -> Array:
        """Random integers within ±`radius`, however large that is."""
        if radius < 1 << 60:
            return self.rng.integers(-radius, radius + 1, shape).astype(self._type)
        high = self._scatter(radius >> 32, *shape).astype(object)
        return (high << 32) + self._scatter(1 << 31, *shape).astype(object)
