"""Products of inputs: all at once, or a chunk at a time on few multipliers."""

from amaranth import Const, Module, Value

from tlu.build import Build
from tlu.hdl.arithmetic import choose, times
from tlu.hdl.pipeline import Carried, Cut, Pipeline
from tlu.hdl.stages.stage import ChunkingStage, Layouts, Stage

Term = tuple[int, ...]
"""The inputs that are multiplied."""


class ProductStage(Stage):
    """A multiplier for each term, and a row per clock. An input of `one` is the value 1."""

    def __init__(self, layouts: Layouts, terms: list[Term], one: int) -> None:
        self.terms, self.one, self.degree = terms, one, len(terms[-1])
        self.cuts = (Cut.PRODUCTS,) * (self.degree - 1)
        super().__init__(layouts)

    def transform(self, m: Module, p: Pipeline, x: list[Value]) -> list[Value]:
        made: dict[Term, Carried[Value]]
        made = {(k,): p.carry(value, f"x{k}") for k, value in enumerate(x)}
        for length in range(2, self.degree + 1):
            for term in (term for term in self.terms if len(term) == length):
                name = "".join(f"x{k}" for k in term)
                made[term] = p.carry(made[term[:-1]].now * made[term[-1:]].now, name)
            p.cut(Cut.PRODUCTS)
        # Shorter products are multiplied by 1, so that all count the same step.
        return [times(made[term].now, self.one ** (self.degree - len(term))) for term in self.terms]


class ProductChunks(ChunkingStage):
    """`degree - 1` multipliers for each lane. A ROM names the operands for each chunk."""

    def __init__(self, layouts: Layouts, build: Build, terms: list[Term], one: int) -> None:
        self.terms, self.one, self.degree = terms, one, len(terms[-1])
        self.cuts = (Cut.OPERANDS,) + (Cut.PRODUCTS,) * (self.degree - 1)
        super().__init__(layouts, build)

    def transform(self, m: Module, p: Pipeline, x: list[Value]) -> list[Value]:
        # With 1 and 0 among the operands, short terms, the bias and the padding are products too.
        operands, one, zero = [*x, Const(self.one), Const(0)], len(x), len(x) + 1
        full_terms = [term + (one,) * (self.degree - len(term)) for term in [*self.terms, ()]]
        lanes = self.by_lane(full_terms, padding=(zero,) * self.degree)

        def factor(place: int, lane: int) -> Value:
            indices = [term[place] for term in lanes[lane]]
            index = self.look_up(m, f"operands_{place}_{lane}", range(len(operands)), indices)
            return choose(index, operands)

        first, *others = (
            p.carry([factor(place, lane) for lane in range(self.width)], f"factor_{place}")
            for place in range(self.degree)
        )
        p.cut(Cut.OPERANDS)
        products = first.now
        for factors in others:
            products = [a * b for a, b in zip(products, factors.now, strict=True)]
            products = p.register(products, "product", Cut.PRODUCTS)
        return products
