"""The narrowest integer types that hold a core's values. Narrow ones run faster."""

from typing import Any, NamedTuple

import numpy as np

from tlu.golden_model.fixed_point import constants_of, rate_of
from tlu.machine import integer_type
from tlu.spec import Spec


class Types(NamedTuple):
    feature: np.dtype[Any]
    weight: np.dtype[Any]
    """with room for the updates that take it past its format, until it is saturated"""
    target: np.dtype[Any]
    wide: np.dtype[Any]
    """for nets and counts"""


UNBOUNDED = Types(*[np.dtype(object)] * 4)
"""Python's own integers."""


def types_of(spec: Spec) -> Types:
    rule, rate, unit = spec.rule, rate_of(spec), constants_of(spec)
    # The greatest size of each value on the way to an update.
    weight, feature = -spec.weight_format.lowest, spec.largest_feature
    net = weight * feature * (spec.features.size + 1)
    unrounded_step = (weight if rule.is_delta else rate.numerator) * feature
    step = (unrounded_step >> (unit.input_step if rule.is_delta else rate).places) + 1
    unrounded_error = 0
    if rule.is_delta:
        targets = spec.outputs.target_format
        target = targets.lowest * targets.step if targets else max(rule.levels, key=abs)
        unrounded_error = (net + int(abs(target) * spec.net_one)) * rate.numerator
    largest = max(
        net * spec.outputs.classes,
        *map(abs, (unit.threshold, unit.margin_starts, unit.margin_ends)),
        unrounded_error,
        weight + unrounded_step * rule.batch,
        1 << rate.places + rule.max_shift,
    )
    if largest >= 1 << 62:
        return UNBOUNDED
    stepped = weight + step * rule.batch
    feature_bits = max(spec.features.format.width, spec.feature_one.bit_length() + 1)
    return Types(
        feature=integer_type(8 if spec.tables else feature_bits),
        weight=integer_type(max(32, stepped.bit_length() + 1)),
        target=integer_type(64 if rule.is_delta else 16),
        wide=integer_type(64),
    )
