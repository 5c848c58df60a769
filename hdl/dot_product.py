"""A dot product, from multipliers or from adders alone, spread over the stages of a pipeline."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from amaranth import Cat, Const, Value

from tlu.hdl.arithmetic import product, total
from tlu.hdl.pipeline import Pipeline

Item = TypeVar("Item")


def products(values: Sequence[Value], factors: Sequence[Value], *, in_logic: bool) -> list[Value]:
    """Terms that add up to the dot product of signed values, each ready within a short clock."""
    if not in_logic:
        return list(map(product, values, factors))
    terms, unplaced = [], []
    for digit, column in enumerate(itertools.zip_longest(*map(_booth, values, factors))):
        # Two multiples share an adder, whose carry input has room for one of their ones.
        pairs = _in_groups([multiple for multiple in column if multiple], 2)
        terms += [
            total([*(multiple.inexact for multiple in pair), pair[0].one]).shift_left(2 * digit)
            for pair in pairs
        ]
        unplaced.append([Cat(second.one, Const(0, 1)) for pair in pairs for second in pair[1:]])
    ones = [Cat(word) for word in itertools.zip_longest(*unplaced, fillvalue=Const(0, 2))]
    return [*map(total, _in_groups(ones, 4)), *terms]


def add_up(p: Pipeline, sums: list[list[Value]]) -> list[Value]:
    """The sum of each list, with the adders spread evenly between whichever cuts there are."""
    p["product"] = sums
    p.cut("products")
    partial = p["product"]
    labels = [*filter(p.has_cut, ("sums", "subtotals")), "nets"]
    for done, label in enumerate(labels):
        count = len(partial[0])
        size = next(size for size in itertools.count(1) if size ** (len(labels) - done) >= count)
        p[label] = [list(map(total, _in_groups(terms, size))) for terms in partial]
        p.cut(label)
        partial = p[label]
    return [net for (net,) in partial]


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
        size = value & once.as_signed() | value.shift_left(1) & twice.as_signed()
        multiples.append(_Multiple(size ^ negative.as_signed(), negative))
    return multiples


def _in_groups(items: list[Item], size: int) -> list[list[Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]
