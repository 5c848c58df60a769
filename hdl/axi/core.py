"""The core with its buses."""

from dataclasses import replace

from amaranth import ClockDomain, Module, Value
from amaranth.lib import fifo, wiring
from amaranth.lib.wiring import In, Out

from tlu.hdl import fields
from tlu.hdl.axi import records
from tlu.hdl.axi.decoder import Decoder
from tlu.hdl.axi.lite import AXI_LITE, LitePort
from tlu.hdl.core import Core
from tlu.settings import CoreSettings


def axi_stream(record: records.Record) -> wiring.Signature:
    return wiring.Signature(
        {"tvalid": Out(1), "tready": In(1), "tdata": Out(8 * record.size), "tlast": Out(1)}
    )


class AxiCore(wiring.Component):
    """A `Core` for a system on chip, with the same latency and the same clocks per row.

    s_axis, m_axis
        A row or a result per beat, as `records` lays them out. A row's `tlast` comes out with
        its result, and changes nothing else.
    s_axil
        The registers that `registers` lists. An access is answered in bounded time whatever the
        streams do: weights are reached only while no row is inside, and refused otherwise.

    No output depends on an input of the same clock, but that `s_axis.tready` is low in reset.
    """

    def __init__(self, settings: CoreSettings) -> None:
        settings = replace(settings, counter_width=min(settings.counter_width, 32))
        self.core, self.decoder = Core(settings), Decoder(settings)
        self.row, self.result = records.row(settings), records.result(settings)
        super().__init__(
            {
                "s_axis": In(axi_stream(self.row)),
                "m_axis": Out(axi_stream(self.result)),
                "s_axil": In(AXI_LITE),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.core = core = self.core
        m.submodules.decoder = decoder = self.decoder
        m.submodules.lite = lite = LitePort()
        wiring.connect(m, wiring.flipped(self.s_axil), lite.bus)
        wiring.connect(m, lite.access, decoder.access)
        wiring.connect(m, decoder.w, core.w)
        m.d.comb += [decoder.held.eq(decoder.hold & core.idle), core.clear.eq(decoder.clear)]
        m.d.comb += [getattr(decoder, name).eq(getattr(core, name)) for name in core.counters]
        self._join_handshakes(m)
        self._join_payloads(m)
        return m

    def _join_handshakes(self, m: Module) -> None:
        core, rows, results = self.core, self.s_axis, self.m_axis
        m.submodules.lasts = lasts = fifo.SyncFIFO(width=1, depth=core.most_rows_inside)
        admitting = lasts.w_rdy & ~self.decoder.hold
        m.d.comb += [
            core.i.valid.eq(rows.tvalid & admitting),
            rows.tready.eq(core.i.ready & admitting),
            lasts.w_en.eq(rows.tvalid & rows.tready),
            lasts.w_data.eq(rows.tlast),
            results.tvalid.eq(core.o.valid),
            core.o.ready.eq(results.tready),
            lasts.r_en.eq(results.tvalid & results.tready),
            results.tlast.eq(lasts.r_data),
        ]

    def _join_payloads(self, m: Module) -> None:
        settings = self.core.settings
        row, result = fields.unpack(self.core.i.payload), fields.unpack(self.core.o.payload)
        slots = {member.name: member.slots(self.s_axis.tdata) for member in self.row.members}
        if settings.nodes == 1 and not settings.spec.regression:
            # Cut to the core's port, an index far past the last class could pass for a real one.
            overflows = slots["target"][0][len(row["target"]) :].any()
            slots["learn"] = [slots["learn"][0][0] & ~overflows]
        for name, values in slots.items():
            m.d.comb += fields.assign(row[name], values)
        if settings.max_shift:
            m.d.comb += row["shift"].eq(self.decoder.shift)
        for member in self.result.members:
            m.d.comb += fields.assign(member.slots(self.m_axis.tdata), result[member.name])


class FlatAxiCore(wiring.Component):
    """An `AxiCore` under the names that vendors' tools recognize: `aclk`, `s_axis_tdata`, ..."""

    def __init__(self, settings: CoreSettings) -> None:
        self.axi = AxiCore(settings)
        members = {"aclk": In(1), "aresetn": In(1)}
        self._ports: dict[str, Value] = {}
        for path, member, port in self.axi.signature.flatten(self.axi):
            members["_".join(path)], self._ports["_".join(path)] = member, port
        super().__init__(members)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.domains.sync = sync = ClockDomain()
        m.submodules.axi = self.axi
        m.d.comb += [sync.clk.eq(self.aclk), sync.rst.eq(~self.aresetn)]
        for name, inner in self._ports.items():
            outer = getattr(self, name)
            flows_in = self.signature.members[name].flow == In
            m.d.comb += inner.eq(outer) if flows_in else outer.eq(inner)
        return m
