"""Kernels that count how often they fire along a frame, and the stages that take their counts."""

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import data, fifo
from amaranth.lib.wiring import Out
from amaranth.utils import exact_log2

from tlu.hdl import fields
from tlu.hdl.arithmetic import choose, round_off, total
from tlu.hdl.counters import count_round
from tlu.hdl.memories import SimpleRam, read_rom
from tlu.hdl.pipeline import Cut, Pipeline
from tlu.hdl.stages.stage import Layouts, Stage, one_of
from tlu.spec.stages import Frame


class FrameStage(Stage):
    """Stores a sample, a channel per clock, and then takes it through every kernel in turn::

        i ─▶ sample ─▶ history RAM ─▶ taps ─▶ ± ─▶ > threshold ─▶ + ─┬─▶ o
                            ▲                                     ▲  │
                        kernel ROM                                └ count RAM

    A kernel takes a clock if each lag has one of the `copies` of the history, and three with one
    copy. A frame's last sample sends out the counts, one at a time, with its own controls. Each
    other sample ends in a pulse of `absorbed`.
    """

    cuts = (
        *(Cut.CHOICES, Cut.OPERANDS, Cut.QUEUED, Cut.PRODUCTS),
        *(Cut.SUMS, Cut.ACCUMULATED, Cut.CENTRED, Cut.FEATURES),
    )

    def __init__(self, layouts: Layouts, frame: Frame, copies: int) -> None:
        self.frame, self.copies, self.turns = frame, copies, Frame.LAGS // copies
        self.channels, self.sample_shape = layouts.source.length, layouts.source.elem_shape
        self.time = Signal(range(frame.length), name="time_in_frame")
        self.channel = Signal(range(self.channels), name="storing_channel")
        self.storing = Signal(name="storing")
        super().__init__(layouts._replace(result=one_of(layouts.result)), absorbed=Out(1))
        # The latency runs from a frame's last sample to its last count.
        self.latency += self.channels + len(frame.kernels) * self.turns
        self.clocks_per_row, self.rows_per_result = self.latency + 1, frame.length

    def elaborate(self, platform: object) -> Module:
        m = Module()
        frame, time = self.frame, self.time
        p = self.new_pipeline(m, self.cuts)

        # The sample and the time stand still until the pipeline is empty, so no RAM has a hazard.
        arriving = fields.unpack(self.i.payload)
        holding = Signal(name="holding")
        sweeping = Signal(name="sweeping")
        sample = fields.registers_like(arriving, "sample")
        kernel = Signal(range(len(frame.kernels)), name="kernel")
        turn = Signal(range(self.turns))
        m.d.comb += self.i.ready.eq(~holding)
        with m.If(~holding):
            m.d.sync += [holding.eq(self.i.valid), self.storing.eq(self.i.valid)]
            m.d.sync += fields.assign(sample, arriving)
        with m.If(self.storing):
            with m.If(count_round(m, self.channel, self.channels)):
                m.d.sync += [self.storing.eq(0), sweeping.eq(1)]
        with m.If(sweeping & p.advance):
            with m.If(ends_kernel := count_round(m, turn, self.turns)):
                with m.If(ends_sweep := count_round(m, kernel, len(frame.kernels))):
                    m.d.sync += sweeping.eq(0)
        summed = p.carry_flag(sweeping & ends_kernel, "summed")
        finished = p.carry_flag(sweeping & ends_kernel & ends_sweep, "finished")
        kernels, turns = p.carry(kernel, "kernel"), p.carry(turn, "turn")

        wiring = self._look_up(m, p, kernel)
        p.cut(Cut.CHOICES)
        start = p.carry(wiring.start, "start")
        bar = p.carry(wiring.threshold - choose(wiring.channel, sample["x"]), "bar")
        taps = self._read_taps(m, p, wiring, turns.now, choose(self.channel, sample["x"]))

        # The second lag's sample is added, and the others are subtracted.
        if self.copies == 1:
            term = Mux(turns.now == 1, taps[0], -taps[0])
        else:
            term = taps[1] - total(taps[::2])
        term = p.register(term, "term", Cut.SUMS)
        shortfall = Signal(signed(self.sample_shape.width + 4), reset_less=True)
        with m.If(p.advance):
            m.d.sync += shortfall.eq(Mux(turns.now == 0, bar.now, shortfall) - term)

        m.submodules.counts = counts = SimpleRam(len(wiring.start), len(frame.kernels))
        m.d.comb += counts.reads(kernels.now, when=p.advance)
        p.cut(Cut.ACCUMULATED)
        starts_frame = Signal()
        ends_frame = Signal()
        m.d.sync += [starts_frame.eq(time == 0), ends_frame.eq(time == frame.length - 1)]
        count = Mux(starts_frame, start.now, counts.read_data.as_signed()) + (shortfall < 0)
        count = p.register(count, "count", Cut.CENTRED)
        m.d.comb += counts.writes(kernels.now, count, when=summed.now)
        giving = p.carry_flag(summed.now & ends_frame, "giving")
        feature = p.register(round_off(count, frame.dropped_bits), "feature", Cut.FEATURES)
        p.finish()

        with m.If(finished.now & p.advance):
            m.d.comb += self.absorbed.eq(~count_round(m, time, frame.length))
            m.d.sync += holding.eq(0)
        m.d.comb += [self.o.valid.eq(giving.now), self.o.payload.x[0].eq(feature)]
        m.d.comb += fields.assign(fields.unpack(self.o.payload.controls), sample["controls"])
        return m

    def _look_up(self, m: Module, p: Pipeline, kernel: Value) -> data.View:
        """The kernel's constants. Its count starts at minus its centre."""
        frame = self.frame
        layout = data.StructLayout(
            {
                "channel": range(self.channels),
                "lags": data.ArrayLayout(exact_log2(frame.history), Frame.LAGS),
                "used": Frame.LAGS,
                "threshold": signed(max(abs(k.threshold) for k in frame.kernels).bit_length() + 1),
                "start": range(-frame.length, frame.length + 1),
            }
        )
        words = [
            {"channel": channel, "lags": lags, "used": 2 ** len(lags) - 1}
            | {"threshold": threshold, "start": -centre}
            for channel, lags, threshold, centre in frame.kernels
        ]
        return read_rom(m, "kernels", layout, words, kernel, when=p.advance)

    def _read_taps(
        self, m: Module, p: Pipeline, wiring: data.View, turn: Value, stored: Value
    ) -> list[Value]:
        """From each copy of the history, the sample at one lag, or 0 if the frame has none."""
        bits, width = exact_log2(self.frame.history), self.sample_shape.width
        addresses, present = [], []
        for copy in range(self.copies):
            then = self.time - choose(turn, list(wiring.lags)[copy :: self.copies])
            addresses.append(Cat(then[:bits], wiring.channel))
            present.append((then >= 0) & choose(turn, list(wiring.used)[copy :: self.copies]))
        in_frame = p.carry(present, "in_frame")

        samples = []
        for copy, address in enumerate(p.register(addresses, "address", Cut.OPERANDS)):
            m.submodules[f"history_{copy}"] = ram = SimpleRam(width, self.channels << bits)
            m.d.comb += ram.writes(Cat(self.time[:bits], self.channel), stored, when=self.storing)
            m.d.comb += ram.reads(address, when=p.advance & ~self.storing)
            samples.append(ram.read_data.as_signed())
        p.cut(Cut.QUEUED)
        taps = [Mux(inside, x, Const(0)) for inside, x in zip(in_frame.now, samples, strict=True)]
        return p.register(taps, "tap", Cut.PRODUCTS)


