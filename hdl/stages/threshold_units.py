"""The fixed threshold units, whose outputs are the tables' addresses.

Each clock needs only one chunk's addresses, and there are two ways to get them. Which is smaller
depends on how many inputs there are, and how wide.
"""

from typing import NamedTuple

from amaranth import Cat, Const, Module, Mux, Value, signed

from tlu.build import Build
from tlu.hdl.arithmetic import choose
from tlu.hdl.pipeline import Cut, Pipeline
from tlu.hdl.stages.chunks import ChunkingStage
from tlu.hdl.stages.stage import Layouts
from tlu.spec.stages import Comparison, Tables


class ThresholdUnits(ChunkingStage):
    def __init__(self, layouts: Layouts, build: Build, tables: Tables) -> None:
        super().__init__(layouts, build)
        self.bits = bits = tables.bits
        by_table = [tables.wiring[k : k + bits] for k in range(0, len(tables.wiring), bits)]
        # The engine ignores the lanes past the last table, so they may as well repeat the first.
        lanes = self.by_lane(by_table, padding=by_table[0])
        self.turns: list[list[Comparison]] = [
            [table[bit] for table in lane] for lane in lanes for bit in range(bits)
        ]
        """For each bit of each lane's address, the unit that gives it in each chunk."""

    def addresses(self, outputs: list[Value]) -> list[Value]:
        return [Cat(outputs[k : k + self.bits]) for k in range(0, len(outputs), self.bits)]


class ComparingFirst(ThresholdUnits):
    """A comparator for every unit, and then a choice among their bits. For many narrow inputs."""

    cuts = (Cut.CHOICES, Cut.FEATURES)

    def transform(self, m: Module, p: Pipeline, x: list[Value]) -> list[Value]:
        def fires(unit: Comparison) -> Value:
            first, second = x[unit.first], x[unit.second]
            value = first + second if unit.sign > 0 else first - second if unit.sign else first
            return value > unit.threshold

        outputs = self.select(p, [list(map(fires, units)) for units in self.turns])
        return p.register(self.addresses(outputs), "address", Cut.FEATURES)


class SelectingFirst(ThresholdUnits):
    """A comparator for each bit of a chunk, which the units take turns on. For few inputs."""

    cuts = (Cut.OPERANDS, Cut.SUMS, Cut.FEATURES)

    def transform(self, m: Module, p: Pipeline, x: list[Value]) -> list[Value]:
        inputs, nothing = [*x, Const(0)], len(x)
        chunk_has = []
        for k, units in enumerate(self.turns):
            firsts = [unit.first for unit in units]
            seconds = [unit.second if unit.sign else nothing for unit in units]
            subtracts = [int(unit.sign < 0) for unit in units]
            chunk_has.append(
                _Operands(
                    first=self._among(m, f"first_inputs_{k}", inputs, firsts),
                    subtracts=self.look_up(m, f"subtracts_{k}", range(2), subtracts),
                    second=self._among(m, f"second_inputs_{k}", inputs, seconds),
                )
            )
        thresholds = p.carry([self._threshold(m, k) for k in range(len(self.turns))], "threshold")
        operands = p.register(chunk_has, "operand", Cut.OPERANDS)

        # a − b is a + ~b + 1. The threshold makes up for the 1, which spares a subtractor.
        sums = [first + Mux(subtracts, ~second, second) for first, subtracts, second in operands]
        sums = p.register(sums, "sum", Cut.SUMS)

        outputs = [value > limit for value, limit in zip(sums, thresholds.now, strict=True)]
        return p.register(self.addresses(outputs), "address", Cut.FEATURES)

    def _among(self, m: Module, name: str, inputs: list[Value], indices: list[int]) -> Value:
        """The present chunk's input, chosen from only the inputs that `indices` ever names."""
        named = sorted(set(indices))
        place = self.look_up(m, name, range(len(named)), [named.index(index) for index in indices])
        return choose(place, [inputs[index] for index in named])

    def _threshold(self, m: Module, k: int) -> Value:
        limits = [unit.threshold - (unit.sign < 0) for unit in self.turns[k]]
        shape = signed(max(map(abs, limits)).bit_length() + 1)
        return self.look_up(m, f"thresholds_{k}", shape, limits)


class _Operands(NamedTuple):
    first: Value
    subtracts: Value
    second: Value
