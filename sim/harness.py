# amaranth: UnusedElaboratable=no
"""The core behind one stream of bytes in and one out, so that a simulator only has to pump them."""

import enum

from amaranth import Cat, ClockDomain, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from tlu.hdl import Core, fields
from tlu.hdl.arithmetic import choose
from tlu.hdl.bus.records import Records
from tlu.machine import PRESENTATION, Counters
from tlu.settings import CoreSettings
from tlu.spec.bits import slot_size

_, *CONTROLS = PRESENTATION.names or ()


class Mode(enum.IntEnum):
    """What a request asks for. Each gets one reply."""

    ROW = 0
    """The request and the reply are the records of a bus."""
    READ_WEIGHT = 1
    """The request is an index and a unit, four bytes each, and the reply is one value."""
    WRITE_WEIGHT = 2
    """The same, and the new weight follows the unit."""
    READ_COUNTER = 3
    """One of `Counters`, by its place. Reading the last one clears them all."""
    RESET = 4


class Harness(wiring.Component):
    """`control` is the last four bytes of a `PRESENTATION`. Only rows may meet back-pressure."""

    def __init__(self, settings: CoreSettings) -> None:
        self.core = Core(settings, simulated=True)
        self.value_size = slot_size(max(settings.weight_format.width, 64))
        """The bytes of a weight or a counter."""
        row, self.result = Records.of(settings.spec, stream_bits=64)
        self.row = row._replace(size=max(row.size, 8 + self.value_size))
        super().__init__(
            {
                "mode": In(3),
                "request": In(self.row.bits),
                "control": In(32),
                "request_valid": In(1),
                "request_ready": Out(1),
                "reply": Out(self.result.bits),
                "reply_valid": Out(1),
                "reply_ready": In(1),
            }
        )
        self.domain = ClockDomain("sync")

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.domains += self.domain
        m.submodules.core = self.core
        self._offer_row(m)
        self._access_state(m)
        self._reply(m)
        return m

    def _asks(self, *modes: Mode) -> Value:
        return self.request_valid & self.mode.matches(*map(int, modes))

    def _reads_counter(self) -> Value:
        """An update can outlast its row's result, and still saturate."""
        return self._asks(Mode.READ_COUNTER) & self.core.idle

    def _offer_row(self, m: Module) -> None:
        row = fields.unpack(self.core.i.payload)
        slots = {member.name: member.slots(self.request) for member in self.row.members}
        slots |= {name: [self.control.word_select(k, 8)] for k, name in enumerate(CONTROLS)}
        x = [slot[: len(value)] for slot, value in zip(slots["x"], row.pop("x"), strict=True)]
        m.d.comb += self.core.i.payload.x.eq(Cat(x))
        m.d.comb += [fields.assign(row[name], slots[name]) for name in row]
        m.d.comb += self.core.i.valid.eq(self._asks(Mode.ROW))

    def _access_state(self, m: Module) -> None:
        w, last_counter = self.core.w, self.request[:2] == len(Counters._fields) - 1
        m.d.comb += [
            w.valid.eq(self._asks(Mode.READ_WEIGHT, Mode.WRITE_WEIGHT)),
            w.write.eq(self.mode == Mode.WRITE_WEIGHT.value),
            w.index.eq(self.request[:32]),
            w.unit.eq(self.request[32:64]),
            w.data.eq(self.request[64:]),
            self.core.clear.eq(self._reads_counter() & last_counter),
            self.domain.rst.eq(self._asks(Mode.RESET)),
        ]

    def _reply(self, m: Module) -> None:
        core, result = self.core, fields.unpack(self.core.o.payload)
        record = Signal.like(self.reply)
        for member in self.result.members:
            m.d.comb += fields.assign(member.slots(record), result[member.name])
        at_once = self._reads_counter() | self._asks(Mode.RESET)
        counter = choose(self.request, [getattr(core, name, 0) for name in Counters._fields])
        value = Signal(8 * self.value_size)
        m.d.comb += value.eq(Mux(at_once, counter, core.w.value))
        first = Mux(self.mode == Mode.ROW.value, record[: len(value)], value)
        m.d.comb += self.reply.eq(Cat(first, record[len(value) :]))
        m.d.comb += [
            core.o.ready.eq(self.reply_ready),
            self.request_ready.eq(at_once | core.w.ready | core.i.ready & self._asks(Mode.ROW)),
            self.reply_valid.eq(at_once | core.w.ready | core.o.valid),
        ]
