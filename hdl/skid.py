"""A register slice for a stream."""

from amaranth import Module, Mux, Signal
from amaranth.hdl import ShapeLike
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out


class SkidBuffer(wiring.Component):
    """Passes a payload per clock, with latency 1. Every output comes straight from a register."""

    def __init__(self, shape: ShapeLike) -> None:
        super().__init__({"i": In(stream.Signature(shape)), "o": Out(stream.Signature(shape))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        spare_empty = Signal(init=1)
        spare = Signal.like(self.i.payload, reset_less=True)
        front = Signal.like(self.i.payload, reset_less=True)
        m.d.comb += [self.i.ready.eq(spare_empty), self.o.payload.eq(front)]

        with m.If(spare_empty):
            m.d.sync += [spare.eq(self.i.payload), spare_empty.eq(~self.i.valid)]
        with m.If(~self.o.valid | self.o.ready):
            m.d.sync += [
                front.eq(Mux(spare_empty, self.i.payload, spare)),
                self.o.valid.eq(self.i.valid | ~spare_empty),
                spare_empty.eq(1),
            ]
        return m
