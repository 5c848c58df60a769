"""The fixed threshold units, whose outputs are the tables' addresses.

Each clock needs only one chunk's addresses, and there are two ways to get them. Which is smaller
depends on how many inputs there are, and how wide. A frame's counts come one at a time, and so
need only one comparator.
"""

from typing import NamedTuple

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import data
from boltons.iterutils import chunked

from tlu.build import Build
from tlu.hdl.arithmetic import choose
from tlu.hdl.counters import count_round
from tlu.hdl.memories import SimpleRam, read_rom
from tlu.hdl.pipeline import Cut, Pipeline
from tlu.hdl.stages.stage import ChunkingStage, Layouts, Stage, one_of
from tlu.spec.stages import Comparison, Tables


class ThresholdUnits(ChunkingStage):
    def __init__(self, layouts: Layouts, build: Build, tables: Tables) -> None:
        super().__init__(layouts, build)
        self.bits = bits = tables.bits
        by_table = chunked(tables.wiring, bits)
        # The engine ignores the lanes past the last table, so they may as well repeat the first.
        lanes = self.by_lane(by_table, padding=by_table[0])
        self.turns: list[list[Comparison]] = [
            [table[bit] for table in lane] for lane in lanes for bit in range(bits)
        ]
        """For each bit of each lane's address, the unit that gives it in each chunk."""

    def addresses(self, outputs: list[Value]) -> list[Value]:
        return list(map(Cat, chunked(outputs, self.bits)))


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
            negative = [int(unit.sign < 0) for unit in units]
            first = self._among(m, f"first_inputs_{k}", inputs, firsts)
            subtracts = self.look_up(m, f"subtracts_{k}", range(2), negative)
            second = self._among(m, f"second_inputs_{k}", inputs, seconds)
            chunk_has.append(_Operands(first, subtracts, second))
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


class ComparingInTurn(Stage):
    """The tables' threshold units on one comparator: a row goes into RAM, and its bits come out."""

    cuts = (Cut.CHOICES, Cut.OPERANDS, Cut.SUMS, Cut.FEATURES)

    def __init__(self, row: data.ArrayLayout, controls: data.StructLayout, tables: Tables) -> None:
        self.row, self.units = row, tables.wiring
        super().__init__(Layouts(one_of(row), data.ArrayLayout(1, 1), controls))
        self.latency += len(self.units)  # from a row's last value to its last bit
        self.clocks_per_row = row.length + self.latency

    def elaborate(self, platform: object) -> Module:
        m = Module()
        p = self.new_pipeline(m, self.cuts)
        size, width = self.row.length, len(self.i.payload.x[0])
        place = Signal(range(size))
        unit = Signal(range(len(self.units)))
        full = Signal()
        sweeping = Signal()
        controls = Signal.like(self.i.payload.controls, reset_less=True)
        m.d.comb += self.i.ready.eq(~full)
        with m.If(self.i.valid & ~full):
            m.d.sync += controls.eq(self.i.payload.controls)
            with m.If(count_round(m, place, size)):
                m.d.sync += [full.eq(1), sweeping.eq(1)]
        with m.If(sweeping & p.advance):
            m.d.sync += sweeping.eq(~(ends_sweep := count_round(m, unit, len(self.units))))
        valid, last = p.carry_flag(sweeping, "valid"), p.carry_flag(sweeping & ends_sweep, "last")

        ranges = {"first": range(size), "sign": range(-1, 2), "second": range(size)}
        reach = max(abs(each.threshold) for each in self.units)
        layout = data.StructLayout(ranges | {"threshold": range(-reach, reach + 1)})
        words = [each._asdict() for each in self.units]
        wiring = read_rom(m, "units", layout, words, unit, when=p.advance)
        p.cut(Cut.CHOICES)

        operands = []
        for name in ("first", "second"):
            m.submodules[name] = ram = SimpleRam(width, size)
            m.d.comb += ram.writes(place, self.i.payload.x[0], when=~full)
            m.d.comb += ram.reads(wiring[name], when=p.advance & full)
            operands.append(ram.read_data.as_signed())
        threshold = p.carry(wiring.threshold, "threshold")
        sign, (first, second) = p.register(wiring.sign, "sign", Cut.OPERANDS), operands
        value = Mux(sign < 0, first - second, first + Mux(sign, second, 0))
        value = p.register(value, "sum", Cut.SUMS)
        fires = p.register(value > threshold.now, "fires", Cut.FEATURES)
        p.finish()

        with m.If(last.now & p.advance):
            m.d.sync += full.eq(0)
        m.d.comb += [self.o.valid.eq(valid.now), self.o.payload.x.eq(fires)]
        m.d.comb += self.o.payload.controls.eq(controls)
        return m