class Gathering(Stage):
    """Shifts a row's values into `chunks` chunks. After them come `one` and then zeros."""

    def __init__(self, layouts: Layouts, chunks: int = 1, one: int = 0) -> None:
        row, chunk, _ = layouts
        self.size, self.one, self.per_chunk = row.length, one, chunk.size // one_of(row).size
        self.clocks_per_row = self.places = chunks * self.per_chunk
        super().__init__(layouts._replace(source=one_of(row)))
        self.latency = self.places - self.size + 1  # from a row's last value to its last chunk

    def elaborate(self, platform: object) -> Module:
        m = Module()
        place = Signal(range(self.places))
        lane = Signal(range(self.per_chunk))
        chunk = Signal(self.o.payload.x.shape().size, reset_less=True)
        controls = Signal.like(self.i.payload.controls, reset_less=True)
        padding, arriving = place >= self.size, self.i.payload.x.as_value()
        value = Mux(padding, Mux(place == self.size, self.one, 0), arriving)

        with m.If(~self.o.valid | self.o.ready):
            m.d.comb += self.i.ready.eq(~padding)
            m.d.sync += self.o.valid.eq(0)
            with m.If(self.i.valid | padding):
                count_round(m, place, self.places)
                m.d.sync += self.o.valid.eq(count_round(m, lane, self.per_chunk))
                m.d.sync += chunk.eq(Cat(chunk[len(arriving) :], value))
            with m.If(~padding):
                m.d.sync += controls.eq(self.i.payload.controls)
        m.d.comb += [self.o.payload.x.eq(chunk), self.o.payload.controls.eq(controls)]
        return m


class Waiting(Stage):
    """A queue for a row's values, so that samples need not wait for a slow engine."""

    def __init__(self, row: data.ArrayLayout, controls: data.StructLayout) -> None:
        super().__init__(Layouts(one_of(row), one_of(row), controls))
        self.size, self.latency = row.length, 2

    def elaborate(self, platform: object) -> Module:
        m = Module()
        word = self.i.payload.as_value()
        m.submodules.queue = queue = fifo.SyncFIFOBuffered(width=len(word), depth=self.size + 1)
        m.d.comb += [queue.w_data.eq(word), queue.w_en.eq(self.i.valid)]
        m.d.comb += [self.o.payload.eq(queue.r_data), self.o.valid.eq(queue.r_rdy)]
        m.d.comb += [self.i.ready.eq(queue.w_rdy), queue.r_en.eq(self.o.ready)]
        return m
