"""What a trainer keeps: its rows, and the weights that it starts from and ends with."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.memory import Memory, WritePort
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from tlu.hdl import ports
from tlu.hdl.arithmetic import quotient, times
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


def kept_port(settings: CoreSettings) -> wiring.Signature:
    """Reads or writes the weights, unit by unit.

    Hold `read`, or `write` with `data`, until `ready`. From the next clock, `value` has what was
    read. Without tables `ready` is always high, and `value` follows `address` even without `read`.
    """
    return wiring.Signature(
        {
            "address": Out(range(settings.spec.units * settings.spec.weights_per_unit)),
            "read": Out(1),
            "write": Out(1),
            "data": Out(ports.weight_shape(settings.spec)),
            "ready": In(1),
            "value": In(ports.weight_shape(settings.spec)),
        }
    )


class Keeper(wiring.Component):
    """Hold `restore` or `save` until `done` pulses, to move every weight to or from the core.

    At other times the kept weights belong to `kept`. They power up as the start weights.
    """

    def __init__(self, settings: CoreSettings) -> None:
        self.settings = settings
        super().__init__(
            {
                "restore": In(1),
                "save": In(1),
                "done": Out(1),
                "w": Out(ports.weight_port(settings.spec)),
                "kept": In(kept_port(settings)),
            }
        )


class CopyKeeper(Keeper):
    """Keeps the weights in a RAM of its own."""

    def elaborate(self, platform: object) -> Module:
        m = Module()
        settings, w, kept = self.settings, self.w, self.kept
        starts = [weight for unit in settings.start_weights for weight in unit]
        m.submodules.ram = ram = Memory(shape=w.data.shape(), depth=len(starts), init=starts)
        read, write = ram.read_port(), ram.write_port()

        copying, place = self.restore | self.save, Signal.like(kept.address)
        m.d.comb += [
            read.addr.eq(Mux(copying, place, kept.address)),
            read.en.eq(~write.en),
            write.addr.eq(read.addr),
            write.data.eq(Mux(copying, w.value, kept.data)),
            write.en.eq(Mux(copying, self.save & w.ready, kept.write)),
            kept.ready.eq(1),
            kept.value.eq(read.data),
            w.data.eq(read.data),
            w.write.eq(self.restore),
            self.done.eq(w.ready & (place == len(starts) - 1)),
        ]
        # `w.valid` drops for a clock after each weight, while the RAM fetches the next.
        m.d.sync += w.valid.eq(copying & ~w.ready)
        with m.If(self.done):
            m.d.sync += [place.eq(0), w.unit.eq(0), w.index.eq(0)]
        with m.Elif(w.ready):
            m.d.sync += [place.eq(place + 1), w.index.eq(w.index + 1)]
            with m.If(w.index == settings.spec.weights_per_unit - 1):
                m.d.sync += [w.unit.eq(w.unit + 1), w.index.eq(0)]
        return m


class InPlaceKeeper(Keeper):
    """For tables, which leave no RAM for a copy. The kept weights are the core's own."""

    def elaborate(self, platform: object) -> Module:
        m = Module()
        w, kept, per_unit = self.w, self.kept, self.settings.spec.weights_per_unit
        asked, was_asked = kept.read | kept.write, Signal()
        # The unit is known a clock after the address, and the index a clock after that.
        m.d.sync += [
            w.unit.eq(quotient(kept.address, per_unit)),
            w.index.eq(kept.address - times(w.unit, per_unit)),
            was_asked.eq(asked & ~w.ready),
            w.valid.eq(was_asked & ~w.ready),
        ]
        with m.If(w.ready):
            m.d.sync += kept.value.eq(w.value)
        m.d.comb += [
            w.write.eq(kept.write),
            w.data.eq(kept.data),
            kept.ready.eq(w.ready),
            self.done.eq(self.restore | self.save),
        ]
        return m
