"""The golden model as a `Machine`: it keeps the state that `rule.present` works on."""

import math
from collections.abc import Callable
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from tlu import jit
from tlu.golden_model import classes, features, rule
from tlu.machine import Array, Counters, Results, Rows, in_order
from tlu.settings import CoreSettings


class _Prepared(NamedTuple):
    features: Array
    sides: Array
    aims: Array
    clipped: Array | None


class _Types(NamedTuple):
    feature: type
    weight: type
    pending: type
    wide: type = np.int64
    """for nets, aims and counts"""


class GoldenModel:
    """What the core must compute. `compiled=False` saves Numba's start-up on a tiny job."""

    cycles = 0

    def __init__(self, settings: CoreSettings, *, compiled: bool = True) -> None:
        self.settings = settings
        self._rule = _integer_rule(settings)
        self._prepared: WeakKeyDictionary[Rows, _Prepared] = WeakKeyDictionary()
        self._look_only: Array = np.empty(0)

        self._present: Callable[..., bool] = rule.present
        self._types = _Types(object, object, object, object)
        if compiled and _largest_value(settings, self._rule) < 1 << 62:
            self._present = jit.compiled(rule.present, *rule.HELPERS)
            self._types = _narrow_types(settings, self._rule)
        self.reset()

    def reset(self) -> None:
        self._tally: Array = np.zeros(4, self._types.wide)
        self._clipped = 0
        self.write_weights(np.array(self.settings.start_weights, self._types.wide))

    def run(self, rows: Rows, schedule: Array) -> Results:
        prepared = self._prepare(rows)
        results = self._run(prepared, schedule)
        if prepared.clipped is not None:
            self._clipped += int(prepared.clipped[schedule["row"]].sum())
        return results

    def look(self, rows: Rows) -> Results:
        """What the present weights make of each row. Nothing is learned or counted."""
        prepared = self._prepare(rows)
        if len(self._look_only) != len(rows.x):
            self._look_only = in_order(len(rows.x), learn=False)
        return self._run(prepared, self._look_only)

    def read_weights(self) -> Array:
        return self._weights.copy()

    def write_weights(self, weights: Array) -> None:
        self._weights: Array = weights.astype(self._types.weight, order="C")
        self._pending: Array = weights.astype(self._types.pending, order="C")

    def take_counters(self) -> Counters:
        most = (1 << self.settings.counter_width) - 1
        updates, saturations = self._tally[2:].tolist()
        counters = Counters(min(updates, most), min(saturations, most), min(self._clipped, most))
        self._tally[2:] = self._clipped = 0
        return counters

    def _run(self, prepared: _Prepared, schedule: Array) -> Results:
        nets: Array = np.empty((len(schedule), self.settings.units), self._types.wide)
        state = self._weights, self._pending, self._tally
        if not self._present(self._rule, *prepared[:-1], schedule, *state, nets):
            raise IndexError(f"the schedule asks for a row past the {len(prepared.sides)} given")
        return Results(nets, classes.decide(self.settings, nets))

    def _prepare(self, rows: Rows) -> _Prepared:
        if prepared := self._prepared.get(rows):
            return prepared
        settings = self.settings
        inputs, clipped = rows.x, None
        if settings.raw_input:
            inputs, clipped = features.scale_codes(settings, rows.x)
        sides = classes.sides(settings, rows.target)
        aims: Array = np.empty((0, 0), self._types.wide)
        if settings.target_format:
            to_net = settings.net_one // settings.target_format.one
            aims = rows.target.astype(self._types.wide, order="C") * to_net
        elif settings.rule == "delta":
            levels = [int(level * settings.net_one) for level in settings.levels]
            aims = np.array(levels, self._types.wide)[(sides > 0).astype(int)]
        expanded = features.expand(settings, inputs, self._types.feature)
        self._prepared[rows] = _Prepared(expanded, sides, aims, clipped)
        return self._prepared[rows]


def _integer_rule(settings: CoreSettings) -> rule.Rule:
    high_enough = classes.least_firing_net(settings)
    low_enough = high_enough - 1
    if settings.margin is not None:
        threshold, margin = (
            settings.threshold * settings.net_one,
            settings.margin * settings.net_one,
        )
        high_enough, low_enough = (
            math.floor(threshold + margin) + 1,
            math.ceil(threshold - margin) - 1,
        )
    # The rate turns a net (delta rule) or a feature (perceptron) into weight steps.
    source_one = settings.net_one if settings.rule == "delta" else settings.feature_one
    rate = settings.rate * settings.weight_format.one / source_one
    return rule.Rule(
        delta=settings.rule == "delta",
        high_enough=high_enough,
        low_enough=low_enough,
        rate=rate.numerator,
        rate_places=rate.denominator.bit_length() - 1,
        feature_places=settings.feature_one.bit_length() - 1,
        lowest=settings.weight_format.lowest,
        highest=settings.weight_format.highest,
        learned=settings.weights_per_unit - settings.fixed_bias,
        batch=settings.batch,
        decay=settings.decay or 0,
        max_shift=settings.max_shift,
        reversible=settings.reversible,
    )


def _largest_feature(settings: CoreSettings) -> int:
    return int(max(-settings.input_format.lowest, settings.input_format.one) ** settings.degree)


def _largest_pending(settings: CoreSettings, integers: rule.Rule) -> int:
    """A bound on a weight plus a batch of steps, even before they are rounded."""
    factor = -integers.lowest if integers.delta else integers.rate
    return -integers.lowest + factor * _largest_feature(settings) * settings.batch


def _largest_value(settings: CoreSettings, integers: rule.Rule) -> int:
    """A bound on every integer that learning and deciding can meet."""
    net = -integers.lowest * _largest_feature(settings) * settings.weights_per_unit
    error = 0
    if integers.delta:
        held = settings.target_format
        aim = held.lowest * held.step if held else max(settings.levels, key=abs)
        error = (net + int(abs(aim) * settings.net_one)) * integers.rate
    return max(
        net * settings.classes,
        error,
        _largest_pending(settings, integers),
        abs(integers.high_enough),
        abs(integers.low_enough),
        1 << integers.rate_places + integers.max_shift,
    )


def _narrow_types(settings: CoreSettings, integers: rule.Rule) -> _Types:
    """Narrow types let the processor take many values at a time."""
    input_bits = max(settings.input_format.width, settings.input_format.one.bit_length() + 1)
    feature_bits, weight_bits = input_bits * settings.degree, settings.weight_format.width
    if feature_bits <= 8 and _largest_pending(settings, integers) < 1 << 31:
        return _Types(np.int8, np.int32, np.int32)
    if feature_bits <= 32 and weight_bits <= 32:
        return _Types(np.int32, np.int32, np.int64)
    return _Types(np.int64, np.int64, np.int64)
