"""Weighted sums with constant weights, as a network of two-input adders. No hardware is here.

`7a + 7b` is `8(a + b) - (a + b)`: two adders, where a product at a time takes three. Finding such
shared sums is a search, which da4ml does. Without it, each product is made on its own.
"""

import heapq
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np
from boltons.iterutils import chunked

from tlu.hdl.arithmetic import signed_digits
from tlu.machine import Array

SEARCHED_INPUTS, SEARCHED_SUMS = 64, 16
"""The search's time grows with the square of its size, so it gets blocks this large."""
SEARCHED_WEIGHT_BITS = 20
"""da4ml holds weights and its sums of them in a `float32`, so wider ones go to it in slices."""


class Term(NamedTuple):
    """A node's value, times `sign * 2 ** shift`."""

    node: int
    shift: int = 0
    sign: int = 1

    def scaled(self, shift: int, sign: int = 1) -> "Term":
        return Term(self.node, self.shift + shift, self.sign * sign)

    @property
    def factor(self) -> Fraction:
        return self.sign * Fraction(2) ** self.shift


class Node(NamedTuple):
    operands: tuple[Term, ...]
    """The two terms that it adds, or none for an input."""
    weights: dict[int, int]
    """Its value, as a weight for each input that it depends on."""
    level: int
    """The most adders between it and an input."""


class AdderGraph:
    """The first nodes are the inputs. `sums` has a term for each row of weights that is not 0."""

    def __init__(self, weights: Sequence[Sequence[int]], *, shared: bool) -> None:
        self.nodes = [Node((), {k: 1}, level=0) for k in range(len(weights[0]))]
        self.shared = shared
        terms = self._searched(weights) if self.shared else list(map(_plain_terms, weights))
        self.sums = [self._total(each) for each in terms]
        for row, total in zip(weights, self.sums, strict=True):
            assert self._weights_of(total) == {k: w for k, w in enumerate(row) if w}

    @property
    def adders(self) -> int:
        return sum(1 for node in self.nodes if node.operands)

    @property
    def depth(self) -> int:
        return max(node.level for node in self.nodes)

    def _add(self, first: Term | None, second: Term | None) -> Term | None:
        """Their sum. Any shift or minus sign that they have in common stays outside the adder."""
        if first is None or second is None:
            return first or second
        shift, sign = min(first.shift, second.shift), max(first.sign, second.sign)
        operands = first.scaled(-shift, sign), second.scaled(-shift, sign)
        weights: Counter[int] = Counter()
        for operand in operands:
            weights.update({k: int(w) for k, w in self._weights_of(operand).items()})
        level = 1 + max(self.nodes[operand.node].level for operand in operands)
        self.nodes.append(Node(operands, dict(weights), level))
        return Term(len(self.nodes) - 1, shift, sign)

    def _total(self, terms: list[Term]) -> Term | None:
        """Add the two that are ready first, again and again. Like shifts make narrow adders."""
        waiting = sorted((self.nodes[term.node].level, term.shift, term) for term in terms)
        while len(waiting) > 1:
            both = self._add(heapq.heappop(waiting)[-1], heapq.heappop(waiting)[-1])
            assert both
            heapq.heappush(waiting, (self.nodes[both.node].level, both.shift, both))
        return waiting[0][-1] if waiting else None

    def _weights_of(self, term: Term | None) -> dict[int, Fraction]:
        if term is None:
            return {}
        factor = term.factor
        return {k: w * factor for k, w in self.nodes[term.node].weights.items() if w}

    def _searched(self, weights: Sequence[Sequence[int]]) -> list[list[Term]]:
        """For each row of weights, a term from each block of inputs."""
        from da4ml.cmvm import solve

        columns, matrix = _sliced(weights)
        found: list[list[Term]] = [[] for _ in weights]
        for sums in chunked(range(len(weights)), SEARCHED_SUMS):
            for inputs in chunked(range(len(matrix)), SEARCHED_INPUTS):
                terms: list[Term | None] = [columns[k] for k in inputs]
                # An adder's cost is its width, as in an FPGA's carry chain.
                for layer in solve(matrix[np.ix_(inputs, sums)], adder_size=1).solutions:
                    terms = self._copy_layer(layer, terms)
                for k, term in zip(sums, terms, strict=True):
                    found[k] += [term] if term else []
        return found

    def _copy_layer(self, layer: Any, inputs: list[Term | None]) -> list[Term | None]:
        """Add the adders of a `da4ml.types.CombLogic`, and return its outputs."""
        reads, subtracts = -1, 1
        made: list[Term | None] = []
        for op in layer.ops:
            if op.opcode == reads:
                made.append(_scaled(inputs[op.id0], layer.inp_shifts[op.id0]))
            else:
                second = _scaled(made[op.id1], op.data, negated=op.opcode == subtracts)
                made.append(self._add(made[op.id0], second))
        outputs = zip(layer.out_idxs, layer.out_shifts, layer.out_negs, strict=True)
        return [_scaled(made[k], shift, neg) if k >= 0 else None for k, shift, neg in outputs]


def can_share() -> bool:
    return find_spec("da4ml") is not None


def _scaled(term: Term | None, shift: int, negated: bool = False) -> Term | None:
    return term and term.scaled(shift, -1 if negated else 1)


def _sliced(weights: Sequence[Sequence[int]]) -> tuple[list[Term], Array]:
    """Each input's weights in slices. Returns a shifted input and a line of weights per slice."""
    terms, slices = [], []
    for k, of_input in enumerate(np.array(weights, object).T):
        sizes, signs = abs(of_input), np.sign(of_input)
        for shift in range(0, sizes.max().bit_length(), SEARCHED_WEIGHT_BITS):
            terms.append(Term(k, shift))
            slices.append(signs * ((sizes >> shift) % (1 << SEARCHED_WEIGHT_BITS)))
    return terms, np.array(slices, np.float32)


def _plain_terms(weights: Sequence[int]) -> list[Term]:
    """A shifted input for each digit of each weight."""
    return [Term(k, *digit) for k, weight in enumerate(weights) for digit in signed_digits(weight)]
