"""The core behind one stream of bytes in and one out, so that a simulator only has to pump them."""

import enum

from amaranth import Cat, ClockDomain, Module, Mux, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from tlu.hdl import Core, ports
from tlu.hdl.arithmetic import choose
from tlu.settings import CoreSettings
from tlu.sim.packing import slot_size


class Mode(enum.IntEnum):
    """What a request asks for. Each gets one reply."""

    ROW = 0
    READ_WEIGHT = 1
    WRITE_WEIGHT = 2
    READ_COUNTER = 3
    """Reading the last one clears them all."""
    RESET = 4


class Layout:
    """Sizes in bytes. Each value has a slot of its own, so that NumPy arrays pass as they are.

    A request is `x` and `target`, or an address (index and unit, four bytes each) and a weight.
    A reply is the nets and then a byte for each node's class, or one value in the first net's slot.
    """

    ADDRESS = 8

    def __init__(self, settings: CoreSettings) -> None:
        self.input = slot_size(
            ports.input_shape(settings).width + 1 - ports.input_shape(settings).signed
        )
        self.target = slot_size(settings.target_format.width if settings.target_format else 9)
        self.weight = slot_size(settings.weight_format.width)
        self.net = slot_size(max(ports.net_shape(settings).width, 64))
        row = self.input * settings.inputs + self.target * settings.nodes
        self.request = _whole_words(max(row, self.ADDRESS + self.weight))
        self.nets = self.net * settings.units
        self.reply = _whole_words(self.nets + settings.nodes)


def _whole_words(size: int) -> int:
    return size + -size % 8


def _slots(bits: Value, size: int, count: int) -> list[Value]:
    return [bits.word_select(k, 8 * size) for k in range(count)]


class Harness(wiring.Component):
    """`control` is the last four bytes of a `PRESENTATION`. Only rows may meet back-pressure."""

    def __init__(self, settings: CoreSettings) -> None:
        self.core, self.layout = Core(settings), Layout(settings)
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
        m.submodules.core = core = self.core
        settings, layout, row = core.settings, self.layout, core.i.payload

        def asks(*modes: Mode) -> Value:
            return self.request_valid & self.mode.matches(*map(int, modes))

        x = _slots(self.request, layout.input, settings.inputs)
        targets = _slots(
            self.request[8 * layout.input * settings.inputs :], layout.target, settings.nodes
        )
        target_bits = len(Value.cast(row.target)) // settings.nodes
        m.d.comb += [
            row.x.eq(Cat(value[: settings.port_format.width] for value in x)),
            row.target.eq(Cat(value[:target_bits] for value in targets)),
            core.i.valid.eq(asks(Mode.ROW)),
            core.o.ready.eq(self.reply_ready),
        ]
        for name, byte in zip(
            ("learn", "last", "reverse", "shift"), _slots(self.control, 1, 4), strict=True
        ):
            if name in row.shape().members:
                m.d.comb += row[name].eq(byte)

        m.d.comb += [
            core.w.valid.eq(asks(Mode.READ_WEIGHT, Mode.WRITE_WEIGHT)),
            core.w.write.eq(self.mode == Mode.WRITE_WEIGHT.value),
            core.w.index.eq(self.request[:32]),
            core.w.unit.eq(self.request[32:64]),
            core.w.data.eq(self.request[64:]),
            core.clear.eq(asks(Mode.READ_COUNTER) & (self.request[:2] == len(core.counters) - 1)),
            self.domain.rst.eq(asks(Mode.RESET)),
        ]

        at_once = asks(Mode.READ_COUNTER, Mode.RESET)
        counter = choose(self.request, [getattr(core, name) for name in core.counters])
        first, *others = core.o.payload.net
        first = Mux(self.mode == Mode.ROW.value, first, Mux(at_once, counter, core.w.value))
        class_bits = len(core.o.payload.decision) // settings.nodes
        classes = _slots(self.reply[8 * layout.nets :], 1, settings.nodes)
        nets = _slots(self.reply, layout.net, settings.units)
        m.d.comb += [slot.eq(net) for slot, net in zip(nets, [first, *others], strict=True)]
        m.d.comb += [
            *(
                slot.eq(core.o.payload.decision.word_select(k, class_bits))
                for k, slot in enumerate(classes)
            ),
            self.request_ready.eq(at_once | core.w.ready | core.i.ready & asks(Mode.ROW)),
            self.reply_valid.eq(at_once | core.w.ready | core.o.valid),
        ]
        return m
