"""From requests on a serial line to reads and writes of words."""

from amaranth import Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from tlu.hdl.board import uart
from tlu.hdl.board.frames import FrameReader, FrameWriter
from tlu.hdl.board.protocol import HEADER, MOST_WORDS, WORD

BUS = wiring.Signature(
    {
        "region": Out(HEADER["region"].shape),
        "offset": Out(HEADER["offset"].shape),
        "read": Out(1),
        "write": Out(1),
        "data": Out(WORD),
        "ready": In(1),
        "value": In(WORD),
    }
)
"""`read`, or `write` with `data`, is high until `ready`. After that, `value` has the word."""


class Bridge(wiring.Component):
    """Carries out each sound request, and answers with its header and any words that it read.

    One request at a time: a frame that starts before the last word is dealt with is dropped.
    """

    def __init__(self, divisor: int) -> None:
        self.divisor = divisor
        super().__init__({"rx": In(1, init=1), "tx": Out(1, init=1), "bus": Out(BUS)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.receiver = receiver = uart.Receiver(self.divisor)
        m.submodules.reader = reader = FrameReader()
        m.submodules.writer = writer = FrameWriter()
        m.submodules.transmitter = transmitter = uart.Transmitter(self.divisor)
        wiring.connect(m, receiver.o, reader.i)
        wiring.connect(m, writer.o, transmitter.i)

        header, done = reader.o.payload, Signal(range(MOST_WORDS + 1))
        writes = header.write.any()
        m.d.comb += [
            receiver.rx.eq(self.rx),
            self.tx.eq(transmitter.tx),
            reader.index.eq(done),
            self.bus.region.eq(header.region),
            self.bus.data.eq(reader.word),
        ]

        def send(word: Value, *, then: str, last: Value | int = 0) -> None:
            m.d.comb += [writer.i.valid.eq(1), writer.i.payload.eq(word), writer.last.eq(last)]
            with m.If(writer.i.ready):
                m.next = then

        # A write takes a few clocks a word, so it is over long before its reply is.
        with m.FSM():
            with m.State("IDLE"), m.If(reader.o.valid):
                send(header.as_value()[:WORD], then="ECHO")
            with m.State("ECHO"):
                send(header.as_value()[WORD:], then="NEXT", last=writes | (header.count == 0))
            with m.State("NEXT"):
                with m.If(done == header.count):
                    m.d.comb += reader.o.ready.eq(1)
                    m.d.sync += done.eq(0)
                    m.next = "IDLE"
                with m.Else():
                    m.d.sync += self.bus.offset.eq(header.offset + done)
                    m.next = "ACCESS"
            with m.State("ACCESS"):
                m.d.comb += [self.bus.write.eq(writes), self.bus.read.eq(~writes)]
                m.d.sync += done.eq(done + self.bus.ready)
                with m.If(self.bus.ready & writes):
                    m.next = "NEXT"
                with m.Elif(self.bus.ready):
                    m.next = "REPLY"
            with m.State("REPLY"):
                send(self.bus.value, then="NEXT", last=done == header.count)
        return m
