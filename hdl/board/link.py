"""The board's end of the link: from frames on a serial line to reads and writes of words.

A frame is words, and then their CRC-32, between SLIP's marks.
"""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.crc.catalog import CRC32_ISO_HDLC
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from tlu.hdl.board import uart
from tlu.hdl.board.protocol import END, ESCAPE, ESCAPED, HEADER, MOST_WORDS, WORD, WORD_BYTES

HEADER_WORDS = HEADER.size // WORD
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


class FrameReader(wiring.Component):
    """Holds a request back until all of it has come and its checksum and length are right.

    `o` then offers its header, and `word` is the data word that `index` named a clock ago.
    Any other frame is dropped, as is one that starts before `o` is taken.
    Bytes must be at least two clocks apart.
    """

    i: In(stream.Signature(8, always_ready=True))  # type: ignore[valid-type]
    o: Out(stream.Signature(HEADER))  # type: ignore[valid-type]
    index: In(range(MOST_WORDS))  # type: ignore[valid-type]
    word: Out(WORD)  # type: ignore[valid-type]

    def elaborate(self, platform: object) -> Module:
        m = Module()
        header, arrived = self.o.payload, self.i.payload
        m.submodules.crc = crc = CRC32_ISO_HDLC(8).create()
        m.submodules.buffer = buffer = Memory(shape=WORD, depth=MOST_WORDS, init=[])
        read, write = buffer.read_port(), buffer.write_port()
        m.d.comb += [read.addr.eq(self.index), self.word.eq(read.data)]

        escaping, broken = Signal(), Signal()
        length = Signal(range(WORD_BYTES * (HEADER_WORDS + MOST_WORDS + 1) + 1))
        earlier = Signal(WORD - 8)
        words, ends_word = length[2:], length[:2].all()
        byte, index = crc.data, words - HEADER_WORDS
        m.d.comb += [
            byte.eq(Mux(escaping, Mux(arrived == ESCAPED[END], END, ESCAPE), arrived)),
            write.addr.eq(index),
            write.data.eq(Cat(earlier, byte)),
        ]
        expected = WORD_BYTES * (HEADER_WORDS + Mux(header.write, header.count, 0) + 1)
        sound = crc.match_detected & (length == expected) & (header.count <= MOST_WORDS)
        too_long, bad_escape = length.all(), escaping & ~arrived.matches(*ESCAPED.values())

        with m.If(self.o.ready):
            m.d.sync += self.o.valid.eq(0)
        with m.If(self.i.valid):
            m.d.sync += escaping.eq(arrived == ESCAPE)
            with m.If(arrived == END):
                m.d.comb += crc.start.eq(1)
                m.d.sync += [length.eq(0), broken.eq(0)]
                with m.If(sound & ~broken & ~escaping):
                    m.d.sync += self.o.valid.eq(1)
            with m.Elif(self.o.valid | too_long | bad_escape):
                m.d.sync += broken.eq(1)
            with m.Elif(arrived != ESCAPE):
                m.d.comb += crc.valid.eq(1)
                m.d.sync += [length.eq(length + 1), earlier.eq(Cat(earlier[8:], byte))]
                with m.If(words < HEADER_WORDS):
                    m.d.sync += header.eq(Cat(header.as_value()[8:], byte))
                with m.Else():
                    m.d.comb += write.en.eq(ends_word & (index < MOST_WORDS))
        return m


class FrameWriter(wiring.Component):
    """Sends the words on `i` as a frame, which ends after the one that comes with `last`.

    A word is taken before its bytes go out, low byte first, and the next only once they have gone.
    """

    i: In(stream.Signature(WORD))  # type: ignore[valid-type]
    last: In(1)  # type: ignore[valid-type]
    o: Out(stream.Signature(8))  # type: ignore[valid-type]

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.crc = crc = CRC32_ISO_HDLC(8).create()
        word, place = Signal(WORD), Signal(2)
        last, checksum, escaping = Signal(), Signal(), Signal()
        byte = word[:8]
        m.d.comb += crc.data.eq(byte)

        def mark(then: str) -> None:
            m.d.comb += [self.o.valid.eq(1), self.o.payload.eq(END), crc.start.eq(1)]
            m.d.sync += [last.eq(0), checksum.eq(0)]
            with m.If(self.o.ready):
                m.next = then

        with m.FSM():
            with m.State("IDLE"), m.If(self.i.valid):
                mark(then="FETCH")
            with m.State("FETCH"):
                m.d.comb += self.i.ready.eq(~last)
                with m.If(last):
                    m.d.sync += [word.eq(crc.crc), checksum.eq(1)]
                    m.next = "SEND"
                with m.Elif(self.i.valid):
                    m.d.sync += [word.eq(self.i.payload), last.eq(self.last)]
                    m.next = "SEND"
            with m.State("SEND"):
                special = byte.matches(*ESCAPED)
                stand_in = Mux(byte == END, ESCAPED[END], ESCAPED[ESCAPE])
                m.d.comb += [
                    self.o.valid.eq(1),
                    self.o.payload.eq(Mux(escaping, stand_in, Mux(special, ESCAPE, byte))),
                ]
                with m.If(self.o.ready & special & ~escaping):
                    m.d.sync += escaping.eq(1)
                with m.Elif(self.o.ready):
                    m.d.comb += crc.valid.eq(1)
                    m.d.sync += [escaping.eq(0), word.eq(word >> 8), place.eq(place + 1)]
                    with m.If(place.all() & checksum):
                        m.next = "CLOSE"
                    with m.Elif(place.all()):
                        m.next = "FETCH"
            with m.State("CLOSE"):
                mark(then="IDLE")
        return m
