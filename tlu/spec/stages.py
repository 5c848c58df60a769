"""The stages between a row as it arrives and the features that the weights apply to.

Each says how many values it gives, and in what format. `hdl/stages/` and
`golden_model/stages.py` each do the work on their own.
"""

import itertools
import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, NamedTuple

from tlu import limits
from tlu.errors import InputError, OptionError
from tlu.spec.formats import Code, Format, is_dyadic


class Vector(NamedTuple):
    """So many values, all in one format."""

    size: int
    format: Format | Code


@dataclass(frozen=True)
class RawScaling:
    """Input `k` becomes `(code - offsets[k]) * gains[k]`, rounded and clipped to `format`."""

    offsets: tuple[int, ...]
    gains: tuple[Fraction, ...]
    format: Format

    def output(self, source: Vector) -> Vector:
        if {len(self.offsets), len(self.gains)} != {source.size}:
            raise OptionError("raw_input", f"needs {source.size} offsets and gains")
        if not all(gain > 0 and is_dyadic(gain) for gain in self.gains):
            raise InputError("a raw input's gain must be a positive integer over a power of two")
        return Vector(source.size, self.format)


@dataclass(frozen=True)
class Window:
    """The last `length` rows side by side, the newest first. After a reset the others are zero."""

    length: int

    def output(self, source: Vector) -> Vector:
        return Vector(source.size * self.length, source.format)


class Kernel(NamedTuple):
    """A fixed threshold unit that looks along one channel of a frame. It fires at sample `t` if

        x[t] - x[t - lags[0]] + x[t - lags[1]] - x[t - lags[2]] > threshold

    It may have fewer lags, or none. Samples from before the frame's start count as zero.
    """

    channel: int
    lags: tuple[int, ...]
    threshold: int
    """in steps of the input format"""
    centre: int
    """the count that is the value 0"""


@dataclass(frozen=True)
class Frame:
    """Each `length` rows, counted from a reset, give one row: how often each kernel fired.

    A feature is `(count - centre) / 2**scale`, rounded to four places. None can be clipped.
    """

    length: int
    kernels: tuple[Kernel, ...]
    scale: int

    LAGS = 3
    """The most that a kernel has."""

    @property
    def dropped_bits(self) -> int:
        return max(0, self.scale - 4)

    @property
    def format(self) -> Format:
        centres, step = [kernel.centre for kernel in self.kernels], 1 << self.dropped_bits
        highest = round(Fraction(self.length - min(centres), step))
        lowest = round(Fraction(-max(centres), step))
        places = self.scale - self.dropped_bits
        # The format also holds the bias's input of 1.
        width = max(highest, -lowest - 1, 1 << places).bit_length() + 1
        return Format(width, places)

    @property
    def history(self) -> int:
        """How many of the latest samples are kept: a power of two past the longest lag."""
        return 1 << max(lag for kernel in self.kernels for lag in (1, *kernel.lags)).bit_length()

    def output(self, source: Vector) -> Vector:
        limits.require_between("a frame's scale", self.scale, 0, self.length.bit_length())
        for number, (channel, lags, threshold, centre) in enumerate(self.kernels):
            if not (
                0 <= channel < source.size
                and len(lags) <= self.LAGS
                and all(0 <= lag < self.length for lag in lags)
                and abs(threshold) <= 2 << source.format.width
                and 0 <= centre <= self.length
            ):
                raise InputError(f"kernel {number} does not fit the frame's length and inputs")
        return Vector(len(self.kernels), self.format)


@dataclass(frozen=True)
class Products:
    """The inputs and their products of up to `degree`, all in the step of the longest product."""

    degree: int

    def terms(self, inputs: int) -> list[tuple[int, ...]]:
        """For each value that comes out, the inputs that it is the product of."""
        return [
            term
            for length in range(1, self.degree + 1)
            for term in itertools.combinations_with_replacement(range(inputs), length)
        ]

    def output(self, source: Vector) -> Vector:
        inputs = source.format
        assert isinstance(inputs, Format)
        largest = max(-inputs.lowest, inputs.one) ** self.degree
        if largest.bit_length() >= limits.FORMAT_BITS:
            problem = f"makes products past {limits.FORMAT_BITS} bits"
            raise OptionError("degree", problem, self.degree)
        products = Format(largest.bit_length() + 1, inputs.places * self.degree, inputs.base)
        return Vector(math.comb(source.size + self.degree, self.degree) - 1, products)


class Comparison(NamedTuple):
    """A fixed threshold unit. It gives 1 if `x[first] + sign * x[second] > threshold`.

    The threshold is in steps of the input format. With a `sign` of 0 it looks at one input.
    """

    first: int
    sign: Literal[-1, 0, 1]
    second: int
    threshold: int


@dataclass(frozen=True)
class Tables:
    """An n-tuple network, also called CMAC: fixed threshold units address tables of weights.

    Each `bits` of the units, the first lowest, form one table's address.
    """

    bits: int
    wiring: tuple[Comparison, ...]

    @property
    def count(self) -> int:
        return len(self.wiring) // self.bits

    @property
    def places(self) -> int:
        """The weights that one table holds for one unit."""
        return 1 << self.bits

    def output(self, source: Vector) -> Vector:
        if len(self.wiring) % self.bits:
            raise InputError(f"the wiring needs {self.bits} threshold units for each table")
        reach = 2 << source.format.width
        for number, (first, sign, second, threshold) in enumerate(self.wiring):
            for index in (first, second):
                if not 0 <= index < source.size:
                    raise InputError(
                        f"threshold unit {number} of the wiring names input {index}, "
                        f"and the inputs are 0 to {source.size - 1}"
                    )
            if sign not in (-1, 0, 1) or abs(threshold) > reach:
                raise InputError(
                    f"threshold unit {number} of the wiring needs a sign of -1, 0 or 1, "
                    f"and a threshold within ±{reach}"
                )
        return Vector(self.count, Code(self.bits, signed=False))


Stage = RawScaling | Window | Frame | Products | Tables
