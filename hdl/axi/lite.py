"""An AXI4-Lite subordinate, which turns five channels into one access at a time."""

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from tlu.hdl.bus.decoder import ACCESS
from tlu.hdl.bus.registers import ADDRESS_BITS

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
