"""What every stage has in common."""

from typing import Any, NamedTuple

from amaranth import Module, Value
from amaranth.lib import data, wiring

from tlu.hdl import fields, ports
from tlu.hdl.chain import Block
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
