"""The core on AXI."""

from amaranth import Module, Mux
from amaranth.lib import data, fifo, wiring
from amaranth.lib.wiring import In, Out

from tlu.build import ROWS_QUEUED
from tlu.hdl.axi.beats import Gatherer, Splitter, axi_stream
from tlu.hdl.axi.lite import AXI_LITE, LitePort
from tlu.hdl.bus.peripheral import Peripheral
from tlu.hdl.bus.records import Records
from tlu.settings import CoreSettings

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
        `stream_bits` as it needs. A row's `tlast` comes out with its result.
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
