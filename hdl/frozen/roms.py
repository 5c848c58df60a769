"""The engines that read their weights from ROM: small ones with one adder, and one for tables."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data
from amaranth.utils import ceil_log2
from boltons.iterutils import chunked

from tlu.build import Tiling
from tlu.hdl import fields
from tlu.hdl.arithmetic import total
from tlu.hdl.counters import count_round
from tlu.hdl.frozen.scores import FrozenEngine, Scores
from tlu.hdl.memories import read_rom
from tlu.hdl.pipeline import Cut, Pipeline
from tlu.wording import counted


class SerialEngine(FrozenEngine):
    """The running sums go round in a ring, past the adder, so that nothing has to select one.

    Each feature takes some `laps`. In a row's last lap the scores come out, one per clock. A
    further clock puts the ring back to `starts`.
    """

    def __init__(
        self, scores: Scores, rows: data.StructLayout, laps: int, starts: list[int]
    ) -> None:
        self.scores, self.laps, self.starts = scores, laps, starts
        features = scores.spec.features.size
        self.steps = features * laps * scores.count
        self.clocks_per_row = self.steps + 1
        self.latency = self.steps - (features - 1) + 1
        self.step = Signal(range(self.steps))
        self.lap = Signal(range(laps))  # within the present feature
        self.score = Signal(range(scores.count))
        super().__init__(rows, scores.shape)

    def added(self, m: Module, p: Pipeline, x: Value, running: Value) -> Value:
        """The `running` sum with this step's share of `x`. Both sums are a clock late."""
        raise NotImplementedError

    def elaborate(self, platform: object) -> Module:
        m = Module()
        p = self.new_pipeline(m, [Cut.WEIGHTS, Cut.ACCUMULATED])
        step, lap, score = self.step, self.lap, self.score
        working = Signal()
        with m.If(working & p.advance):
            ends_row = count_round(m, step, self.steps)
            with m.If(count_round(m, score, self.scores.count)):
                m.d.comb += self.i.ready.eq(count_round(m, lap, self.laps))
        adding = p.carry_flag(working, "adding")
        ending = p.carry_flag(working & ends_row, "ending")
        giving = p.carry_flag(working & (step >= self.steps - self.scores.count), "giving")
        m.d.comb += working.eq(self.i.valid & ~ending.at(1))

        shape = self.scores.shape
        # A running sum may wrap round on its way. The finished score always fits.
        starts = [Const(start, shape).value for start in self.starts]
        ring = [Signal(shape, init=start, name=f"sum_{k}") for k, start in enumerate(starts)]
        latest = self.added(m, p, self.i.payload.x[0], ring[0])
        p.cut(Cut.WEIGHTS)
        with m.If(p.advance & ending.at(2)):
            m.d.sync += [running.eq(running.init) for running in ring]
        with m.Elif(p.advance & adding.now):
            m.d.sync += fields.assign(ring, [*ring[1:], latest])
        p.cut(Cut.ACCUMULATED)
        p.finish()
        m.d.comb += [self.o.valid.eq(giving.now), self.o.payload.eq(ring[-1])]
        return m


class SerialProducts(SerialEngine):
    """Long multiplication: a lap for each bit of the weights, while the feature shifts left."""

    def __init__(self, scores: Scores, rows: data.StructLayout) -> None:
        bits = max(2, scores.weight_shape.width)
        # The sign bit takes `~feature` for `-feature`, which leaves each negative weight 1 short.
        shortfalls = [sum(weight < 0 for weight in weights) for weights in scores.weights]
        starts = [a + b for a, b in zip(scores.constants, shortfalls, strict=True)]
        super().__init__(scores, rows, bits, starts)
        self.summary = f"1 adder, {counted(self.steps, 'ROM bit')}"

    def added(self, m: Module, p: Pipeline, x: Value, running: Value) -> Value:
        shifted = Signal(self.scores.shape, reset_less=True)
        with m.If(p.advance & (self.score == 0)):
            doubled = Mux(self.lap == self.laps - 1, ~(shifted << 1), shifted << 1)
            m.d.sync += shifted.eq(Mux(self.lap == 0, x, doubled))
        by_feature = zip(*self.scores.weights, strict=True)
        bits = [w >> bit & 1 for weights in by_feature for bit in range(self.laps) for w in weights]
        weight_bit = read_rom(m, "weights", 1, bits, self.step, when=p.advance)
        return Mux(weight_bit, running + shifted, running)


