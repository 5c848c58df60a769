"""Rounding, saturating, and a spec's real constants as the integers that the rules work in."""

import math
from fractions import Fraction
from typing import NamedTuple

from tlu.spec import Spec


class Factor(NamedTuple):
    """The fraction `numerator / 2**places`."""

    numerator: int
    places: int


class Constants(NamedTuple):
    """What all of a core's units have in common."""

    threshold: int
    tie: int
    margin_starts: int
    margin_ends: int
    """The nets between these two, and at them, lie within the margin."""
    lowest_weight: int
    highest_weight: int
    input_step: Factor
    """What an input of one step is worth."""


def times(factor: Factor, value: int) -> int:
    """The product, rounded to the nearest integer and to the even one on a tie."""
    exact, places = factor.numerator * value, factor.places
    if places == 0:
        return exact
    just_under_half = (1 << (places - 1)) - 1
    odd = (exact >> places) & 1
    return (exact + just_under_half + odd) >> places


def saturated(value: int, unit: Constants) -> int:
    """The nearest value that the weights' format holds."""
    return min(max(value, unit.lowest_weight), unit.highest_weight)


def constants_of(spec: Spec) -> Constants:
    threshold = spec.outputs.threshold * spec.net_one
    margin_starts, margin_ends = 0, -1  # with no margin, no net lies within it
    if spec.rule.margin is not None:
        margin = spec.rule.margin * spec.net_one
        margin_starts, margin_ends = math.ceil(threshold - margin), math.floor(threshold + margin)
    return Constants(
        threshold=math.floor(threshold),
        # No net equals a threshold that lies between two steps. The one at its floor is below it.
        tie=spec.outputs.tie if threshold.denominator == 1 else 0,
        margin_starts=margin_starts,
        margin_ends=margin_ends,
        lowest_weight=spec.weight_format.lowest,
        highest_weight=spec.weight_format.highest,
        input_step=_factor(Fraction(1, spec.feature_one)),
    )


def rate_of(spec: Spec) -> Factor:
    """It turns a net (in the delta rule) or a feature (in the others) into steps of a weight."""
    one = spec.net_one if spec.rule.is_delta else spec.feature_one
    return _factor(spec.rule.rate * spec.weight_format.one / one)


def _factor(value: Fraction) -> Factor:
    return Factor(value.numerator, value.denominator.bit_length() - 1)
