"""What a frozen core adds up. If its nets are not shown, fewer and narrower sums give the class."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Literal

from amaranth import Shape, signed
from amaranth.lib import data
from boltons.iterutils import chunked

from tlu.hdl import rules
from tlu.hdl.chain import Block
from tlu.settings import RawWeights
from tlu.spec import Spec
from tlu.spec.formats import Code, Format


@dataclass(frozen=True)
class Scores:
    """Score `k` is `constants[k]`, plus `weights[k]` applied to the features as a unit's are."""

    spec: Spec
    weights: RawWeights
    constants: tuple[int, ...]
    dropped_zeros: int
    """A score counts steps of `2 ** dropped_zeros` in a net."""
    meaning: Literal["nets", "signs", "leads"] = "nets"
    """Signs are each net minus the least net that fires. Leads are each net minus class 0's."""

    @property
    def count(self) -> int:
        return len(self.weights)

    @cached_property
    def shape(self) -> Shape:
        """Wide enough for any score under these weights, and no wider."""
        ends = []
        for weights, constant in zip(self.weights, self.constants, strict=True):
            ends += [constant + end for end in self._ends(weights)]
        return signed_holding(ends)

    @property
    def layout(self) -> data.ArrayLayout:
        return data.ArrayLayout(self.shape, self.count)

    @cached_property
    def weight_shape(self) -> Shape:
        return signed_holding([end(weights) for weights in self.weights for end in (min, max)])

    @property
    def table_bits(self) -> int:
        """The bits that all the tables take in ROM."""
        return self.count * self.spec.weights_per_unit * self.weight_shape.width

    def by_table(self, weights: Sequence[int]) -> list[list[int]]:
        assert self.spec.tables
        return chunked(weights, self.spec.tables.places)

    def _ends(self, weights: Sequence[int]) -> tuple[int, int]:
        if self.spec.tables:
            tables = self.by_table(weights)
            return sum(map(min, tables)), sum(map(max, tables))
        return weighted_ends(weights, self.spec.features.format)


class FrozenEngine(Block):
    """Turns rows of features into scores. With chunks, its latency counts from a row's last one."""

    summary: str
    """What it is made of, in a few words."""


def scores_of(spec: Spec, weights: RawWeights, *, show_nets: bool) -> Scores:
    nets = _nets(spec, weights)
    # One-vs-one settles its ties by sums of nets, and a floor applies to the nets themselves.
    if show_nets or spec.outputs.pairs or spec.outputs.rejects:
        return nets
    if spec.outputs.binary:
        cutoff = math.ceil(Fraction(rules.firing_cutoff(spec), 1 << nets.dropped_zeros))
        return replace(nets, meaning="signs", constants=tuple(c - cutoff for c in nets.constants))
    # Taking class 0's net from every net leaves the same one highest, and spares a unit.
    first, *others = nets.weights
    return replace(
        nets,
        meaning="leads",
        weights=tuple(tuple(w - f for w, f in zip(unit, first, strict=True)) for unit in others),
        constants=tuple(constant - nets.constants[0] for constant in nets.constants[1:]),
    )


def _nets(spec: Spec, weights: RawWeights) -> Scores:
    """The nets, without the low bits that are always zero."""
    biases = [0] * spec.units
    if not spec.tables:
        biases = [unit[-1] * spec.feature_one for unit in weights]
        weights = tuple(unit[:-1] for unit in weights)
    common = math.gcd(*biases, *(math.gcd(*unit) for unit in weights)) or 1
    zeros = (common & -common).bit_length() - 1
    return Scores(
        spec,
        weights=tuple(tuple(weight >> zeros for weight in unit) for unit in weights),
        constants=tuple(bias >> zeros for bias in biases),
        dropped_zeros=zeros,
    )


def weighted_ends(weights: Sequence[int], inputs: Format | Code) -> tuple[int, int]:
    """The least and the greatest weighted sum of any such inputs."""
    lowest, highest = inputs.lowest, inputs.highest
    positive = sum(weight for weight in weights if weight > 0)
    negative = sum(weight for weight in weights if weight < 0)
    return positive * lowest + negative * highest, positive * highest + negative * lowest


def signed_holding(values: Sequence[int]) -> Shape:
    return signed(max(max(value, ~value).bit_length() for value in values) + 1)
