"""Fixed-point formats: how the integers in the hardware stand for real numbers."""

import re
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Literal, Self

from tlu import limits
from tlu.errors import InputError


@dataclass(frozen=True)
class Format:
    """A two's-complement integer of `width` bits, counting steps of `base ** -places`."""

    width: int
    places: int
    base: Literal[2, 10] = 2

    def __post_init__(self) -> None:
        limits.require_between("a format's width", self.width, 2, limits.FORMAT_BITS)
        limits.require_between("a format's places", self.places, 0, limits.FORMAT_BITS)

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read `Qm.n`: `m` bits before the point, counting the sign, and `n` after it."""
        match = re.fullmatch(r"[Qq](\d{1,9})\.(\d{1,9})", text.strip())
        if not match or int(match[1]) < 1:
            raise InputError(
                f"{text!r} is not a format like Q4.4 (the first number counts the sign)"
            )
        return cls(int(match[1]) + int(match[2]), int(match[2]))

    @classmethod
    def holding(cls, magnitude: Fraction, places: int, base: Literal[2, 10] = 2) -> Self:
        """The narrowest format with this step that holds ±`magnitude`."""
        bits = (int(magnitude * base**places) + 1).bit_length() + 1
        return cls(max(bits, places + 1) if base == 2 else bits, places, base)

    @cached_property
    def step(self) -> Fraction:
        return Fraction(1, self.one)

    @property
    def one(self) -> int:
        """The real value 1 in steps, whether or not the format can hold it."""
        return int(self.base**self.places)

    @property
    def lowest(self) -> int:
        return -(1 << self.width - 1)

    @property
    def highest(self) -> int:
        return (1 << self.width - 1) - 1

    @property
    def span(self) -> str:
        return f"{self.lowest / self.one:.10g} to {self.highest / self.one:.10g}"

    def __str__(self) -> str:
        if self.base == 2:
            return f"Q{self.width - self.places}.{self.places}"
        return f"{self.width} bits in steps of {float(self.step):g}"


@dataclass(frozen=True)
class Code:
    """The integers that a converter delivers, such as `u12` or `s16`."""

    width: int
    signed: bool

    def __post_init__(self) -> None:
        limits.require_between("a raw input's width", self.width, 1, 32)

    @classmethod
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(r"([us])(\d{1,9})", text.strip().lower())
        if not match:
            raise InputError(f"{text!r} is not a code like u12 (unsigned) or s16 (signed)")
        return cls(int(match[2]), match[1] == "s")

    @property
    def lowest(self) -> int:
        return -(1 << self.width - 1) if self.signed else 0

    @property
    def highest(self) -> int:
        return self.lowest + (1 << self.width) - 1

    def __str__(self) -> str:
        return f"{'s' if self.signed else 'u'}{self.width}"


def is_dyadic(value: Fraction) -> bool:
    """Whether shifts and additions alone can multiply by `value`."""
    return value.denominator.bit_count() == 1


def to_significant_bits(value: Fraction, bits: int) -> Fraction:
    """The nearest dyadic fraction with at least `bits` significant bits."""
    exponent = value.numerator.bit_length() - value.denominator.bit_length()
    step = Fraction(2) ** (exponent - bits)
    return round(value / step) * step
