"""The core behind AXI4-Stream, for its rows and results, and AXI4-Lite, for its registers."""

from amaranth import Cat, Module, Mux, ResetSignal, Signal
from amaranth.lib import data, fifo, wiring
from amaranth.lib.wiring import In, Out

from tlu.build import ROWS_QUEUED
from tlu.hdl.arithmetic import choose
from tlu.hdl.bus.decoder import ACCESS
from tlu.hdl.bus.peripheral import Peripheral
from tlu.hdl.bus.records import Record, Records
from tlu.hdl.bus.registers import ADDRESS_BITS
from tlu.hdl.counters import count_round
from tlu.settings import CoreSettings

OKAY, SLVERR = 0, 2

AXI_LITE = wiring.Signature(
    {
        **{"awvalid": Out(1), "awready": In(1), "awaddr": Out(ADDRESS_BITS), "awprot": Out(3)},
        **{"wvalid": Out(1), "wready": In(1), "wdata": Out(32), "wstrb": Out(4)},
        **{"bvalid": In(1), "bready": Out(1), "bresp": In(2)},
        **{"arvalid": Out(1), "arready": In(1), "araddr": Out(ADDRESS_BITS), "arprot": Out(3)},
        **{"rvalid": In(1), "rready": Out(1), "rdata": In(32), "rresp": In(2)},
    }
)

TICKET = data.StructLayout({"from_mailbox": 1, "tlast": 1})
"""What is remembered of each row inside the core, until its result comes out."""


class AxiCore(wiring.Component):
    """A `Core` for a system on chip. With a beat for each row, it is as fast as a bare one.

    ::

        s_axis ─▶ Gatherer ─┬─▶ core ─┬─▶ Splitter ─▶ m_axis
                            └ Mailbox ┘
        s_axil ◀─▶ LitePort ◀─▶ registers

    s_axis, m_axis
        Rows and results, as `Records` lays them out: each in one beat, or in as many beats of
        `stream_bits` as it needs. A row's `tlast` comes out with its result. Low bytes go first,
        and beats add no clock: a record's last beat moves in the same clock as the record.
    s_axil, irq
        The registers of `register_table`. An access is answered in bounded time whatever the
        streams do: weights are reached only while no row is inside, and refused otherwise.

    No output depends on an input of the same clock, but that `s_axis.tready` is low in reset.
    """

    def __init__(self, settings: CoreSettings, stream_bits: int | None = None) -> None:
        records = Records.of(settings.spec, stream_bits)
        self.peripheral = Peripheral(settings, records)
        self.gatherer, self.splitter = Gatherer(records.row), Splitter(records.result)
        super().__init__(
            {
                "s_axis": In(axi_stream(records.row.beat_bits)),
                "m_axis": Out(axi_stream(records.result.beat_bits)),
                "s_axil": In(AXI_LITE),
                "irq": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.peripheral = peripheral = self.peripheral
        m.submodules.gatherer = self.gatherer
        m.submodules.splitter = self.splitter
        m.submodules.lite = lite = LitePort()
        wiring.connect(m, wiring.flipped(self.s_axil), lite.bus)
        wiring.connect(m, lite.access, peripheral.access)
        wiring.connect(m, wiring.flipped(self.s_axis), self.gatherer.i)
        wiring.connect(m, self.splitter.o, wiring.flipped(self.m_axis))
        m.d.comb += [self.irq.eq(peripheral.irq), peripheral.short_row.eq(self.gatherer.dropped)]

        depth = ROWS_QUEUED if peripheral.settings.frame else peripheral.core.most_rows_inside
        m.submodules.tickets = tickets = fifo.SyncFIFO(width=TICKET.size, depth=depth)
        self._admit_rows(m, tickets)
        self._return_results(m, tickets)
        return m

    def _admit_rows(self, m: Module, tickets: fifo.SyncFIFO) -> None:
        """The mailbox goes first. It has one row at a time, so it cannot starve the stream."""
        entrance, mailed, streamed = self.peripheral.i, self.peripheral.mailed, self.gatherer.o
        ticket, has_room = TICKET(tickets.w_data), entrance.ready & tickets.w_rdy
        gives_result = self.peripheral.core.scheduler.gives_result
        m.d.comb += [
            entrance.valid.eq((mailed.valid | streamed.tvalid) & tickets.w_rdy),
            entrance.payload.eq(Mux(mailed.valid, mailed.payload, streamed.tdata)),
            mailed.ready.eq(has_room),
            streamed.tready.eq(has_room & ~mailed.valid),
            ticket.from_mailbox.eq(mailed.valid),
            ticket.tlast.eq(streamed.tlast),
            tickets.w_en.eq(entrance.valid & entrance.ready & gives_result),
        ]

    def _return_results(self, m: Module, tickets: fifo.SyncFIFO) -> None:
        """Each result goes to where its row came from."""
        result, reply, streamed = self.peripheral.o, self.peripheral.replies, self.splitter.i
        ticket = TICKET(tickets.r_data)
        m.d.comb += [
            reply.valid.eq(result.valid & ticket.from_mailbox),
            reply.payload.eq(result.payload),
            streamed.tvalid.eq(result.valid & ~ticket.from_mailbox),
            streamed.tdata.eq(result.payload),
            streamed.tlast.eq(ticket.tlast),
            result.ready.eq(Mux(ticket.from_mailbox, reply.ready, streamed.tready)),
            tickets.r_en.eq(result.valid & result.ready),
        ]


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


class LitePort(wiring.Component):
    """Every output comes from a register. A write of less than a whole word is refused.

    A response that is not taken blocks only its own direction. Since a direction waits for its
    response, the other one gets the next turn, and neither can starve.
    """

    bus: In(AXI_LITE)  # type: ignore[valid-type]
    access: Out(ACCESS)  # type: ignore[valid-type]

    def elaborate(self, platform: object) -> Module:
        m = Module()
        bus, access = self.bus, self.access
        busy, partial = Signal(name="busy"), Signal(name="partial")
        writes = bus.awvalid & bus.wvalid & ~bus.bvalid
        reads = bus.arvalid & ~bus.rvalid

        m.d.comb += bus.wready.eq(bus.awready)
        m.d.sync += [bus.awready.eq(0), bus.arready.eq(0)]
        with m.If(bus.bready):
            m.d.sync += bus.bvalid.eq(0)
        with m.If(bus.rready):
            m.d.sync += bus.rvalid.eq(0)

        with m.If(~busy):
            m.d.sync += [
                busy.eq(writes | reads),
                bus.awready.eq(writes),
                bus.arready.eq(reads & ~writes),
                access.write.eq(writes),
                access.word.eq(Mux(writes, bus.awaddr, bus.araddr)[2:]),
                access.data.eq(bus.wdata),
                partial.eq(writes & ~bus.wstrb.all()),
            ]
        with m.Elif(bus.awready | bus.arready):
            m.d.sync += access.valid.eq(~partial)
        with m.Elif(partial | access.ready):
            response = Mux(partial | access.refused, SLVERR, OKAY)
            m.d.sync += [busy.eq(0), access.valid.eq(0)]
            with m.If(access.write):
                m.d.sync += [bus.bvalid.eq(1), bus.bresp.eq(response)]
            with m.Else():
                m.d.sync += [bus.rvalid.eq(1), bus.rresp.eq(response), bus.rdata.eq(access.value)]
        return m
