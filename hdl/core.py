"""The learning core: its parts, joined by streams."""

from itertools import pairwise

from amaranth import Module, Mux, ResetSignal, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from tlu.hdl import ports, timing
from tlu.hdl.counters import Counter
from tlu.hdl.decision import Decision
from tlu.hdl.features import Expander, Scaler
from tlu.hdl.folded import FoldedEngine
from tlu.hdl.parallel import ParallelEngine
from tlu.hdl.pipeline import Pipeline
from tlu.hdl.scheduler import Scheduler
from tlu.hdl.skid import SkidBuffer
from tlu.settings import CoreSettings


class Core(wiring.Component):
    """Threshold logic units that learn as rows stream through. Row k sees row k - 1's weights.

    ::

        i ─▶ Scheduler ─▶ [Scaler] ─▶ [Expander] ─▶ engine ─▶ [SkidBuffer] ─▶ Decision ─▶ o

    i
        Rows: `x`, `target` and `learn`. As the settings need them, also `last` (this row ends an
        epoch, and so a batch), `shift` (halve the rate so many times for this row) and `reverse`
        (learn the wrong way). `i.ready` is low in reset and while `w.valid` is high.
    o
        A result per row, in order: the `decision` and each unit's `net`, from the weights before
        that row's update. `tlu.hdl.timing` gives the latency and the clocks per row.
    w
        Raise `valid` with `unit` and `index` (and `write` with `data`), and hold them until
        `ready` pulses, when `value` has the weight. That is two clocks after the core is `idle`.
        Keep `valid` high from one access to the next, and no row can come between them. Past
        the last weight, reads give 0 and writes do nothing.
    idle
        Every row that went in has come out, and the counters are up to date.
    updates, saturations, clipped, clear
        Rows that taught some unit; weights (and delta-rule errors) that saturated; and, with
        raw inputs, inputs that were clipped. They stop at their highest value. `clear` zeroes them.
    """

    def __init__(self, settings: CoreSettings) -> None:
        self.settings = settings
        self.engine = FoldedEngine(settings) if settings.folded else ParallelEngine(settings)
        self.counters = ("updates", "saturations", "clipped")[: 3 if settings.raw_input else 2]
        super().__init__(
            {
                "i": In(stream.Signature(ports.row_layout(settings))),
                "o": Out(stream.Signature(ports.result_layout(settings))),
                "w": In(ports.weight_port(settings)),
                "idle": Out(1),
                "clear": In(1),
                **{name: Out(settings.counter_width) for name in self.counters},
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        settings, engine = self.settings, self.engine
        events = {"updates": engine.updated, "saturations": engine.saturated}
        parts = {"scheduler": Scheduler(settings)}
        if settings.raw_input:
            parts["scaler"] = Scaler(settings)
            events["clipped"] = parts["scaler"].clipped
        if settings.degree > 1:
            parts["expander"] = Expander(settings)
        parts["engine"] = engine
        if not settings.folded:
            parts["skid"] = SkidBuffer(engine.o.payload.shape())
        parts["decision"] = Decision(settings)

        for name, part in parts.items():
            m.submodules[name] = part
        for upstream, downstream in pairwise(parts.values()):
            wiring.connect(m, upstream.o, downstream.i)
        wiring.connect(m, parts["decision"].o, wiring.flipped(self.o))

        entrance = parts["scheduler"].i
        admitting = ~self.w.valid & ~ResetSignal(allow_reset_less=True)
        m.d.comb += [
            entrance.payload.eq(self.i.payload),
            entrance.valid.eq(self.i.valid & admitting),
            self.i.ready.eq(entrance.ready & admitting),
        ]

        for name, event in events.items():
            counter = Counter(width=settings.counter_width, events_width=len(event))
            m.submodules[f"count_{name}"] = counter
            m.d.comb += [
                counter.events.eq(event),
                counter.clear.eq(self.clear),
                getattr(self, name).eq(counter.count),
            ]
        self._track_rows(m)
        self._access_weights(m)
        return m

    def _track_rows(self, m: Module) -> None:
        # `i.ready` settles late in a clock, so an arrival is registered before it is counted.
        arrived = Signal()
        # A row for each clock of latency, one in the skid buffer, and one that lingers below.
        inside = Signal(range(timing.latency(self.settings) + 2 + 1))
        m.d.sync += arrived.eq(self.i.valid & self.i.ready)
        # A batch saturates a clock after its last row, so that row lingers until it is counted.
        p = Pipeline(m)
        p["valid_leaving"] = self.o.valid & self.o.ready
        left = p.at("valid_leaving", int(self.settings.batch > 1))
        m.d.sync += inside.eq(inside + arrived - left)
        m.d.comb += self.idle.eq(~arrived & (inside == 0))

    def _access_weights(self, m: Module) -> None:
        outer, inner = self.w, self.engine.w
        exists = (outer.unit < self.settings.units) & (outer.index < self.settings.weights_per_unit)
        starts = outer.valid & self.idle & inner.ready
        started = Signal()
        m.d.comb += [
            inner.valid.eq(starts & ~started & ~outer.ready),
            inner.write.eq(outer.write & exists),
            inner.unit.eq(outer.unit),
            inner.index.eq(outer.index),
            inner.data.eq(outer.data),
            outer.value.eq(Mux(outer.ready & exists, inner.value, 0)),
        ]
        m.d.sync += [started.eq(inner.valid), outer.ready.eq(started)]
