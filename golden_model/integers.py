"""The settings as the integers that `rule` works in, and the narrowest types that hold them."""

import math
from typing import NamedTuple

import numpy as np

from tlu.golden_model import classes
from tlu.golden_model.rule import BLOCK, Rule
from tlu.settings import CoreSettings


class Types(NamedTuple):
    feature: type
    weight: type
    """with room for one step past the format, which is then saturated away"""
    pending: type
    wide: type
    """for nets, aims and counts"""


UNBOUNDED = Types(object, object, object, object)


def padding(settings: CoreSettings) -> int:
    return -settings.weights_per_unit % BLOCK


def rule_of(settings: CoreSettings) -> Rule:
    inputs = settings.input_format
    high_enough = classes.least_firing_net(settings)
    low_enough = high_enough - 1
    if settings.margin is not None:
        high_enough = math.floor((settings.threshold + settings.margin) * settings.net_one) + 1
        low_enough = math.ceil((settings.threshold - settings.margin) * settings.net_one) - 1
    # The rate turns a net (delta rule) or a feature (perceptron) into weight steps.
    source_one = settings.net_one if settings.rule == "delta" else settings.feature_one
    rate = settings.rate * settings.weight_format.one / source_one
    return Rule(
        centre=high_enough + low_enough,
        clearance=high_enough - low_enough,
        rate=rate.numerator,
        rate_places=rate.denominator.bit_length() - 1,
        feature_places=settings.feature_one.bit_length() - 1,
        largest_feature=max(-inputs.lowest, inputs.one) ** settings.degree,
        lowest=settings.weight_format.lowest,
        highest=settings.weight_format.highest,
        learned=settings.weights_per_unit + (-1 if settings.fixed_bias else padding(settings)),
        batch=settings.batch,
        decay=settings.decay or 0,
        max_shift=settings.max_shift,
        reversible=settings.reversible,
    )


def types_of(settings: CoreSettings, rule: Rule) -> Types:
    """Narrow types let the processor take many values at a time."""
    inputs, weight, delta = settings.input_format, -rule.lowest, settings.rule == "delta"
    feature = rule.largest_feature
    net = weight * feature * settings.weights_per_unit
    unrounded_step = (weight if delta else rule.rate) * feature
    step = (unrounded_step >> (rule.feature_places if delta else rule.rate_places)) + 1
    unrounded_error = 0
    if delta:
        held = settings.target_format
        aim = held.lowest * held.step if held else max(settings.levels, key=abs)
        unrounded_error = (net + int(abs(aim) * settings.net_one)) * rule.rate
    largest = max(
        net * settings.classes + abs(rule.centre) + rule.clearance,
        unrounded_error,
        weight + unrounded_step * rule.batch,
        1 << rule.rate_places + rule.max_shift,
    )
    if largest >= 1 << 62:
        return UNBOUNDED

    def holding(magnitude: int) -> type:
        return np.int32 if magnitude < 1 << 31 else np.int64

    bytes_will_do = settings.degree == 1 and inputs.width <= 8 and inputs.one < 1 << 7
    return Types(
        feature=np.int8 if bytes_will_do else holding(feature),
        weight=holding(weight + step),
        pending=holding(weight + step * rule.batch),
        wide=np.int64,
    )
