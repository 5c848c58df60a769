"""How a step reaches a weight, wherever the weight is kept."""

import math
from typing import NamedTuple

from amaranth import Mux, Shape, Value, signed

from tlu.hdl import ports
from tlu.hdl.arithmetic import saturate
from tlu.settings import CoreSettings


class Update(NamedTuple):
    weight: Value
    """the new weight, should the batch end here"""
    pending: Value
    """the weight plus the batch's steps so far"""
    saturated: Value


def pending_shape(settings: CoreSettings) -> Shape:
    """Wide enough for a weight and a whole batch of the largest steps."""
    weight = -settings.weight_format.lowest
    feature = max(1 << ports.feature_shape(settings).width - 1, settings.feature_one)
    factor = weight if settings.rule == "delta" else settings.rate * settings.weight_format.one
    step = math.ceil(factor * feature) // settings.feature_one + 1
    return signed((weight + settings.batch * step).bit_length() + 1)


def settle(settings: CoreSettings, exact: Value, ends_batch: Value) -> Update:
    """A weight plus its steps saturates only where a batch ends. A single row is a batch of one."""
    weight, outside = saturate(exact, settings.weight_format.width)
    if settings.batch == 1:
        return Update(weight, weight, outside)
    return Update(weight, Mux(ends_batch, weight, exact), ends_batch & outside)
