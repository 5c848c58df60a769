# amaranth: UnusedElaboratable=no
"""From a frozen engine's scores to a result."""

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.lib import data
from amaranth.utils import ceil_log2

from tlu.hdl import fields, rules
from tlu.hdl.chain import Block
from tlu.hdl.counters import count_round
from tlu.hdl.decision import Decision, argmax
from tlu.hdl.frozen.scores import Scores
from tlu.hdl.pipeline import Cut


class FromScores(Block):
    """Reads the classes off signs, or finds the highest lead with an argmax tree."""

    def __init__(self, scores: Scores, result: data.StructLayout) -> None:
        self.latency = ceil_log2(scores.count + 1) if scores.meaning == "leads" else 0
        self.scores = scores
        super().__init__(scores.layout, result)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        p = self.new_pipeline(m, [Cut.ROUND] * self.latency)
        valid = p.carry_flag(self.i.valid, "valid")
        if self.scores.meaning == "signs":
            decision = Cat(~score[-1] for score in self.i.payload)
        else:
            leads = enumerate([Const(0), *self.i.payload])
            decision = argmax(p, [rules.Candidate(lead, Const(k)) for k, lead in leads]).number
        p.finish()
        m.d.comb += [
            self.i.ready.eq(p.advance),
            self.o.valid.eq(valid.now),
            self.o.payload.decision.eq(decision),
        ]
        return m


class FromNets(Block):
    """For scores that are the nets: the learning core's `Decision`, unless there are no classes."""

    def __init__(
        self, scores: Scores, result: data.StructLayout, floor: int, *, one_at_a_time: bool
    ) -> None:
        self.decision = None
        if not scores.spec.regression:
            self.decision = Decision(scores.spec, floor, one_at_a_time=one_at_a_time)
            self.latency, self.clocks_per_row = self.decision.latency, self.decision.clocks_per_row
        self.scores = scores
        super().__init__(scores.layout, result)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        nets: list[Value] = [net.shift_left(self.scores.dropped_zeros) for net in self.i.payload]
        last = self.i
        if self.decision:
            m.submodules.decision = decision = self.decision
            m.d.comb += [decision.i.valid.eq(self.i.valid), self.i.ready.eq(decision.i.ready)]
            m.d.comb += fields.assign(list(decision.i.payload), nets)
            names = [name for name, _ in self.o.payload.shape() if name != "net"]
            m.d.comb += [self.o.payload[name].eq(decision.o.payload[name]) for name in names]
            last, nets = decision.o, list(decision.o.payload.net)
        m.d.comb += [self.o.valid.eq(last.valid), last.ready.eq(self.o.ready)]
        if "net" in self.o.payload.shape().members:
            m.d.comb += fields.assign(list(self.o.payload.net), nets)
        return m


class Gather(Block):
    """Collects scores that come one at a time."""

    latency = 1

    def __init__(self, scores: Scores) -> None:
        self.scores = scores
        super().__init__(scores.shape, scores.layout)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        turn = Signal(range(self.scores.count))
        kept = fields.registers_like(list(self.o.payload), "score")
        m.d.comb += self.i.ready.eq(~self.o.valid | self.o.ready)
        m.d.comb += fields.assign(list(self.o.payload), kept)
        with m.If(self.i.valid & self.i.ready):
            m.d.sync += fields.assign(kept, [*kept[1:], self.i.payload])
            m.d.sync += self.o.valid.eq(count_round(m, turn, self.scores.count))
        with m.Elif(self.o.ready):
            m.d.sync += self.o.valid.eq(0)
        return m


class BestSoFar(Block):
    """Finds the class from leads that come one at a time, with one comparator."""

    latency = 1

    def __init__(self, scores: Scores, result: data.StructLayout) -> None:
        self.scores = scores
        super().__init__(scores.shape, result)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        # Class 0 leads itself by 0, so a row starts from zeros, and no best lead is negative.
        turn = Signal(range(self.scores.count))
        best = Signal(len(self.i.payload) - 1)
        m.d.comb += self.i.ready.eq(~self.o.valid)
        with m.If(self.o.valid):
            with m.If(self.o.ready):
                m.d.sync += [self.o.valid.eq(0), best.eq(0), self.o.payload.decision.eq(0)]
        with m.Elif(self.i.valid):
            m.d.sync += self.o.valid.eq(count_round(m, turn, self.scores.count))
            with m.If((best - self.i.payload)[-1]):  # Yosys makes `<` three times as large
                m.d.sync += [best.eq(self.i.payload), self.o.payload.decision.eq(turn + 1)]
        return m
