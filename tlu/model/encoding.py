"""The one way from a raw row to a core's input: fill its gaps, scale it, and round it.

Training, `tlu predict` and the estimators all take this way. The C headers and the Verilog's
comment are written from the same `Gaps` and `Scaling`.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple, Self

import numpy as np

from tlu import jit
from tlu.errors import InputError
from tlu.machine import Array, integer_type
from tlu.settings import RawInput
from tlu.spec.formats import Code, Format, to_significant_bits
from tlu.wording import counted, quoted


class Placeholder(NamedTuple):
    """In one input, the values from `low` to `high` are no readings, and `fill` stands in."""

    input: int
    low: float
    high: float
    fill: float


def numbers_among(words: Sequence[str]) -> list[float]:
    """Of the words that mean a missing value, those that an array or a C program could meet."""
    numbers = []
    for word in words:
        with suppress(ValueError):
            numbers.append(float(word))
    return list(filter(math.isfinite, numbers))


@dataclass(frozen=True)
class Gaps:
    """What counts as a missing value, and what takes its place, in the user's own units."""

    fills: tuple[float, ...]
    """For each input, the value that stands in for a NaN."""
    placeholders: tuple[Placeholder, ...] = ()

    def __post_init__(self) -> None:
        known = all(0 <= each.input < len(self.fills) for each in self.placeholders)
        if not (known and all(map(math.isfinite, self.fills))):
            raise InputError("each input needs a finite fill, and each placeholder an input")

    def filled(self, x: Array) -> Array:
        """`x` with no gaps. It is copied only if it has some."""
        gaps = list(self._find(x))
        x = x.copy() if gaps else x
        for column, rows, fill in gaps:
            x[rows, column] = fill
        return x

    def notes(self, x: Array, names: Sequence[str]) -> list[str]:
        return [
            f"filled {counted(rows.sum(), 'missing value')} in {quoted(names[column])} "
            f"with {fill:.15g}"
            for column, rows, fill in self._find(x)
        ]

    def _find(self, x: Array) -> Iterator[tuple[int, Array, float]]:
        """Each column with gaps, the rows that have them, and their fill."""
        if x.dtype.kind == "f" and np.isnan(x.min(initial=0)):
            for column in np.flatnonzero(np.isnan(x).any(axis=0)).tolist():
                yield column, np.isnan(x[:, column]), self.fills[column]
        for column, low, high, fill in self.placeholders:
            if (rows := (low <= x[:, column]) & (x[:, column] <= high)).any():
                yield column, rows, fill


@dataclass(frozen=True)
class Scaling:
    """A scaled input is `(value - mean) / deviation`."""

    means: tuple[float, ...]
    deviations: tuple[float, ...]

    def __post_init__(self) -> None:
        finite = all(map(math.isfinite, self.means + self.deviations))
        if not (finite and len(self.means) == len(self.deviations) and min(self.deviations) > 0):
            raise InputError("a feature cannot be scaled: its values are too huge or too tiny")

    @classmethod
    def of(cls, means: Array, deviations: Array) -> Self:
        return cls(tuple(means.tolist()), tuple(deviations.tolist()))

    @classmethod
    def of_chip(cls, raw: RawInput) -> Self:
        return cls(tuple(map(float, raw.offsets)), tuple(float(1 / gain) for gain in raw.gains))

    def on_chip(self, code: Code) -> RawInput:
        """The nearest scaling that the core can do itself."""
        gains = (to_significant_bits(1 / Fraction(deviation), 8) for deviation in self.deviations)
        return RawInput(code, tuple(map(round, self.means)), tuple(gains))


def quantize(x: Array, into: Format, scaling: Scaling | None = None) -> tuple[Array, int]:
    """Scale, round to nearest even, and clip. Returns the integers, and how many were clipped.

    `x` holds floats or fractions.
    """
    if x.dtype == object and not scaling:
        return _round_fractions(x, into)
    scaling = scaling or Scaling.of(np.zeros(x.shape[1]), np.ones(x.shape[1]))
    x = np.ascontiguousarray(x, float)
    means, deviations = np.array(scaling.means), np.array(scaling.deviations)

    floats_are_exact = into.width <= 53 and (into.base == 2 or into.places == 0)
    if not floats_are_exact:
        return _round_fractions(as_written((x - means) / deviations), into)
    steps, ends = deviations / float(into.one), (float(into.lowest), float(into.highest))
    if not jit.pays(4 * x.size):
        with np.errstate(over="ignore"):
            values = np.rint((x - means) / steps)
        kept = np.clip(values, *ends)
        return kept.astype(integer_type(into.width)), int((kept != values).sum())
    raw = np.empty(x.shape, integer_type(into.width))
    return raw, jit.compiled(_round_floats)(x, means, steps, *ends, raw)


def as_written(x: Array) -> Array:
    """Floats as the shortest decimals that stand for them, so that 0.1 is one tenth."""
    if x.dtype == object:
        return x
    distinct, places = np.unique(x, return_inverse=True)
    fractions = np.array([Fraction(repr(value)) for value in distinct.tolist()], object)
    return fractions[places].reshape(x.shape)


def _round_fractions(x: Array, into: Format) -> tuple[Array, int]:
    exact = np.frompyfunc(round, 1, 1)(x * into.one)
    raw = np.clip(exact, into.lowest, into.highest)
    return raw.astype(integer_type(into.width)), int((raw != exact).sum())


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
