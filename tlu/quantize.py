"""Real values to raw integers, on the host: scaled, rounded to nearest even, then saturated."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

import numpy as np

from tlu.errors import InputError
from tlu.jit import for_size
from tlu.machine import Array, integer_type
from tlu.settings import RawInput
from tlu.spec.formats import Code, Format, to_significant_bits


@dataclass(frozen=True)
class Scaling:
    """A scaled feature is `(value - mean) / deviation`."""

    means: tuple[float, ...]
    deviations: tuple[float, ...]

    def __post_init__(self) -> None:
        finite = all(map(math.isfinite, self.means + self.deviations))
        if not (finite and len(self.means) == len(self.deviations) and min(self.deviations) > 0):
            raise InputError(
                "a feature cannot be scaled: it holds NaN, infinity, or values too huge or tiny"
            )

    @classmethod
    def fit(cls, x: Array) -> Self:
        """To mean 0 and deviation 1. A constant feature becomes 0."""
        x = np.ascontiguousarray(x, float)
        sums, squares = np.zeros((2, x.shape[1]))
        for_size(_moments, x.size)(x, sums, squares)
        shifts = sums / len(x)
        with np.errstate(over="ignore", invalid="ignore"):  # what is not finite is refused below
            deviations = np.sqrt(np.maximum(squares / len(x) - shifts**2, 0))
        # Zero stays, and is refused, where the squares were too small for a float.
        deviations[(deviations == 0) & (shifts == 0)] = 1
        return cls(tuple((x[0] + shifts).tolist()), tuple(deviations.tolist()))

    def on_chip(self, code: Code) -> RawInput:
        """The nearest scaling that the core can do itself."""
        gains = (to_significant_bits(1 / Fraction(deviation), 8) for deviation in self.deviations)
        return RawInput(code, tuple(map(round, self.means)), tuple(gains))


def quantize(x: Array, held: Format, scaling: Scaling | None = None) -> tuple[Array, int]:
    """The raw values, and how many of them were clipped. `x` holds floats or fractions."""
    dtype = integer_type(held.width)
    if scaling or x.dtype != object:
        columns = x.shape[1]
        means = np.array(scaling.means) if scaling else np.zeros(columns)
        deviations = np.array(scaling.deviations) if scaling else np.ones(columns)
        x = np.ascontiguousarray(x, float)
        if held.width <= 53 and (held.base == 2 or held.places == 0):
            raw = np.empty(x.shape, dtype)
            ends = float(held.lowest), float(held.highest)
            return raw, for_size(_narrow, x.size)(
                x, means, deviations / float(held.one), *ends, raw
            )
        x = as_written((x - means) / deviations)

    exact = np.frompyfunc(round, 1, 1)(x * held.one)
    raw = np.clip(exact, held.lowest, held.highest)
    return raw.astype(dtype), int((raw != exact).sum())


def as_written(x: Array) -> Array:
    """Floats as the shortest decimals that stand for them, so that 0.1 is one tenth."""
    if x.dtype == object:
        return x
    distinct, places = np.unique(x, return_inverse=True)
    fractions = np.array([Fraction(repr(value)) for value in distinct.tolist()], object)
    return fractions[places].reshape(x.shape)


def _moments(x: Array, sums: Array, squares: Array) -> None:
    # Distances from the first row keep their digits when a feature is far from zero.
    for row in range(x.shape[0]):
        for k in range(x.shape[1]):
            distance = x[row, k] - x[0, k]
            sums[k] += distance
            squares[k] += distance * distance


def _narrow(x: Array, means: Array, steps: Array, low: float, high: float, raw: Array) -> int:
    clipped = 0
    for row in range(x.shape[0]):
        for k in range(x.shape[1]):
            value = np.rint((x[row, k] - means[k]) / steps[k])
            kept = min(max(value, low), high)
            raw[row, k] = kept
            clipped += kept != value
    return int(clipped)
