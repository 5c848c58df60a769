"""The core on classic Wishbone."""

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from tlu.hdl.bus.decoder import ACCESS
from tlu.hdl.bus.peripheral import Peripheral
from tlu.hdl.bus.records import Records
from tlu.hdl.bus.registers import ADDRESS_BITS
from tlu.settings import CoreSettings

WISHBONE = wiring.Signature(
    {
        **{"cyc": Out(1), "stb": Out(1), "we": Out(1), "adr": Out(ADDRESS_BITS - 2)},
        **{"sel": Out(4), "dat_w": Out(32), "dat_r": In(32), "ack": In(1), "err": In(1)},
    }
)
"""`adr` counts words."""


class WishbonePort(wiring.Component):
    """Ends each access with `ack`, or with `err` if it is refused or writes part of a word.

    A master may give an access up. It is then still carried out, but gets no answer.
    """

    bus: In(WISHBONE)  # type: ignore[valid-type]
    access: Out(ACCESS)  # type: ignore[valid-type]

    def elaborate(self, platform: object) -> Module:
        m = Module()
        bus, access = self.bus, self.access
        asks = bus.cyc & bus.stb
        wanted = Signal()  # by a master that has asked ever since the access began
        answering, refused = Signal(name="answering"), Signal(name="refused")
        m.d.comb += [
            bus.ack.eq(asks & answering & ~refused),
            bus.err.eq(asks & answering & refused),
        ]

        with m.If(answering):
            m.d.sync += answering.eq(0)
        with m.Elif(access.valid):
            m.d.sync += wanted.eq(wanted & asks)
            with m.If(access.ready):
                m.d.sync += [access.valid.eq(0), answering.eq(wanted & asks)]
                m.d.sync += [refused.eq(access.refused), bus.dat_r.eq(access.value)]
        with m.Else():
            partial = bus.we & ~bus.sel.all()
            m.d.sync += [
                access.write.eq(bus.we),
                access.word.eq(bus.adr),
                access.data.eq(bus.dat_w),
            ]
            m.d.sync += [access.valid.eq(asks & ~partial), wanted.eq(1)]
            m.d.sync += [answering.eq(asks & partial), refused.eq(1)]
        return m


class WishboneCore(wiring.Component):
    """A `Core` behind the registers of `register_table`, through which its rows go too."""

    wb: In(WISHBONE)  # type: ignore[valid-type]
    irq: Out(1)  # type: ignore[valid-type]

    def __init__(self, settings: CoreSettings) -> None:
        self.peripheral = Peripheral(settings, Records.of(settings.spec))
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.peripheral = peripheral = self.peripheral
        m.submodules.port = port = WishbonePort()
        wiring.connect(m, wiring.flipped(self.wb), port.bus)
        wiring.connect(m, port.access, peripheral.access)
        wiring.connect(m, peripheral.mailed, peripheral.i)
        wiring.connect(m, peripheral.o, peripheral.replies)
        m.d.comb += self.irq.eq(peripheral.irq)
        return m
