"""From nets to a class."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.utils import ceil_log2

from tlu import limits
from tlu.hdl import fields, ports, rules
from tlu.hdl.arithmetic import total
from tlu.hdl.chain import Block
from tlu.hdl.pipeline import Cut, Pipeline
from tlu.spec import Spec


class Decision(Block):
    """Compares each net with the threshold or, for many classes, finds the highest net.

    That takes an argmax tree, a level per clock. Where rows are far apart it can take them
    `one_at_a_time`, with a single copy of the nets.
    """

    def __init__(self, spec: Spec, floor: int, *, one_at_a_time: bool = False) -> None:
        self.spec, self.one_at_a_time = spec, one_at_a_time
        self.floor: Value = Const(floor, limits.FLOOR_BITS)
        """A bus puts its register here."""
        self._cuts = [Cut.OUTPUTS]
        if not spec.outputs.binary:
            voting = [Cut.OUTPUTS, Cut.SCORES] if spec.outputs.pairs else []
            self._cuts = voting + [Cut.ROUND] * ceil_log2(spec.outputs.classes)
        if spec.outputs.rejects:
            rivals = [] if spec.rule.is_hebb else [Cut.RIVAL] + [Cut.ROUND] * ceil_log2(spec.units)
            self._cuts += [*rivals, Cut.SCORES, Cut.VERDICT]
        self.latency = len(self._cuts) + one_at_a_time
        self.clocks_per_row = self.latency + 1 if one_at_a_time else 1
        super().__init__(ports.nets_layout(spec), ports.result_layout(spec))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        p = self.new_pipeline(m, self._cuts)
        if self.one_at_a_time:
            arrived, nets = self._hold(m)
        else:
            arrived, nets = self.i.valid, list(self.i.payload)
            m.d.comb += self.i.ready.eq(p.advance)
        valid, carried = p.carry_flag(arrived, "valid"), p.carry(nets, "net")

        def nets_now() -> list[Value]:
            return nets if self.one_at_a_time else carried.now

        outputs, standings, highest_net = self.spec.outputs, nets, Const(0)
        if p.has(Cut.OUTPUTS):
            fires = [net >= rules.firing_cutoff(self.spec) for net in nets]
            fires = p.register(fires, "output", Cut.OUTPUTS)
            decision = Cat(fires)
        if outputs.pairs:
            standings = p.register(self._standings(fires, nets_now()), "standing", Cut.SCORES)
        if not outputs.binary:
            best = argmax(p, [rules.Candidate(each, Const(k)) for k, each in enumerate(standings)])
            decision, highest_net = best.number, Const(0) if outputs.pairs else best.score
        if outputs.rejects:
            chosen = p.carry(decision, "decision")
            score = self._score(p, nets_now(), decision, highest_net)
            verdict = p.register([score, score < self.floor], "verdict", Cut.VERDICT)
            m.d.comb += fields.assign([self.o.payload.score, self.o.payload.unknown], verdict)
            decision = chosen.now
        p.finish()
        m.d.comb += [
            self.o.valid.eq(valid.now),
            self.o.payload.decision.eq(decision),
            *fields.assign(list(self.o.payload.net), nets_now()),
        ]
        return m

    def _hold(self, m: Module) -> tuple[Value, list[Value]]:
        """Keep a row's nets until its result is taken. Returns an arrival pulse, and the nets."""
        holding = Signal()
        arrived = Signal()
        nets = fields.registers_like(list(self.i.payload), "held_net")
        m.d.comb += self.i.ready.eq(~holding)
        m.d.sync += arrived.eq(self.i.valid & self.i.ready)
        with m.If(~holding):
            m.d.sync += [holding.eq(self.i.valid), *fields.assign(nets, list(self.i.payload))]
        with m.Elif(self.o.valid & self.o.ready):
            m.d.sync += holding.eq(0)
        return arrived, nets

    def _score(self, p: Pipeline, nets: list[Value], decision: Value, highest_net: Value) -> Value:
        """How sure the decision is: the highest net, less the strongest case against it."""
        lead = highest_net
        if not self.spec.rule.is_hebb:
            highest = p.carry(highest_net, "highest_net")
            against = [self._against(decision, unit, net) for unit, net in enumerate(nets)]
            rival = argmax(p, p.register(against, "against", Cut.RIVAL))
            lead = highest.now - rival.score
        return p.register(Mux(lead < 0, 0, lead), "score", Cut.SCORES)

    def _against(self, decision: Value, unit: int, net: Value) -> rules.Candidate:
        """One unit's case against the decision. A unit that agrees with it gives a negative one."""
        spec, unnumbered = self.spec, Const(0)
        if spec.outputs.binary:
            excess = net - round(spec.outputs.threshold * spec.net_one)
            return rules.Candidate(Mux(excess < 0, excess, -excess), unnumbered)
        if spec.outputs.pairs:
            earlier, later = spec.outputs.pairs[unit]
            toward_other = Mux(decision == later, -net, net)
            return rules.as_rival(spec, toward_other, unnumbered, decision.matches(earlier, later))
        return rules.as_rival(spec, net, unnumbered, decision != unit)

    def _standings(self, fires: list[Value], nets: list[Value]) -> list[Value]:
        """For one-vs-one, each class's votes, and below them its nets' support."""
        outputs = self.spec.outputs
        votes: list[list[Value]] = [[] for _ in range(outputs.classes)]
        support: list[list[Value]] = [[] for _ in range(outputs.classes)]
        for (earlier, later), fired, net in zip(outputs.pairs, fires, nets, strict=True):
            votes[earlier].append(~fired)
            votes[later].append(fired)
            support[earlier].append(-net)
            support[later].append(net)
        sums = [total(nets) for nets in support]
        width = max(map(len, sums))
        return [total(v).shift_left(width) + s for v, s in zip(votes, sums, strict=True)]


def argmax(p: Pipeline, candidates: list[rules.Candidate]) -> rules.Candidate:
    """The candidate with the highest score, the first on a tie, from a tree of comparisons."""
    while len(candidates) > 1:
        candidates = p.register(rules.argmax_level(candidates), "candidate", Cut.ROUND)
    return candidates[0]
