"""Between whole records and an AXI4-Stream that carries each in several beats, low bytes first.

Neither direction adds a clock: the last beat of a record moves in the same clock as the record.
"""

from amaranth import Cat, Module, ResetSignal, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from tlu.hdl.arithmetic import choose
from tlu.hdl.bus.records import Record
from tlu.hdl.counters import count_round


def axi_stream(bits: int) -> wiring.Signature:
    return wiring.Signature(
        {"tvalid": Out(1), "tready": In(1), "tdata": Out(bits), "tlast": Out(1)}
    )


class Gatherer(wiring.Component):
    """Joins beats into records. One that `tlast` cuts short is `dropped`, and the next starts."""

    def __init__(self, record: Record) -> None:
        self.beats = record.beats
        narrow, whole = axi_stream(record.beat_bits), axi_stream(record.bits)
        super().__init__({"i": In(narrow), "o": Out(whole), "dropped": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        i, o = self.i, self.o
        beat = Signal(range(self.beats))
        earlier = [Signal.like(i.tdata, name=f"beat_{k}") for k in range(self.beats - 1)]
        for k, kept in enumerate(earlier):
            with m.If(beat == k):
                m.d.sync += kept.eq(i.tdata)

        with m.If(i.tvalid & i.tready):
            completes = count_round(m, beat, self.beats)
            with m.If(i.tlast):
                m.d.sync += beat.eq(0)
                m.d.comb += self.dropped.eq(~completes)
        m.d.comb += [
            i.tready.eq((o.tready | ~completes) & ~ResetSignal(allow_reset_less=True)),
            o.tvalid.eq(i.tvalid & completes),
            o.tdata.eq(Cat(*earlier, i.tdata)),
            o.tlast.eq(i.tlast),
        ]
        return m


class Splitter(wiring.Component):
    """Cuts records into beats. A record's `tlast` goes with its last beat."""

    def __init__(self, record: Record) -> None:
        self.beats = record.beats
        narrow, whole = axi_stream(record.beat_bits), axi_stream(record.bits)
        super().__init__({"i": In(whole), "o": Out(narrow)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        i, o = self.i, self.o
        beat = Signal(range(self.beats))
        parts = [i.tdata.word_select(k, len(o.tdata)) for k in range(self.beats)]
        with m.If(o.tvalid & o.tready):
            completes = count_round(m, beat, self.beats)
        m.d.comb += [
            o.tvalid.eq(i.tvalid),
            o.tdata.eq(choose(beat, parts)),
            o.tlast.eq(i.tlast & completes),
            i.tready.eq(o.tready & completes),
        ]
        return m
