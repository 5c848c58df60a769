"""A serial port: eight data bits, no parity, one stop bit. A bit lasts `divisor` clocks."""

from amaranth import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

FRAME_BITS = 10


class Receiver(wiring.Component):
    """Samples each bit in its middle, and pulses `o.valid` in the middle of the stop bit.

    A glitch, or a byte with no stop bit, gives nothing.
    """

    def __init__(self, divisor: int) -> None:
        self.divisor = divisor
        super().__init__({"rx": In(1, init=1), "o": Out(stream.Signature(8, always_ready=True))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        line, before = Signal(init=1), Signal(init=1)
        m.submodules.synchronizer = FFSynchronizer(self.rx, line, init=1)
        timer, bits_left = Signal(range(self.divisor)), Signal(range(FRAME_BITS + 1))
        m.d.sync += [before.eq(line), timer.eq(timer - 1)]

        with m.If(bits_left == 0):
            with m.If(before & ~line):
                m.d.sync += [bits_left.eq(FRAME_BITS), timer.eq(self.divisor // 2 - 1)]
        with m.Elif(timer == 0):
            m.d.sync += [
                self.o.payload.eq(Cat(self.o.payload[1:], line)),
                bits_left.eq(bits_left - 1),
                timer.eq(self.divisor - 1),
            ]
            with m.If((bits_left == FRAME_BITS) & line):
                m.d.sync += bits_left.eq(0)
            m.d.comb += self.o.valid.eq((bits_left == 1) & line)
        return m


class Transmitter(wiring.Component):
    """The start bit follows a byte by one clock. `i.ready` is low until the stop bit has ended."""

    def __init__(self, divisor: int) -> None:
        self.divisor = divisor
        super().__init__({"i": In(stream.Signature(8)), "tx": Out(1, init=1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        timer, bits_left = Signal(range(self.divisor)), Signal(range(FRAME_BITS + 1))
        waiting = Signal(8)
        m.d.comb += self.i.ready.eq(bits_left == 0)
        m.d.sync += timer.eq(timer - 1)

        with m.If(self.i.valid & self.i.ready):
            m.d.sync += [
                Cat(self.tx, waiting).eq(Cat(0, self.i.payload)),
                bits_left.eq(FRAME_BITS),
                timer.eq(self.divisor - 1),
            ]
        with m.Elif(~self.i.ready & (timer == 0)):
            m.d.sync += [
                Cat(self.tx, waiting).eq(Cat(waiting, 1)),
                bits_left.eq(bits_left - 1),
                timer.eq(self.divisor - 1),
            ]
        return m