class SerialTables(SerialEngine):
    """A lap for each table, which adds the weights at its address."""

    def __init__(self, scores: Scores, rows: data.StructLayout) -> None:
        super().__init__(scores, rows, 1, list(scores.constants))
        self.summary = f"1 adder, {counted(scores.table_bits, 'ROM bit')}"

    def added(self, m: Module, p: Pipeline, x: Value, running: Value) -> Value:
        by_table = zip(*map(self.scores.by_table, self.scores.weights), strict=True)
        words = [weight for tables in by_table for table in tables for weight in table]
        shape, address = self.scores.weight_shape, Cat(x, self.step)
        return running + read_rom(m, "weights", shape, words, address, when=p.advance)


class TableRoms(FrozenEngine):
    """Each lane reads a table per clock. A word of its ROM has a weight for every score."""

    def __init__(self, scores: Scores, rows: data.StructLayout, tiling: Tiling) -> None:
        self.scores, self.lanes, self.clocks_per_row = scores, tiling.width, tiling.chunks
        self._cuts = [Cut.WEIGHTS, *[Cut.SUMS] * ceil_log2(self.lanes), Cut.ACCUMULATED]
        self.latency = len(self._cuts)
        self.summary = f"{counted(self.lanes, 'table')} at a time, {scores.table_bits:,} ROM bits"
        super().__init__(rows, scores.layout)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        p = self.new_pipeline(m, self._cuts)
        chunk = Signal(range(self.clocks_per_row))
        with m.If(self.i.valid & p.advance):
            last = count_round(m, chunk, self.clocks_per_row)
        valid, first = p.carry_flag(self.i.valid, "valid"), p.carry(chunk == 0, "first")
        done = p.carry_flag(self.i.valid & last, "done")

        word = data.ArrayLayout(self.scores.weight_shape, self.scores.count)
        words = [
            read_rom(m, f"lane_{lane}", word, self._words(lane), Cat(address, chunk), p.advance)
            for lane, address in enumerate(self.i.payload.x)
        ]
        p.cut(Cut.WEIGHTS)

        terms: list[list[Value]] = [list(of_score) for of_score in zip(*words, strict=True)]
        while p.has(Cut.SUMS):
            terms = [list(map(total, chunked(each, 2))) for each in terms]
            terms = p.register(terms, f"sum{p.stage}", Cut.SUMS)

        sums = fields.registers_like(list(self.o.payload), "score")
        with m.If(valid.now & p.advance):
            for running, (term,), start in zip(sums, terms, self.scores.constants, strict=True):
                m.d.sync += running.eq(Mux(first.now, Const(start), running) + term)
        p.cut(Cut.ACCUMULATED)
        p.finish()
        m.d.comb += [self.i.ready.eq(p.advance), self.o.valid.eq(done.now)]
        m.d.comb += fields.assign(list(self.o.payload), sums)
        return m

    def _words(self, lane: int) -> list[list[int]]:
        """Every `lanes`-th table, from table `lane`. Past the last table there are zeros."""
        scores = self.scores
        by_score = [
            [weight for table in scores.by_table(weights)[lane :: self.lanes] for weight in table]
            for weights in scores.weights
        ]
        words = [list(word) for word in zip(*by_score, strict=True)]
        address_bits = len(self.i.payload.x[lane])
        depth = self.clocks_per_row << address_bits
        return words + [[0] * scores.count] * (depth - len(words))
