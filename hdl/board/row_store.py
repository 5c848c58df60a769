"""The training rows, in block RAM."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.memory import Memory, WritePort
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from tlu.hdl.board.protocol import WORD, stored_row, words_per_row
from tlu.settings import CoreSettings


def load_port(settings: CoreSettings, capacity: int) -> wiring.Signature:
    """Writes a word. Row `k` starts at word `k * words_per_row`, with its low bits."""
    words = capacity * words_per_row(settings)
    return WritePort.Signature(addr_width=ceil_log2(words), shape=WORD)


class RowStore(wiring.Component):
    """After a pulse on `start`, gives the first `count` rows in order, a word per clock.

    The RAM is one word wide, so that rows of any length fill its blocks.
    """

    def __init__(self, settings: CoreSettings, capacity: int) -> None:
        self.words, self.capacity = words_per_row(settings), capacity
        super().__init__(
            {
                "load": Out(load_port(settings, capacity)),
                "count": In(range(capacity + 1)),
                "start": In(1),
                "o": Out(stream.Signature(stored_row(settings))),
                "last": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.ram = ram = Memory(shape=WORD, depth=self.capacity * self.words, init=[])
        read = ram.read_port()
        wiring.connect(m, wiring.flipped(self.load), ram.write_port())

        rows_left, word = Signal.like(self.count), Signal(range(self.words))
        earlier = Signal(WORD * (self.words - 1), reset_less=True)
        row, completes = Cat(earlier, read.data), word == self.words - 1
        advance = ~self.o.valid | self.o.ready
        # Never reading during a write spares the logic that would settle which comes first.
        m.d.comb += [read.en.eq(advance & ~self.load.en), self.o.payload.eq(row)]
        with m.If(advance):
            m.d.sync += [earlier.eq(row[WORD:]), self.o.valid.eq(0)]
            with m.If(rows_left != 0):
                m.d.sync += [
                    read.addr.eq(read.addr + 1),
                    word.eq(Mux(completes, 0, word + 1)),
                    rows_left.eq(rows_left - completes),
                    self.o.valid.eq(completes),
                    self.last.eq(rows_left == 1),
                ]
        with m.If(self.start):
            m.d.sync += [rows_left.eq(self.count), read.addr.eq(0)]
        return m
