"""From nets to a class."""

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from tlu.hdl import fields, ports
from tlu.hdl.arithmetic import total
from tlu.hdl.pipeline import Pipeline
from tlu.hdl.rules import firing_cutoff
from tlu.settings import CoreSettings


class Decision(wiring.Component):
    """Thresholds each node, or holds a knockout among the classes, a round per clock."""

    def __init__(self, settings: CoreSettings) -> None:
        self.settings = settings
        super().__init__(
            {
                "i": In(stream.Signature(ports.nets_layout(settings))),
                "o": Out(stream.Signature(ports.result_layout(settings))),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        settings = self.settings
        if settings.folded:
            p = self._one_at_a_time(m)
        else:
            p = Pipeline.between(m, self.i, self.o)
            p["nets"] = list(self.i.payload)
        fires = [net >= firing_cutoff(settings) for net in p["nets"]]
        if settings.classes == 2:
            p["decision"] = Cat(fires)
            p.cut("decision")
        else:
            p["decision"] = _knockout(p, self._votes(p, fires) if settings.pairs else p["nets"])
        m.d.comb += [
            self.o.valid.eq(p["valid"]),
            self.o.payload.decision.eq(p["decision"]),
            *fields.assign(list(self.o.payload.net), p["nets"]),
        ]
        return m

    def _one_at_a_time(self, m: Module) -> Pipeline:
        """A folded core's rows are far apart, so one copy of the nets serves every stage."""
        holding, arrived = Signal(), Signal()
        nets = fields.registers_like(list(self.i.payload), "held_net")
        m.d.comb += self.i.ready.eq(~holding)
        m.d.sync += arrived.eq(self.i.valid & self.i.ready)
        with m.If(~holding):
            m.d.sync += [holding.eq(self.i.valid), *fields.assign(nets, list(self.i.payload))]
        with m.Elif(self.o.valid & self.o.ready):
            m.d.sync += holding.eq(0)
        p = Pipeline(m, advance=~self.o.valid | self.o.ready)
        p["valid"] = arrived
        p.hold(nets=nets)
        return p

    def _votes(self, p: Pipeline, fires: list[Value]) -> list[Value]:
        """A score for each class: its votes, and below them the nets in its favour."""
        p["fires"] = fires
        p.cut("fires")
        votes: list[list[Value]] = [[] for _ in range(self.settings.classes)]
        support: list[list[Value]] = [[] for _ in range(self.settings.classes)]
        units = zip(self.settings.pairs, p["fires"], p["nets"], strict=True)
        for (earlier, later), fired, net in units:
            votes[earlier].append(~fired)
            votes[later].append(fired)
            support[earlier].append(-net)
            support[later].append(net)
        sums = [total(nets) for nets in support]
        width = max(map(len, sums))
        p["score"] = [total(v).shift_left(width) + s for v, s in zip(votes, sums, strict=True)]
        p.cut("scores")
        return list(p["score"])


def _knockout(p: Pipeline, scores: list[Value]) -> Value:
    """The index of the highest score, the first on a tie."""
    entrants = [[score, Const(k)] for k, score in enumerate(scores)]
    while len(entrants) > 1:
        winners = []
        for first, second in zip(entrants[::2], entrants[1::2], strict=False):
            upset = second[0] > first[0]
            winners.append(fields.either(upset, second, first))
        p["entrant"] = winners + entrants[2 * len(winners) :]
        p.cut("round")
        entrants = p["entrant"]
    return entrants[0][1]
