"""The golden model as a `Machine`: it keeps the state that `rule.present` works on."""

from collections.abc import Callable
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from tlu import jit
from tlu.golden_model import classes, features, integers, rule
from tlu.machine import Array, Counters, Results, Rows, in_order
from tlu.settings import CoreSettings


class _Prepared(NamedTuple):
    features: Array
    sides: Array
    aims: Array | None
    clipped: Array | None


class GoldenModel:
    """What the core must compute. `compiled=False` saves Numba's start-up on a tiny job."""

    cycles = 0

    def __init__(self, settings: CoreSettings, *, compiled: bool = True) -> None:
        self.settings = settings
        self._rule = integers.rule_of(settings)
        self._types = integers.types_of(settings, self._rule) if compiled else integers.UNBOUNDED
        self._present: Callable[..., bool] = rule.present
        if self._types != integers.UNBOUNDED:
            self._present = jit.compiled(rule.present, *rule.HELPERS)
        self._units = (0,) if settings.units == 1 else np.arange(settings.units)
        self._padding = integers.padding(settings)
        self._prepared: WeakKeyDictionary[Rows, _Prepared] = WeakKeyDictionary()
        self._look_only: Array = np.empty(0)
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
        return self._weights[:, : self.settings.weights_per_unit].copy()

    def write_weights(self, weights: Array) -> None:
        units, size = weights.shape
        self._weights: Array = np.zeros((units, size + self._padding), self._types.weight)
        self._weights[:, :size] = weights
        self._room: Array = np.zeros(units, self._types.wide)
        batched = self.settings.batch > 1
        self._pending: Array | None = self._weights.astype(self._types.pending) if batched else None

    def take_counters(self) -> Counters:
        most = (1 << self.settings.counter_width) - 1
        updates, saturations = self._tally[rule.UPDATES :].tolist()
        counters = Counters(min(updates, most), min(saturations, most), min(self._clipped, most))
        self._tally[rule.UPDATES :] = self._clipped = 0
        return counters

    def _run(self, prepared: _Prepared, schedule: Array) -> Results:
        nets: Array = np.empty((len(schedule), self.settings.units), self._types.wide)
        state = self._weights, self._pending, self._room, self._tally
        if not self._present(self._rule, self._units, *prepared[:-1], schedule, *state, nets):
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
        aims: Array | None = None
        if settings.target_format:
            to_net = settings.net_one // settings.target_format.one
            aims = rows.target.astype(self._types.wide, order="C") * to_net
        elif settings.rule == "delta":
            levels = [int(level * settings.net_one) for level in settings.levels]
            aims = np.array(levels, self._types.wide)[(sides > 0).astype(int)]
        expanded = features.expand(settings, inputs, self._types.feature, self._padding)
        self._prepared[rows] = _Prepared(expanded, sides, aims, clipped)
        return self._prepared[rows]
