"""The small engines: one adder, which the scores take turns on."""

from typing import NamedTuple

from amaranth import Cat, Const, Module, Mux, Shape, Signal, Value
from amaranth.lib import data
from amaranth.lib.memory import Memory

from tlu.hdl import fields
from tlu.hdl.counters import count_round
from tlu.hdl.frozen.scores import FrozenEngine, Scores
from tlu.hdl.pipeline import Cut, Pipeline
from tlu.wording import counted


class Position(NamedTuple):
    """Where the engine is in a row."""

    step: Signal
    lap: Signal
    """within the present feature"""
    score: Signal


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
        super().__init__(rows, scores.shape)

    def added(self, m: Module, p: Pipeline, at: Position, x: Value, running: Value) -> Value:
        """The `running` sum with this step's share of `x`. Both sums are a clock late."""
        raise NotImplementedError

    def read(self, m: Module, p: Pipeline, shape: Shape, words: list[int], address: Value) -> Value:
        """A word of a ROM, a clock late."""
        m.submodules.weights = rom = Memory(shape=shape, depth=len(words), init=words)
        port = rom.read_port()
        m.d.comb += [port.addr.eq(address), port.en.eq(p.advance)]
        return port.data

    def elaborate(self, platform: object) -> Module:
        m = Module()
        p = self.new_pipeline(m, [Cut.WEIGHTS, Cut.ACCUMULATED])
        step = Signal(range(self.steps))
        lap = Signal(range(self.laps))
        score = Signal(range(self.scores.count))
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
        latest = self.added(m, p, Position(step, lap, score), self.i.payload.x[0], ring[0])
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

    def added(self, m: Module, p: Pipeline, at: Position, x: Value, running: Value) -> Value:
        shifted = Signal(self.scores.shape, reset_less=True)
        with m.If(p.advance & (at.score == 0)):
            doubled = Mux(at.lap == self.laps - 1, ~(shifted << 1), shifted << 1)
            m.d.sync += shifted.eq(Mux(at.lap == 0, x, doubled))
        by_feature = zip(*self.scores.weights, strict=True)
        bits = [w >> bit & 1 for weights in by_feature for bit in range(self.laps) for w in weights]
        return Mux(self.read(m, p, Shape(1), bits, at.step), running + shifted, running)


class SerialTables(SerialEngine):
    """A lap for each table, which adds the weights at its address."""

    def __init__(self, scores: Scores, rows: data.StructLayout) -> None:
        super().__init__(scores, rows, 1, list(scores.constants))
        self.summary = f"1 adder, {counted(scores.table_bits, 'ROM bit')}"

    def added(self, m: Module, p: Pipeline, at: Position, x: Value, running: Value) -> Value:
        by_table = zip(*map(self.scores.by_table, self.scores.weights), strict=True)
        words = [weight for tables in by_table for table in tables for weight in table]
        return running + self.read(m, p, self.scores.weight_shape, words, Cat(x, at.step))
