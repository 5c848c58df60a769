"""A dot product, from multipliers or from adders alone, spread over the stages of a pipeline."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from amaranth import Cat, Const, Value
from boltons.iterutils import chunked

from tlu.hdl.arithmetic import product, total
from tlu.hdl.pipeline import Cut, Pipeline


def products(values: Sequence[Value], factors: Sequence[Value], *, in_logic: bool) -> list[Value]:
    """Terms that add up to the dot product, each ready within a short clock. All are signed."""
    if not in_logic:
        return list(map(product, values, factors))
    terms, spare_ones = [], []
    for digit, column in enumerate(itertools.zip_longest(*map(_booth, values, factors))):
        # Two multiples share an adder, whose carry input has room for the first one's `one`.
        pairs = chunked([multiple for multiple in column if multiple is not None], 2)
        terms += [
            total([*(multiple.inexact for multiple in pair), pair[0].one]).shift_left(2 * digit)
            for pair in pairs
        ]
        spare_ones.append([Cat(second.one, Const(0, 1)) for pair in pairs for second in pair[1:]])
    # The ones of different digits never overlap, so one of each makes a word: 0d0c0b0a.
    words = [Cat(word) for word in itertools.zip_longest(*spare_ones, fillvalue=Const(0, 2))]
    return [*map(total, chunked(words, 4)), *terms]


def add_up(p: Pipeline, sums: list[list[Value]], name: str) -> list[Value]:
    """The sum of each list, with the adders spread evenly between whichever cuts there are."""
    sums = p.register(sums, "term", Cut.PRODUCTS)
    cuts = [*filter(p.has, (Cut.SUMS, Cut.SUBTOTALS))]
    for done, cut in enumerate(cuts):
        fewer = [add_some(terms, stages=len(cuts) + 1 - done) for terms in sums]
        sums = p.register(fewer, cut.name.lower(), cut)
    return p.register(list(map(total, sums)), name, Cut.NETS)


def add_some(terms: list[Value], *, stages: int) -> list[Value]:
    """Fewer terms with the same sum: one stage's share, if so many are to bring them to one."""
    fan_in = next(n for n in itertools.count(1) if n**stages >= len(terms))
    return [total(group) for group in chunked(terms, fan_in)]


class _Multiple(NamedTuple):
    """Worth `inexact + one`: a negative multiple is only inverted, and still lacks its one."""

    inexact: Value
    one: Value


def _booth(value: Value, factor: Value) -> list[_Multiple]:
    """`value` times each base-4 digit of `factor`, where the digits run from -2 to 2."""
    bits = Cat(Const(0, 1), factor, factor[-1])
    multiples = []
    for place in range(0, len(factor), 2):
        below, low, negative = bits[place : place + 3]
        once = low ^ below
        twice = (negative ^ low) & ~once
        # Masks, since a simulator would take each multiplexer as a branch that it cannot predict.
        plain = value & once.as_signed() | value.shift_left(1) & twice.as_signed()
        multiples.append(_Multiple(plain ^ negative.as_signed(), negative))
    return multiples
