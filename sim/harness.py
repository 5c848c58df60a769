"""The core behind one stream of bytes in and one out, so that a simulator only has to pump them."""

import enum

from amaranth import Cat, ClockDomain, Module, Mux, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from tlu.hdl import Core, ports
from tlu.hdl.arithmetic import choose
from tlu.machine import PRESENTATION, Counters
from tlu.settings import CoreSettings
from tlu.spec.bits import slot_size

_, *_CONTROLS = PRESENTATION.names or ()


class Mode(enum.IntEnum):
    """What a request asks for. Each gets one reply."""

    ROW = 0
    READ_WEIGHT = 1
    WRITE_WEIGHT = 2
    READ_COUNTER = 3
    """One of `Counters`, by its place. Reading the last one clears them all."""
    RESET = 4


class Layout:
    """Sizes in bytes. Each value has a slot of its own, so that NumPy arrays pass as they are.

    A request is `x` and `target`, or an address (index and unit, four bytes each) and a weight.
    A reply is the nets and then a byte for each node's class, or one value in the first net's slot.
    """

    ADDRESS = 8

    def __init__(self, settings: CoreSettings) -> None:
        x = ports.shape_of(settings.spec.inputs.format)
        self.input = slot_size(x.width if x.signed else x.width + 1)
        self.target = slot_size(settings.target_format.width if settings.target_format else 9)
        self.weight = slot_size(settings.weight_format.width)
        self.net = slot_size(max(ports.net_shape(settings.spec).width, 64))
        row = self.input * settings.inputs + self.target * settings.nodes
        self.request = _whole_words(max(row, self.ADDRESS + self.weight))
        self.nets = self.net * settings.spec.units
        self.reply = _whole_words(self.nets + settings.nodes)


def _whole_words(size: int) -> int:
    return size + -size % 8


def _slots(bits: Value, size: int, count: int) -> list[Value]:
    return [bits.word_select(k, 8 * size) for k in range(count)]


class Harness(wiring.Component):
    """`control` is the last four bytes of a `PRESENTATION`. Only rows may meet back-pressure."""

    def __init__(self, settings: CoreSettings) -> None:
        self.core, self.layout = Core(settings, simulated=True), Layout(settings)
        super().__init__(
            {
                "mode": In(3),
                "request": In(8 * self.layout.request),
                "control": In(32),
                "request_valid": In(1),
                "request_ready": Out(1),
                "reply": Out(8 * self.layout.reply),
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
        settings, layout, row = self.core.settings, self.layout, self.core.i.payload
        x = _slots(self.request, layout.input, settings.inputs)
        after_x = self.request[8 * layout.input * settings.inputs :]
        targets = _slots(after_x, layout.target, settings.nodes)
        target_bits = len(Value.cast(row.target)) // settings.nodes
        m.d.comb += [
            row.x.eq(Cat(value[: settings.spec.inputs.format.width] for value in x)),
            row.target.eq(Cat(value[:target_bits] for value in targets)),
            self.core.i.valid.eq(self._asks(Mode.ROW)),
        ]
        for name, byte in zip(_CONTROLS, _slots(self.control, 1, len(_CONTROLS)), strict=True):
            if name in row.shape().members:
                m.d.comb += row[name].eq(byte)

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
        core, layout = self.core, self.layout
        settings, result = core.settings, core.o.payload
        at_once = self._reads_counter() | self._asks(Mode.RESET)
        counter = choose(self.request, [getattr(core, name, 0) for name in Counters._fields])
        first, *others = result.net
        first = Mux(self.mode == Mode.ROW.value, first, Mux(at_once, counter, core.w.value))
        nets = _slots(self.reply, layout.net, settings.spec.units)
        m.d.comb += [slot.eq(net) for slot, net in zip(nets, [first, *others], strict=True)]
        class_bits = len(result.decision) // settings.nodes
        for node, slot in enumerate(_slots(self.reply[8 * layout.nets :], 1, settings.nodes)):
            m.d.comb += slot.eq(result.decision.word_select(node, class_bits))
        m.d.comb += [
            core.o.ready.eq(self.reply_ready),
            self.request_ready.eq(at_once | core.w.ready | core.i.ready & self._asks(Mode.ROW)),
            self.reply_valid.eq(at_once | core.w.ready | core.o.valid),
        ]
