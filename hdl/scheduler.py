"""What happens to each row, as far as that does not depend on the weights."""

from amaranth import Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from tlu.hdl import ports
from tlu.settings import CoreSettings


class Scheduler(wiring.Component):
    """Settles a row's control fields, with no latency.

    Going out, `learn` is low for a target past the last class, `last` marks the end of a batch
    where it marked the end of an epoch, and `shift` includes the decay and stops at the floor.
    """

    def __init__(self, settings: CoreSettings) -> None:
        self.settings = settings
        rows = stream.Signature(ports.row_layout(settings))
        super().__init__({"i": In(rows), "o": Out(rows)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        settings, row, out = self.settings, self.i.payload, self.o.payload
        wiring.connect(m, wiring.flipped(self.i), wiring.flipped(self.o))
        passes = self.i.valid & self.i.ready

        if settings.classes.bit_count() > 1:
            m.d.comb += out.learn.eq(row.learn & (row.target < settings.classes))

        if settings.batch > 1:
            in_batch = Signal(range(settings.batch))
            m.d.comb += out.last.eq(row.last | out.learn & (in_batch == settings.batch - 1))
            with m.If(passes):
                m.d.sync += in_batch.eq(Mux(out.last, 0, in_batch + out.learn))

        if floor := settings.max_shift:
            halvings = Signal(range(floor + 1))
            shift = halvings + row.shift
            m.d.comb += out.shift.eq(Mux(shift > floor, floor, shift))
            if settings.decay:
                epochs = Signal(range(settings.decay))
                with m.If(passes & row.last & (halvings != floor)):
                    m.d.sync += epochs.eq(epochs + 1)
                    with m.If(epochs == settings.decay - 1):
                        m.d.sync += [epochs.eq(0), halvings.eq(halvings + 1)]
        return m
