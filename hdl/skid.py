"""A register slice for a stream."""

from amaranth import Module, Signal
from amaranth.hdl import ShapeLike

from tlu.hdl import fields
from tlu.hdl.chain import Block


class SkidBuffer(Block):
    """Passes on a result per clock from `front`, and keeps one in `spare` if the next part stalls.

    Every output comes straight from a register.
    """

    latency = 1

    def __init__(self, shape: ShapeLike) -> None:
        super().__init__(shape, shape)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        spare_empty = Signal(init=1)
        arriving = fields.unpack(self.i.payload)
        spare, front = (fields.registers_like(arriving, name) for name in ("spare", "front"))
        m.d.comb += self.i.ready.eq(spare_empty)
        m.d.comb += fields.assign(fields.unpack(self.o.payload), front)

        with m.If(spare_empty):
            m.d.sync += [*fields.assign(spare, arriving), spare_empty.eq(~self.i.valid)]
        with m.If(~self.o.valid | self.o.ready):
            m.d.sync += [
                *fields.assign(front, fields.either(spare_empty, arriving, spare)),
                self.o.valid.eq(self.i.valid | ~spare_empty),
                spare_empty.eq(1),
            ]
        return m
