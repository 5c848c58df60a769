"""Formats that hold given values."""

import math
from fractions import Fraction
from typing import Literal

import numpy as np

from tlu import limits
from tlu.errors import InputError
from tlu.machine import Array
from tlu.model.encoding import as_written
from tlu.spec.formats import Format

FINE_PLACES = 40
"""Binary places where nothing can be exact: twelve decimal digits, to keep six through training."""


def exact_places(values: Array | list[Fraction], base: Literal[2, 10]) -> int | None:
    """The fewest places that hold every value exactly, if any number of them does."""
    if isinstance(values, np.ndarray):
        if values.dtype != object and (values == np.rint(values)).all():
            return 0
        values = list(as_written(values).flat)
    denominator = math.lcm(*{value.denominator for value in values})
    return next((n for n in range(limits.FORMAT_BITS) if base**n % denominator == 0), None)


def magnitude(values: Array) -> Fraction:
    return Fraction(max(values.max(), -values.min()))


def bits_below_one(value: Fraction | float) -> int:
    """The binary places that it takes to have a step no larger than `value`."""
    return max(0, -math.floor(math.log2(value)))


def holding(option: str, largest: Fraction, places: int, base: Literal[2, 10] = 2) -> Format:
    try:
        return Format.holding(largest, places, base)
    except InputError:
        raise InputError(
            f"these values need more than {limits.FORMAT_BITS} bits: give {option}"
        ) from None


def exact_format(option: str, values: Array, base: Literal[2, 10], least: int = 0) -> Format:
    """Holds `values` exactly, or else to `FINE_PLACES` below the smallest column's size."""
    places = exact_places(values, base)
    if places is None:
        sizes = np.abs(values.astype(float)).max(axis=0)
        places = FINE_PLACES + bits_below_one(sizes[sizes > 0].min())
    return holding(option, magnitude(values), max(places, least), base)


def resolving_format(option: str, values: Array, bits: int) -> Format:
    """Holds `values`, with `bits` places below the deviation of the narrowest column."""
    deviations = values.astype(float).std(axis=0)
    varied = deviations[deviations > 1e-12 * float(magnitude(values))]
    return holding(option, magnitude(values), bits + bits_below_one(varied.min(initial=1)))


def covering(first: Format, second: Format) -> Format:
    """A format that holds every value of two others of one base."""
    finer, coarser = sorted((first, second), key=lambda held: -held.places)
    rescaled = (-coarser.lowest * (finer.one // coarser.one) - 1).bit_length() + 1
    return Format(max(finer.width, rescaled), finer.places, finer.base)


def no_narrower(held: Format, before: Format | None) -> Format:
    return covering(held, before) if before and before.base == held.base else held


def largest_input(held: Format) -> Fraction:
    """The largest size in this format, or the bias's 1 if that is more."""
    return Fraction(max(held.one, -held.lowest), held.one)
