"""The two kinds of stage: those that hand a row on whole, and those that hand it on in chunks.

An engine with its weights in RAM takes a chunk per clock.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from amaranth import Const, Module, Shape, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.memory import Memory

from tlu.build import Build
from tlu.hdl import fields, ports
from tlu.hdl.arithmetic import choose
from tlu.hdl.chain import Block
from tlu.hdl.counters import count_round
from tlu.hdl.pipeline import Cut, Pipeline


class Layouts(NamedTuple):
    """A row's `x` before a stage and after it, and the controls that travel with it."""

    source: data.ArrayLayout
    result: data.ArrayLayout
    controls: data.StructLayout


def one_of(row: data.ArrayLayout) -> data.ArrayLayout:
    """The `x` of a stream that carries `row` a value at a time."""
    return data.ArrayLayout(row.elem_shape, 1)


class Stage(Block):
    """Turns each row's `x` from `source` into `result`, and passes its controls on.

    A subclass lists its `cuts`, which give its latency, and writes `transform`. Everything waits
    while the output does.
    """

    cuts: tuple[Cut, ...] = ()

    def __init__(self, layouts: Layouts, **more_ports: wiring.Member) -> None:
        source, result, controls = layouts
        i, o = ports.inner_row(source, controls), ports.inner_row(result, controls)
        super().__init__(i, o, **more_ports)
        self.latency = len(self.cuts)

    def transform(self, m: Module, p: Pipeline, x: list[Value]) -> list[Value]:
        raise NotImplementedError

    def accept(self, m: Module, advance: Value) -> tuple[Value, dict[str, Any]]:
        """Whether there is a row to work on, and that row."""
        m.d.comb += self.i.ready.eq(advance)
        return self.i.valid, fields.unpack(self.i.payload)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        p = self.new_pipeline(m, self.cuts)
        present, row = self.accept(m, p.advance)
        self.valid = p.carry_flag(present, "valid")
        controls = p.carry(row["controls"], "controls")
        x = self.transform(m, p, row["x"])
        p.finish()
        m.d.comb += self.o.valid.eq(self.valid.now)
        m.d.comb += fields.assign(fields.unpack(self.o.payload.controls), controls.now)
        fields.drive(m, self.o.payload.x, x)
        return m


class ChunkingStage(Stage):
    """Holds each row while `chunk` counts through it. `transform` makes that chunk's features.

    Chunk `c` has features `c * width` and up. Its latency runs to the last chunk.
    """

    def __init__(self, layouts: Layouts, build: Build) -> None:
        self.chunks, self.width = build.tiling.chunks, build.tiling.width
        # A clock's rest between rows lets one register drive the enable of a whole long row.
        # A frozen core may take only a clock for a row, so a rest would halve its speed.
        self.rests = not build.frozen
        self.chunk = Signal(range(self.chunks), name="chunk")
        chunk = data.ArrayLayout(layouts.result.elem_shape, self.width)
        super().__init__(layouts._replace(result=chunk))
        self.latency += self.chunks
        self.clocks_per_row = self.chunks + self.rests

    def accept(self, m: Module, advance: Value) -> tuple[Value, dict[str, Any]]:
        arriving = fields.unpack(self.i.payload)
        holding, row = Signal(name="holding"), fields.registers_like(arriving, "row")
        with m.If(holding & advance):
            at_the_last = count_round(m, self.chunk, self.chunks)
            m.d.sync += holding.eq(~at_the_last)
        m.d.comb += self.i.ready.eq(~holding if self.rests else ~holding | advance & at_the_last)
        with m.If(self.i.ready):
            m.d.sync += [holding.eq(self.i.valid), *fields.assign(row, arriving)]
        return holding, row

    def by_lane(self, items: Sequence[Any], padding: Any) -> list[list[Any]]:
        """For each lane, the item that it has in each chunk."""
        padded = [*items, *[padding] * (self.chunks * self.width - len(items))]
        return [padded[lane :: self.width] for lane in range(self.width)]

    def select(self, p: Pipeline, choices: list[list[Value]]) -> list[Value]:
        """From each list, the present chunk's value. Each of two stages does half the choosing."""
        low_bits = len(self.chunk) // 2
        size, high = 1 << low_bits, p.carry(self.chunk[low_bits:], "chunk_high")
        groups = [
            p.carry([choose(self.chunk, each[k : k + size]) for each in choices], f"choice_{k}")
            for k in range(0, self.chunks, size)
        ]
        p.cut(Cut.CHOICES)
        fewer = []
        for number, group in enumerate(groups):
            # Only the chunk's own group loads, so a simulator need not work out the others.
            with p.m.If(self.chunk[low_bits:] == number):
                fewer.append(group.now)
        return [choose(high.now, values) for values in zip(*fewer, strict=True)]

    def look_up(self, m: Module, name: str, shape: Shape | range, numbers: list[int]) -> Value:
        """The present chunk's number, from a ROM."""
        if len(set(numbers)) == 1:
            return Const(numbers[0], Shape.cast(shape))
        m.submodules[name] = rom = Memory(shape=shape, depth=len(numbers), init=numbers)
        read = rom.read_port(domain="comb")
        m.d.comb += read.addr.eq(self.chunk)
        return read.data


class FeatureChunks(ChunkingStage):
    """The features as they are, and after them the bias's input, which is `one`.

    A frozen engine has its bias built in, and takes the features alone.
    """

    def __init__(self, layouts: Layouts, build: Build, one: int) -> None:
        self.cuts, self.bias_input = ((), []) if build.frozen else ((Cut.CHOICES,), [Const(one)])
        if self.bias_input:  # which the features' format may be too narrow for
            feature = signed(max(layouts.result.elem_shape.width, one.bit_length() + 1))
            layouts = layouts._replace(result=data.ArrayLayout(feature, layouts.result.length))
        super().__init__(layouts, build)

    def transform(self, m: Module, p: Pipeline, x: list[Value]) -> list[Value]:
        return self.select(p, self.by_lane([*x, *self.bias_input], padding=Const(0)))
