"""Rows chosen with the weights in view, to reach what random rows never would."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np

from tlu.golden_model import classes, stages
from tlu.machine import Array
from tlu.settings import CoreSettings

_TRIES = 96
"""Changes tried in each half of a row. Every pair of them is a candidate."""


class RowAimer:
    """Makes rows in the input format, or whole windows. None of this decides what is correct."""

    def __init__(
        self, settings: CoreSettings, rng: np.random.Generator, *, unsigned: bool = False
    ) -> None:
        self.settings = settings = settings.without_delay_line()
        self.rng, self._stages = rng, stages.Stages(replace(settings, raw_input=None).spec)
        self._format = input_format = settings.input_format
        self._lowest = 0 if unsigned else input_format.lowest
        largest_feature = int(max(-input_format.lowest, input_format.one) ** settings.degree)
        largest_net = largest_feature * settings.spec.weights_per_unit
        largest_net <<= settings.weight_format.width

        self.cutoff = classes.least_firing_net(settings.spec)
        margin = math.floor((settings.margin or 0) * settings.spec.net_one)
        self.edges = self.cutoff - margin, self.cutoff + margin
        """About where a unit with target 0, and one with target 1, stops learning."""
        fits = max(largest_net, *map(abs, self.edges)) < 1 << 58
        self._type: type = np.int64 if fits else object

    def nets(self, weights: Array, rows: Array) -> Array:
        spec, (features, _) = self.settings.spec, self._stages.apply(rows.astype(self._type))
        if spec.tables:
            met = weights[..., stages.weight_indices(spec.tables, features)]
            return met.astype(self._type).sum(-1).T
        features = stages.with_bias(features, spec.feature_one, self._type)
        return features @ weights.astype(self._type).T

    def weights_met_by(self, row: Array) -> list[int]:
        """Their indices: all of a unit's, or with tables those that the row addresses."""
        if tables := self.settings.tables:
            return stages.weight_indices(tables, self._stages.apply(row[None])[0])[0].tolist()
        return list(range(self.settings.spec.weights_per_unit))

    def any_row(self) -> Array:
        """With tables, some of its inputs lie at a threshold unit's constant or just above it."""
        row = self.values(self._lowest, self._format.highest, self.settings.inputs)
        if tables := self.settings.tables:
            for number in self.rng.integers(len(tables.wiring), size=min(len(row), 16)):
                first, sign, second, threshold = tables.wiring[number]
                total = threshold + int(self.rng.integers(2))
                row[first] = total // 2 if first == second and sign else total - sign * row[second]
                row = self._clip(row)
        return row

    def values(self, lowest: int, highest: int, count: int) -> Array:
        """A mix of extreme, tiny and ordinary values."""
        middle = (lowest + highest + 1) // 2
        ordinary = middle + self._scatter(middle - lowest, count)
        kinds = np.empty((4, count), object)
        kinds[0], kinds[1], kinds[2] = lowest, highest, ordinary
        kinds[3] = middle + self._scatter(2, count)
        odds = self.rng.dirichlet([0.3, 0.3, 1, 0.4])
        chosen = np.searchsorted(odds.cumsum()[:-1], self.rng.random(count))
        return np.minimum(np.maximum(kinds[chosen, np.arange(count)], lowest), highest)

    def near(self, weights: Array, goal: int, *, above: bool) -> Array:
        """A row whose net is at `goal` or just above, or just below it. `weights` is one unit's.

        The smallest error in a weight then changes the output about half the time.
        """
        input_format, count = self._format, self.settings.inputs
        if self.settings.tables:  # a table's nets jump about, so take the best of a few rows
            rows = np.array([self.any_row() for _ in range(6)])
            return rows[_misses(self.nets(weights, rows) - goal, above=above).argmin()]
        radius = min(-input_format.lowest, 1 << int(self.rng.integers(5, 5 + input_format.width)))
        row = self._clip(self._scatter(radius, count))
        shrink = max(8, 1 << input_format.width // 4)
        while radius:
            # Meet in the middle: changes to separate inputs add up, exactly so at degree 1.
            half = self.rng.permutation(count) % 2
            changes = self._scatter(radius, 2, _TRIES, count) * np.array([[half], [1 - half]])
            changes[:, 0] = 0
            tried = self._clip(row + changes)
            left, right = self.nets(weights, tried.reshape(-1, count)).reshape(2, -1)
            miss = _misses(np.add.outer(left - goal, right - right[0]), above=above)
            first, second = np.unravel_index(miss.argmin(), miss.shape)
            row = tried[0, first] + tried[1, second] - row
            radius = radius // shrink if miss.min() else 0
        return row

    def ends_for_the_largest_net(self) -> Array:
        """For each of a unit's weights, +1 for its highest value or -1 for its lowest."""
        ends = np.ones(self.settings.spec.weights_per_unit, int)
        ends[-1] = -1
        if self._lowest == 0:  # then only weights of both signs let a large row be a mistake
            ends[1::2] = -1
        return ends

    def growing(self, weights: Array, ends: Array, *, overshoot: bool) -> tuple[Array, bool]:
        """A row, and a target that it gets wrong, whose update moves `weights` toward `ends`.

        A row that moved every weight away from zero would be right already, and teach nothing. So
        this one moves the small weights out, and only as many large ones back as it takes to be a
        mistake. Without `overshoot` nothing saturates, and all arrive at their ends together.
        """
        settings = self.settings
        room = settings.weight_format.highest - weights.astype(object) * ends
        step = settings.rate * settings.weight_format.one
        # The target alone says which way the bias goes. It keeps pace with the others.
        grows_bias = room[-1] >= max(step, room[: settings.inputs].min())
        if overshoot:
            grows_bias = self.rng.random() < 0.75
        reach = room * (self._format.one * step.denominator) // step.numerator
        reach = np.full(len(room), -self._format.lowest) if overshoot else np.maximum(reach, 0)
        order = np.argsort(room[: settings.inputs], kind="stable")
        preferred = bool(ends[-1] > 0) == bool(grows_bias)
        for one in (preferred, not preferred):
            out = ends[order].astype(object) * (1 if one else -1)
            row, wrong = self._first_mistake(weights, order, out, reach[order], one)
            if wrong:
                break
        return row, one

    def _first_mistake(
        self, weights: Array, order: Array, out: Array, reach: Array, one: bool
    ) -> tuple[Array, bool]:
        """From the row that moves every weight out, turn inputs round in `order` until it errs."""
        all_out = self._clip(out * reach)
        spans = abs(self._clip(out * self._format.lowest) - all_out)
        starts, undo = np.cumsum(spans) - spans, np.argsort(order)
        shortest, stretch = 0, int(spans.sum())
        for _ in range(3):
            turned = shortest + np.arange(17, dtype=object) * stretch // 16
            rows = (all_out - out * np.clip(turned[:, None] - starts, 0, spans))[:, undo]
            wrong = (self.nets(weights, rows) >= self.edges[one]) != one
            first = int(wrong.argmax())
            shortest = turned[max(first - 1, 0)]
            stretch = turned[first] - shortest
        return rows[first], bool(wrong[first])

    def largest(self, weights: Array, sign: int) -> Array:
        """The row that gives a unit its highest net, or its lowest."""
        signs = np.where(weights[: self.settings.inputs] < 0, -sign, sign).astype(object)
        return self._clip(signs * -self._format.lowest)

    def at_the_port(self, row: Array) -> Array:
        """`row` itself, or for a core that scales its inputs, the nearest codes."""
        if not (raw := self.settings.raw_input):
            return row
        scaling = zip(row.tolist(), raw.offsets, raw.gains, strict=True)
        codes = [at + round(Fraction(x, self._format.one) / gain) for x, at, gain in scaling]
        return np.array([min(max(c, raw.code.lowest), raw.code.highest) for c in codes], object)

    def _clip(self, values: Array) -> Array:
        return np.minimum(np.maximum(values, self._lowest), self._format.highest)

    def _scatter(self, radius: int, *shape: int) -> Array:
        """Random integers within ±`radius`, however large that is."""
        if radius < 1 << 60:
            return self.rng.integers(-radius, radius + 1, shape).astype(self._type)
        high = self._scatter(radius >> 32, *shape).astype(object)
        return (high << 32) + self._scatter(1 << 31, *shape).astype(object)


def _misses(past_goal: Array, *, above: bool) -> Array:
    """How far each net is from its goal. Any on the wrong side counts as further than the rest."""
    past = past_goal if above else -1 - past_goal
    return np.where(past >= 0, past, abs(past).max() - past)
