# amaranth: UnusedElaboratable=no
"""The learning core: stages, an engine and a decision, joined by streams."""

from typing import ClassVar

from amaranth import Module, Mux, Signal
from amaranth.lib.wiring import In, Out

from tlu.build import ROWS_QUEUED
from tlu.build.parts import power_up_clocks
from tlu.errors import InputError
from tlu.hdl import ports
from tlu.hdl.chain import Chain, SkidBuffer
from tlu.hdl.counters import add_counter
from tlu.hdl.decision import Decision
from tlu.hdl.engines import engine_of
from tlu.hdl.fields import named
from tlu.hdl.scheduler import Scheduler
from tlu.hdl.stages import stages_of
from tlu.settings import CoreSettings


class Core(Chain):
    """Threshold logic units that learn as rows stream through. Row k sees row k - 1's weights.

    ::

        i ─▶ Scheduler ─▶ stages ─▶ engine ─▶ [SkidBuffer] ─▶ Decision ─▶ o

    i
        Rows: `x`, `target` and `learn`. As the settings need them, also `last` (this row ends an
        epoch, and so a batch), `shift` (halve the rate so many times for this row) and `reverse`
        (learn the wrong way). `i.ready` is low in reset and while `w.valid` is high.
    o
        A result per row, in order: the `decision` and each unit's `net`, from the weights before
        that row's update. `timing` gives the latency and the clocks per row. With a frame, only its
        last row has a result, and only that row's controls count. With a floor, a result also has
        a `score`, and says whether it is `unknown`.
    w
        Raise `valid` with `unit` and `index` (and `write` with `data`), and hold them until
        `ready` pulses, when `value` has the weight. That is two clocks after the core is `idle`,
        or five with the weights in RAM. Keep `valid` high from one access to the next, and no row
        can come between them. Past the last weight, reads give 0 and writes do nothing.
    idle
        Every row that went in has come out, and the weights and counters are up to date.
    updates, saturations, clipped, clear
        Rows that taught some unit; weights (and delta-rule errors) that saturated; and, with
        raw inputs, inputs that were clipped. They stop at their highest value. `clear` zeroes them.

    On an iCE40, a core with its weights in RAM first waits for that RAM to wake up. A simulator's
    RAM is ready at once, so a core that is only `simulated` spares the wait.
    """

    paragraphs: ClassVar = {"": "Admitting rows, counting those inside, and guarding the weights."}

    def __init__(self, settings: CoreSettings, *, simulated: bool = False) -> None:
        if settings.frozen:
            raise InputError("settings with frozen=True are for tlu.hdl.frozen.FrozenCore")
        self.settings = settings
        spec, build = settings.spec, settings.build
        self._power_up_clocks = 0 if simulated else power_up_clocks(build, settings.part)
        self.scheduler = Scheduler(spec)
        self.parts = {"scheduler": self.scheduler, **stages_of(spec, build)}
        *_, before_engine = self.parts.values()
        self.engine = engine_of(settings, before_engine.o.p.shape())
        self.parts["engine"] = self.engine
        if not build.weights_in_ram:
            self.parts["skid"] = SkidBuffer(ports.nets_layout(spec))
        self.decision = Decision(spec, settings.start_floor, one_at_a_time=build.weights_in_ram)
        self.parts["decision"] = self.decision

        self._events = {"updates": self.engine.updated, "saturations": self.engine.saturated}
        if spec.scales_inputs:
            self._events["clipped"] = self.parts["scaling"].clipped
        self.counters = tuple(self._events)
        super().__init__(
            ports.row_layout(spec),
            ports.result_layout(spec),
            w=In(ports.weight_port(spec)),
            idle=Out(1),
            clear=In(1),
            **{name: Out(settings.counter_width) for name in self.counters},
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        running = self.join(m, power_up_clocks=self._power_up_clocks)

        entrance = self.scheduler.i
        admitting = named(running & ~self.w.valid, "admitting")
        m.d.comb += [
            entrance.payload.eq(self.i.payload),
            entrance.valid.eq(self.i.valid & admitting),
            self.i.ready.eq(entrance.ready & admitting),
        ]

        for name, event in self._events.items():
            add_counter(m, f"count_{name}", event, getattr(self, name), self.clear)
        self._track_rows(m)
        self._access_weights(m)
        return m

    @property
    def most_rows_inside(self) -> int:
        """A row for each clock of latency, and those that wait in a skid buffer or a queue."""
        return self.timing.latency + (ROWS_QUEUED if self.settings.build.weights_in_ram else 1)

    def _track_rows(self, m: Module) -> None:
        # `i.ready` settles late in a clock, so an arrival is registered before it is counted.
        arrived = Signal()
        rows_inside = Signal(range(self.most_rows_inside + 1))
        m.d.sync += arrived.eq(self.i.valid & self.i.ready)
        remaining = rows_inside + arrived - (self.o.valid & self.o.ready)
        if "frame" in self.parts:
            remaining -= self.parts["frame"].absorbed
        m.d.sync += rows_inside.eq(remaining)
        # The counters are two clocks behind the engine. Tables may still be busy after a reset.
        recently_busy = Signal(2, init=bool(self.settings.tables))
        m.d.sync += recently_busy.eq(recently_busy << 1 | self.engine.busy)
        m.d.comb += self.idle.eq(~arrived & (rows_inside == 0) & ~recently_busy.any())

    def _access_weights(self, m: Module) -> None:
        spec, outer, inner = self.settings.spec, self.w, self.engine.w
        exists = (outer.unit < spec.units) & (outer.index < spec.weights_per_unit)
        exists = named(exists, "weight_exists")
        m.d.comb += [
            inner.valid.eq(outer.valid & self.idle),
            inner.write.eq(outer.write & exists),
            inner.unit.eq(outer.unit),
            inner.index.eq(outer.index),
            inner.data.eq(outer.data),
            outer.ready.eq(inner.ready),
            outer.value.eq(Mux(inner.ready & exists, inner.value, 0)),
        ]
