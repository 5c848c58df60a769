"""Real values to raw integers, on the host: scaled, rounded to nearest even, then saturated."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple, Self

import numpy as np

from tlu.errors import InputError
from tlu.jit import for_size
from tlu.machine import Array, integer_type
from tlu.settings import RawInput
from tlu.spec.formats import Code, Format, to_significant_bits


class Fence(NamedTuple):
    """Outside these bounds, a cell of this column is taken for a placeholder such as 9999."""

    column: int
    low: float
    high: float


@dataclass(frozen=True)
class Scaling:
    """A scaled feature is `(value - mean) / deviation`, or 0 if the value is outside a fence."""

    means: tuple[float, ...]
    deviations: tuple[float, ...]
    fences: tuple[Fence, ...] = ()

    def __post_init__(self) -> None:
        finite = all(map(math.isfinite, self.means + self.deviations))
        if not (finite and len(self.means) == len(self.deviations) and min(self.deviations) > 0):
            raise InputError(
                "a feature cannot be scaled: it holds NaN, infinity, or values too huge or tiny"
            )
        if not all(0 <= fence.column < len(self.means) for fence in self.fences):
            raise InputError("a fence of the scaling names no feature")

    @classmethod
    def of(cls, means: Array, deviations: Array) -> Self:
        return cls(tuple(means.tolist()), tuple(deviations.tolist()))

    @classmethod
    def of_chip(cls, raw: RawInput) -> Self:
        return cls(tuple(map(float, raw.offsets)), tuple(float(1 / gain) for gain in raw.gains))

    def on_chip(self, code: Code) -> RawInput:
        """The nearest scaling that the core can do itself. It has no fences."""
        gains = (to_significant_bits(1 / Fraction(deviation), 8) for deviation in self.deviations)
        return RawInput(code, tuple(map(round, self.means)), tuple(gains))

    def without_placeholders(self, x: Array) -> tuple[Array, int]:
        """`x` with the mean in place of each cell outside a fence, and how many those were."""
        x, count = x.copy() if self.fences else x, 0
        for column, low, high in self.fences:
            outside = (x[:, column] < low) | (x[:, column] > high)
            x[outside, column] = self.means[column]
            count += int(outside.sum())
        return x, count


def quantize(x: Array, held: Format, scaling: Scaling | None = None) -> tuple[Array, int]:
    """The raw values, and how many of them were clipped. `x` holds floats or fractions."""
    if x.dtype == object and not scaling:
        return _round_fractions(x, held)
    scaling = scaling or Scaling.of(np.zeros(x.shape[1]), np.ones(x.shape[1]))
    x, replaced = scaling.without_placeholders(np.ascontiguousarray(x, float))
    means, deviations = np.array(scaling.means), np.array(scaling.deviations)

    floats_are_exact = held.width <= 53 and (held.base == 2 or held.places == 0)
    if floats_are_exact:
        raw = np.empty(x.shape, integer_type(held.width))
        steps, ends = deviations / float(held.one), (float(held.lowest), float(held.highest))
        clipped = for_size(_round_floats, x.size)(x, means, steps, *ends, raw)
    else:
        raw, clipped = _round_fractions(as_written((x - means) / deviations), held)
    return raw, clipped + replaced


def as_written(x: Array) -> Array:
    """Floats as the shortest decimals that stand for them, so that 0.1 is one tenth."""
    if x.dtype == object:
        return x
    distinct, places = np.unique(x, return_inverse=True)
    fractions = np.array([Fraction(repr(value)) for value in distinct.tolist()], object)
    return fractions[places].reshape(x.shape)


def _round_fractions(x: Array, held: Format) -> tuple[Array, int]:
    exact = np.frompyfunc(round, 1, 1)(x * held.one)
    raw = np.clip(exact, held.lowest, held.highest)
    return raw.astype(integer_type(held.width)), int((raw != exact).sum())


def _round_floats(x: Array, means: Array, steps: Array, low: float, high: float, raw: Array) -> int:
    """A loop, where whole-array arithmetic would make several copies of a large table."""
    clipped = 0
    for row in range(x.shape[0]):
        for k in range(x.shape[1]):
            value = np.rint((x[row, k] - means[k]) / steps[k])
            kept = min(max(value, low), high)
            raw[row, k] = kept
            clipped += kept != value
    return int(clipped)
