"""Formats that hold given values."""

import math
from fractions import Fraction
from typing import Literal

import numpy as np

from tlu import limits
from tlu.defaults.request import Request
from tlu.defaults.summary import labelled_targets
from tlu.errors import InputError, OptionError
from tlu.machine import Array
from tlu.model.encoding import as_written
from tlu.settings import CoreSettings
from tlu.spec.formats import Format

Base = Literal[2, 10]

PLAIN_WEIGHTS = CoreSettings.weight_format
TARGET_PLACES = 12
"""below the targets' deviation"""
FINE_PLACES = 40
"""Binary places where nothing can be exact: twelve decimal digits, to keep six through training."""


def choose_base(request: Request, start_step: Fraction) -> Base:
    """Decimal steps make a perceptron on written numbers exact. Nothing makes the delta rule so."""
    options, shape = request.options, request.shape
    binary = options.input_format or options.weight_format or shape.raw_input or options.scale
    if not options.exact or binary or request.rule == "delta" or shape.tables:
        return 2
    return 2 if exact_places([options.rate or Fraction(1), start_step], 10) is None else 10


def choose_target_format(request: Request, inputs: Format) -> Format | None:
    """The format of a regression's values to fit."""
    options, shape, summary = request.options, request.shape, request.summary
    if options.target_format or not shape.regress:
        return options.target_format
    if request.unchangeable:
        return request.unchangeable.target_format
    if not summary.data:
        return options.weight_format or PLAIN_WEIGHTS
    if options.exact:
        targets = exact_format("target_format", labelled_targets(summary.data), 2)
    else:
        targets = resolving_format("target_format", labelled_targets(summary.data), TARGET_PLACES)
    if weights := options.weight_format:  # the net must be able to equal a target
        net_places = weights.places + (0 if shape.tables else inputs.places * shape.degree)
        places = min(targets.places, net_places)
        targets = Format(max(2, targets.width - targets.places + places), places)
    return no_narrower(targets, request.existing.target_format if request.existing else None)


def exact_places(values: Array | list[Fraction], base: Base) -> int | None:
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


def holding(field: str, largest: Fraction, places: int, base: Base = 2) -> Format:
    try:
        return Format.holding(largest, places, base)
    except InputError:
        problem = f"is needed: these values take more than {limits.FORMAT_BITS} bits"
        raise OptionError(field, problem) from None


def exact_format(field: str, values: Array, base: Base, least: int = 0) -> Format:
    """Holds `values` exactly, or else to `FINE_PLACES` below the smallest column's size."""
    places = exact_places(values, base)
    if places is None:
        sizes = np.abs(values.astype(float)).max(axis=0)
        places = FINE_PLACES + bits_below_one(sizes[sizes > 0].min())
    return holding(field, magnitude(values), max(places, least), base)


def resolving_format(field: str, values: Array, bits: int) -> Format:
    """Holds `values`, with `bits` places below the deviation of the narrowest column."""
    deviations = values.astype(float).std(axis=0)
    varied = deviations[deviations > 1e-12 * float(magnitude(values))]
    return holding(field, magnitude(values), bits + bits_below_one(varied.min(initial=1)))


def covering(first: Format, second: Format) -> Format:
    """A format that holds every value of two others of one base."""
    finer, coarser = sorted((first, second), key=lambda each: -each.places)
    rescaled = (-coarser.lowest * (finer.one // coarser.one) - 1).bit_length() + 1
    return Format(max(finer.width, rescaled), finer.places, finer.base)


def no_narrower(needed: Format, existing: Format | None) -> Format:
    return covering(needed, existing) if existing and existing.base == needed.base else needed
