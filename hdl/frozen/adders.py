"""The fast engine: an adder graph, with registers after every adder."""

import math
import warnings
from functools import lru_cache
from typing import NamedTuple

from amaranth import Const, Module, Value
from amaranth.lib import data

from tlu.hdl import fields
from tlu.hdl.frozen.adder_graph import AdderGraph, Term, can_share
from tlu.hdl.frozen.scores import FrozenEngine, Scores, signed_holding, weighted_ends
from tlu.hdl.pipeline import Carried, Cut, Pipeline
from tlu.wording import counted

WITHOUT_DA4ML = (
    "each product is made by its own shifts and additions. Sharing adders takes fewer LUTs, "
    "and needs da4ml: pip install 'amaranth-tlu[adders]'"
)

# A core is also made to ask for its timing, and the search for a large graph takes seconds.
_graph_of = lru_cache(maxsize=1)(AdderGraph)


class AdderEngine(FrozenEngine):
    """Takes a row per clock.

    A subtractor costs twice an adder where a carry chain cannot invert its input. So `a - b` is
    made as `a + ~b`, with `b` inverted by the LUTs that make it. That is too small by 1, and the
    constant at the end makes up for all such errors.
    """

    def __init__(self, scores: Scores, rows: data.StructLayout) -> None:
        self.scores, self.graph = scores, _graph_of(scores.weights, shared=can_share())
        self.latency = self.graph.depth + 1
        sharing = "shared by da4ml" if self.graph.shared else "none shared"
        self.summary = f"{counted(self.graph.adders, 'adder')} ({sharing})"
        super().__init__(rows, scores.layout)

    def elaborate(self, platform: object) -> Module:
        if not can_share():
            warnings.warn(WITHOUT_DA4ML, stacklevel=1)
        m = Module()
        p = self.new_pipeline(m, [Cut.SUMS] * self.latency)
        valid = p.carry_flag(self.i.valid, "valid")
        built = [_Built.of(p, x, f"x{k}") for k, x in enumerate(self.i.payload.x)]

        for node in self.graph.nodes[len(built) :]:
            stage = node.level - 1
            (a, a_error), (b, b_error) = (built[t.node].term(t, stage) for t in node.operands)
            error = a_error + b_error
            ends = weighted_ends(list(node.weights.values()), self.scores.spec.features.format)
            width = signed_holding([end + error for end in ends]).width
            exact = (a + b)[:width].as_signed()
            built.append(_Built.of(p, exact, f"sum{len(built)}", stage, error))
        for _ in range(self.graph.depth):
            p.cut(Cut.SUMS)

        scores = []
        for term, constant in zip(self.graph.sums, self.scores.constants, strict=True):
            value, error = built[term.node].term(term, p.stage) if term else (Const(0), 0)
            scores.append(value + (constant - error))
        scores = p.register(scores, "score", Cut.SUMS)
        p.finish()
        m.d.comb += [self.i.ready.eq(p.advance), self.o.valid.eq(valid.now)]
        m.d.comb += fields.assign(list(self.o.payload), scores)
        return m


class _Built(NamedTuple):
    """A node in hardware, which exceeds its true value by `error`. Only what is read is kept."""

    plain: Carried[Value]
    inverted: Carried[Value]
    error: int

    @classmethod
    def of(cls, p: Pipeline, value: Value, name: str, stage: int = 0, error: int = 0) -> "_Built":
        return cls(p.carry(value, name, stage), p.carry(~value, f"not_{name}", stage), error)

    def term(self, term: Term, stage: int) -> tuple[Value, int]:
        """The term's value in `stage`, and its error."""
        value, error = self.plain, self.error
        if term.sign < 0:
            value, error = self.inverted, ~self.error
        return value.at(stage).shift_left(term.shift), math.floor(error * abs(term.factor))
