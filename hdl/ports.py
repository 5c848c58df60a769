"""The shapes of what flows into, through and out of the core. Every width is derived here."""

import math
from typing import Any, NamedTuple, Self

from amaranth import Const, Shape, Value, signed, unsigned
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from tlu.hdl import fields
from tlu.spec import Spec
from tlu.spec.formats import Code, Format
from tlu.spec.stages import Vector


class Controls(NamedTuple):
    """What travels with a row's inputs. A control that the core has no use for is 0."""

    target: Any
    """A class index, a bit for each node, or a list of values to fit."""
    learn: Value
    last: Value = Const(0)
    shift: Value = Const(0)
    reverse: Value = Const(0)

    @classmethod
    def of(cls, payload: data.View) -> Self:
        return cls(**fields.unpack(payload))


class Row(NamedTuple):
    x: list[Value]
    controls: Controls

    @classmethod
    def of(cls, payload: data.View) -> Self:
        return cls(list(payload.x), Controls.of(payload.controls))


def shape_of(format: Format | Code) -> Shape:
    return Shape(format.width, signed=format.lowest < 0)


def array_of(vector: Vector) -> data.ArrayLayout:
    return data.ArrayLayout(shape_of(vector.format), vector.size)


def weight_shape(spec: Spec) -> Shape:
    return shape_of(spec.weight_format)


def batch_sum_shape(spec: Spec) -> Shape:
    """Wide enough for a weight and a whole batch of the largest steps."""
    weight = -spec.weight_format.lowest
    factor = weight if spec.rule.is_delta else spec.rule.rate * spec.weight_format.one
    step = math.ceil(factor * spec.largest_feature) // spec.feature_one + 1
    return signed((weight + spec.rule.batch * step).bit_length() + 1)


def net_shape(spec: Spec) -> Shape:
    """Wide enough for every weight and every feature at its most negative."""
    count, feature_format = spec.features
    features = count if spec.tables else count * -feature_format.lowest + spec.feature_one
    return signed((-spec.weight_format.lowest * features).bit_length() + 1)


def class_shape(spec: Spec) -> Shape:
    """A class index, or a bit for each node."""
    return unsigned(spec.outputs.class_bits * spec.outputs.nodes)


def score_shape(spec: Spec) -> Shape:
    """Wide enough for the distance from any net to another, or to the threshold."""
    net = (1 << net_shape(spec).width - 1) - 1
    threshold = round(abs(spec.outputs.threshold) * spec.net_one)
    return unsigned((net + max(net, threshold)).bit_length())


def controls_layout(spec: Spec) -> data.StructLayout:
    members = {"target": class_shape(spec), "learn": 1}
    if target_format := spec.outputs.target_format:
        members["target"] = array_of(Vector(spec.outputs.nodes, target_format))
    if spec.rule.batch > 1 or spec.rule.decay:
        members["last"] = 1
    if spec.rule.max_shift:
        members["shift"] = unsigned(spec.rule.max_shift.bit_length())
    if spec.rule.reversible:
        members["reverse"] = 1
    return data.StructLayout(members)


def row_layout(spec: Spec) -> data.StructLayout:
    """A row at the core's input."""
    return data.StructLayout({"x": array_of(spec.inputs), **controls_layout(spec).members})


def inner_row(x: data.ArrayLayout, controls: data.StructLayout) -> data.StructLayout:
    """A row inside the core, or a chunk of one. A stage changes `x`, and passes the rest on."""
    return data.StructLayout({"x": x, "controls": controls})


def nets_layout(spec: Spec) -> data.ArrayLayout:
    return data.ArrayLayout(net_shape(spec), spec.units)


def result_layout(spec: Spec) -> data.StructLayout:
    rejection = {"score": score_shape(spec), "unknown": 1} if spec.outputs.rejects else {}
    return data.StructLayout({"decision": class_shape(spec), "net": nets_layout(spec), **rejection})


def weight_port(spec: Spec) -> wiring.Signature:
    """Access to one weight, as its user sees it. `Core` gives the timing."""
    return wiring.Signature(
        {
            "valid": Out(1),
            "write": Out(1),
            "unit": Out(max(1, ceil_log2(spec.units))),
            "index": Out(ceil_log2(spec.weights_per_unit)),
            "data": Out(weight_shape(spec)),
            "ready": In(1),
            "value": In(weight_shape(spec)),
        }
    )
