"""Stages for a row that comes a value at a time, as a frame's counts do."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, fifo
from amaranth.lib.memory import Memory

from tlu.hdl.counters import count_round
from tlu.hdl.engines.ram import SimpleRam
from tlu.hdl.pipeline import Cut
from tlu.hdl.stages.stage import Stage
from tlu.spec.stages import Tables


class Gathering(Stage):
    """Shifts a row's values into `chunks` chunks. After them come `one` and then zeros."""

    def __init__(
        self,
        row: data.ArrayLayout,
        chunk: data.ArrayLayout,
        controls: data.StructLayout,
        chunks: int = 1,
        one: int = 0,
    ) -> None:
        value = data.ArrayLayout(row.elem_shape, 1)
        self.size, self.one, self.per_chunk = row.length, one, chunk.size // value.size
        self.clocks_per_row = self.places = chunks * self.per_chunk
        super().__init__(value, chunk, controls)

    @property
    def latency(self) -> int:  # type: ignore[override]
        """From a row's last value to its last chunk."""
        return self.places - self.size + 1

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

    latency = 2

    def __init__(self, row: data.ArrayLayout, controls: data.StructLayout) -> None:
        self.size, value = row.length, data.ArrayLayout(row.elem_shape, 1)
        super().__init__(value, value, controls)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        word = self.i.payload.as_value()
        m.submodules.queue = queue = fifo.SyncFIFOBuffered(width=len(word), depth=self.size + 1)
        m.d.comb += [queue.w_data.eq(word), queue.w_en.eq(self.i.valid)]
        m.d.comb += [self.o.payload.eq(queue.r_data), self.o.valid.eq(queue.r_rdy)]
        m.d.comb += [self.i.ready.eq(queue.w_rdy), queue.r_en.eq(self.o.ready)]
        return m


class ComparingInTurn(Stage):
    """The tables' threshold units on one comparator: a row goes into RAM, and its bits come out."""

    cuts = (Cut.CHOICES, Cut.OPERANDS, Cut.SUMS, Cut.FEATURES)

    def __init__(self, row: data.ArrayLayout, controls: data.StructLayout, tables: Tables) -> None:
        self.row, self.units = row, tables.wiring
        self.clocks_per_row = row.length + self.latency
        super().__init__(data.ArrayLayout(row.elem_shape, 1), data.ArrayLayout(1, 1), controls)

    @property
    def latency(self) -> int:  # type: ignore[override]
        """From a row's last value to its last bit."""
        return len(self.units) + len(self.cuts)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        p = self.new_pipeline(m, self.cuts)
        size, width = self.row.length, len(self.i.payload.x[0])
        place = Signal(range(size))
        unit = Signal(range(len(self.units)))
        full = Signal()
        sweeping = Signal()
        controls = Signal.like(self.i.payload.controls, reset_less=True)
        m.d.comb += self.i.ready.eq(~full)
        with m.If(self.i.valid & ~full):
            m.d.sync += controls.eq(self.i.payload.controls)
            with m.If(count_round(m, place, size)):
                m.d.sync += [full.eq(1), sweeping.eq(1)]
        with m.If(sweeping & p.advance):
            m.d.sync += sweeping.eq(~(ends_sweep := count_round(m, unit, len(self.units))))
        valid, last = p.carry_flag(sweeping, "valid"), p.carry_flag(sweeping & ends_sweep, "last")

        ranges = {"first": range(size), "sign": range(-1, 2), "second": range(size)}
        reach = max(abs(each.threshold) for each in self.units)
        layout = data.StructLayout(ranges | {"threshold": range(-reach, reach + 1)})
        words = [each._asdict() for each in self.units]
        m.submodules.units = rom = Memory(shape=layout, depth=len(words), init=words)
        port = rom.read_port()
        m.d.comb += [port.addr.eq(unit), port.en.eq(p.advance)]
        p.cut(Cut.CHOICES)

        operands = []
        for name in ("first", "second"):
            m.submodules[name] = ram = SimpleRam(width, size)
            m.d.comb += [ram.write.eq(~full), ram.write_address.eq(place)]
            m.d.comb += [ram.write_data.eq(self.i.payload.x[0]), ram.read.eq(p.advance & full)]
            m.d.comb += ram.read_address.eq(port.data[name])
            operands.append(ram.read_data.as_signed())
        threshold = p.carry(port.data.threshold, "threshold")
        sign, (first, second) = p.register(port.data.sign, "sign", Cut.OPERANDS), operands
        value = Mux(sign < 0, first - second, first + Mux(sign, second, 0))
        value = p.register(value, "sum", Cut.SUMS)
        fires = p.register(value > threshold.now, "fires", Cut.FEATURES)
        p.finish()

        with m.If(last.now & p.advance):
            m.d.sync += full.eq(0)
        m.d.comb += [self.o.valid.eq(valid.now), self.o.payload.x.eq(fires)]
        m.d.comb += self.o.payload.controls.eq(controls)
        return m
