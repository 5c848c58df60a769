"""The golden model as a `Machine`: it keeps the weights and counts that the rules work on."""

from collections.abc import Callable, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from tlu import jit
from tlu.errors import InputError
from tlu.golden_model import classes, epochs, integers, stages
from tlu.golden_model.epochs import Examples, Method
from tlu.golden_model.fixed_point import constants_of, rate_of
from tlu.machine import Array, Counters, Results, Rows, in_order, integer_type, with_results
from tlu.settings import CoreSettings
from tlu.spec import Spec
from tlu.spec.formats import Code
from tlu.spec.stages import Vector

Prepared = tuple[Examples, Array | None]
"""The examples and, if the core scales its inputs, how many of each row's it clipped."""


class Answer(NamedTuple):
    """What the core's output must carry for one row, as integers."""

    nets: list[int]
    """one for each unit, from the weights before the row's update"""
    classes: list[int]
    """one for each node"""


class GoldenModel:
    """What the core must compute. `compiled=False` saves Numba's start-up on a tiny job.

    With `compiled=None` it runs in Python, until it has had enough work for Numba to pay.
    It looks at the spec, the start weights and the counters' width, and never at the build.
    """

    cycles = 0

    def __init__(self, settings: CoreSettings, *, compiled: bool | None = True) -> None:
        self.settings = settings
        self._spec = spec = settings.spec
        self._narrowest = integers.UNBOUNDED if compiled is False else integers.types_of(spec)
        self._types = self._narrowest if compiled else integers.UNBOUNDED
        self._constants = constants_of(spec)
        self._method = Method(
            delta=spec.rule.is_delta,
            hebb=spec.rule.is_hebb,
            joint=spec.outputs.joint,
            rate=rate_of(spec),
            learned=spec.weights_per_unit - spec.rule.fixed_bias,
            batch=spec.rule.batch,
            decay=spec.rule.decay or 0,
            max_shift=spec.rule.max_shift,
            reversible=spec.rule.reversible,
        )
        self._prepared: WeakKeyDictionary[Rows, Prepared] = WeakKeyDictionary()
        self._load_start_weights()
        self.reset()

    def reset(self) -> None:
        self._stages = stages.Stages(self._spec)
        self._counts: Array = np.zeros(4, self._types.wide)
        self._clipped = self._presented = 0
        if not self._spec.tables:  # which have no second copy to go back to
            self._load_start_weights()

    def step(
        self, x: Sequence[int], target: int | Sequence[int] | None = None, *, last: bool = False
    ) -> Answer | None:
        """Present one row, as the integers at the core's ports. It teaches if it has a `target`.

        `last` ends an epoch, which matters to batches and decay. A frame answers only at its end.
        """
        spec = self._spec
        targets = [0] * spec.outputs.nodes if target is None else np.ravel(target).tolist()
        class_index = Code(spec.outputs.class_bits, signed=False)
        target_port = Vector(spec.outputs.nodes, spec.outputs.target_format or class_index)
        row = Rows(_at_port("x", list(x), spec.inputs), _at_port("target", targets, target_port))
        turn = in_order(1, learn=target is not None)
        turn["last"] = last
        nets, chosen = self.run(row, turn)
        return Answer(nets[0].tolist(), chosen[0].tolist()) if len(nets) else None

    def run(self, rows: Rows, schedule: Array) -> Results:
        if len(schedule) and schedule["row"].max() >= len(rows.x):
            raise IndexError(f"the schedule asks for a row past the {len(rows.x)} given")
        self._compile_if_it_pays(len(schedule))
        order: Array | slice = schedule["row"]
        if self._spec.has_window or self._spec.frame:  # whose features depend on the order
            x, target, order = rows.x[order], rows.target[order], slice(None)
            ends = with_results(self._spec.rows_per_result, self._presented)
            examples, clipped = self._prepare(x, target[ends], self._stages)
            self._presented += len(schedule)
            schedule = schedule[ends].copy()
            schedule["row"] = np.arange(len(schedule))
        else:
            examples, clipped = self._prepare_once(rows, to_learn=bool(schedule["learn"].any()))
        if clipped is not None:
            self._clipped += int(clipped[order].sum())
        return self._run(examples, schedule)

    def look(self, rows: Rows) -> Results:
        """What the present weights make of each row. Nothing is learned, counted or remembered."""
        self._compile_if_it_pays(len(rows.x))
        examples, _ = self._prepare_once(rows, to_learn=False)
        return self._run(examples, in_order(len(examples.features), learn=False))

    def read_weights(self) -> Array:
        return self._weights.astype(self._narrowest.weight)

    def write_weights(self, weights: Array) -> None:
        self._weights: Array = np.array(weights, self._types.weight, order="C")
        self._sums = self._weights.copy() if self._spec.rule.batch > 1 else self._weights

    def take_counters(self) -> Counters:
        most = (1 << self.settings.counter_width) - 1
        counts = (*self._counts[epochs.UPDATES :].tolist(), self._clipped)
        self._counts[epochs.UPDATES :] = self._clipped = 0
        return Counters(*(min(count, most) for count in counts))

    def _load_start_weights(self) -> None:
        self.write_weights(np.array(self.settings.start_weights, self._types.wide))

    def _compile_if_it_pays(self, rows: int) -> None:
        if self._types == self._narrowest:
            return
        if not jit.pays(passes := rows * passes_per_row(self._spec)):
            jit.passes_in_python -= passes
            return
        self._types, sums = self._narrowest, self._sums
        self.write_weights(self._weights)
        self._sums[:] = sums
        self._counts = self._counts.astype(self._types.wide)
        self._prepared.clear()

    def _run(self, examples: Examples, schedule: Array) -> Results:
        spec, types = self._spec, self._types
        nets: Array = np.empty((len(schedule), spec.units), types.wide)
        scratch: tuple[Array, ...] = (self._sums,)
        if spec.tables:
            addressed = np.empty((spec.units, spec.tables.count), types.weight)
            scratch = addressed, np.ones(spec.tables.count, types.feature)
        job = self._method, self._constants, examples, schedule
        present: Callable[..., None] = epochs.present_to_tables if spec.tables else epochs.present
        if types != integers.UNBOUNDED:
            present = jit.compiled(present, *epochs.CALLED)
        present(*job, self._weights, *scratch, self._counts, nets)
        nets = nets.astype(self._narrowest.wide, copy=False)
        return Results(nets, classes.decide(spec, nets))

    def _prepare_once(self, rows: Rows, *, to_learn: bool) -> Prepared:
        """Training presents the same rows in every epoch. Only learning needs their targets."""
        known = self._prepared.get(rows)
        if not known or (to_learn and not len(known[0].targets)):
            wanted = with_results(self._spec.rows_per_result) if to_learn else slice(0)
            known = self._prepare(rows.x, rows.target[wanted], stages.Stages(self._spec))
            self._prepared[rows] = known
        return known

    def _prepare(self, x: Array, target: Array, through: stages.Stages) -> Prepared:
        """An example for each row that ends a frame, which with no frame is every row."""
        spec = self._spec
        features, clipped = through.apply(x)
        if spec.tables:
            features = stages.weight_indices(spec.tables, features)
        else:
            features = stages.with_bias(features, spec.feature_one, self._types.feature)
        sides = classes.sides(spec, target)
        return Examples(features, self._targets(target, sides), sides != 0), clipped

    def _targets(self, target: Array, sides: Array) -> Array:
        spec, dtype = self._spec, self._types.target
        if spec.outputs.joint:
            return target.astype(dtype, order="C")
        if target_format := spec.outputs.target_format:
            return target.astype(dtype, order="C") * (spec.net_one // target_format.one)
        levels = [int(level * spec.net_one) for level in spec.rule.levels]
        return np.array(levels if spec.rule.is_delta else [0, 1], dtype)[(sides > 0).view(np.uint8)]


def passes_per_row(spec: Spec) -> int:
    """Through an inner loop. The rest of a row's work takes as long as about 50."""
    loops = 3 if spec.tables or spec.rule.is_delta else 1  # which copy or update on every row
    return loops * (spec.units * (spec.features.size + 1) + 50) // spec.rows_per_result


def _at_port(name: str, values: list[int], port: Vector) -> Array:
    """`values` as one row. A real value given by mistake would be cut short without a word."""
    size, lowest, highest = port.size, port.format.lowest, port.format.highest
    fits = (isinstance(v, int | np.integer) and lowest <= v <= highest for v in values)
    if len(values) != size or not all(fits):
        raise InputError(f"{name} needs {size} integer(s) from {lowest} to {highest}, not {values}")
    return np.array([values], integer_type(port.format.width + 1))
