"""The shapes of what flows into, through and out of the core. Every width is derived here."""

from amaranth import Shape, signed, unsigned
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from tlu.settings import CoreSettings


def input_shape(settings: CoreSettings) -> Shape:
    """One input as it arrives: a converter's code, or a value in the input format."""
    if settings.raw_input:
        return Shape(settings.raw_input.code.width, settings.raw_input.code.signed)
    return signed(settings.input_format.width)


def feature_shape(settings: CoreSettings) -> Shape:
    """An input or a product of inputs, in the step of the longest product."""
    held = settings.input_format
    if settings.degree == 1:
        return signed(held.width)
    return signed((max(-held.lowest, held.one) ** settings.degree).bit_length() + 1)


def weight_shape(settings: CoreSettings) -> Shape:
    return signed(settings.weight_format.width)


def net_shape(settings: CoreSettings) -> Shape:
    """Wide enough for every weight and every feature at its most negative."""
    features = (settings.weights_per_unit - 1) << feature_shape(settings).width - 1
    largest = -settings.weight_format.lowest * (features + settings.feature_one)
    return signed(largest.bit_length() + 1)


def class_shape(settings: CoreSettings) -> Shape:
    """A class index, or a bit for each node."""
    return unsigned(ceil_log2(settings.classes) * settings.nodes)


def row_layout(settings: CoreSettings, x: data.ArrayLayout | None = None) -> data.StructLayout:
    """A row at the core's input; with `x`, the same row further in."""
    fields = {
        "x": x or data.ArrayLayout(input_shape(settings), settings.inputs),
        "target": class_shape(settings),
        "learn": 1,
    }
    if settings.target_format:
        fields["target"] = data.ArrayLayout(signed(settings.target_format.width), settings.nodes)
    if settings.batch > 1 or settings.decay:
        fields["last"] = 1
    if settings.max_shift:
        fields["shift"] = unsigned(settings.max_shift.bit_length())
    if settings.reversible:
        fields["reverse"] = 1
    return data.StructLayout(fields)


def scaled_row_layout(settings: CoreSettings) -> data.StructLayout:
    x = data.ArrayLayout(signed(settings.input_format.width), settings.inputs)
    return row_layout(settings, x)


def feature_row_layout(settings: CoreSettings) -> data.StructLayout:
    x = data.ArrayLayout(feature_shape(settings), settings.weights_per_unit - 1)
    return row_layout(settings, x)


def nets_layout(settings: CoreSettings) -> data.ArrayLayout:
    return data.ArrayLayout(net_shape(settings), settings.units)


def result_layout(settings: CoreSettings) -> data.StructLayout:
    return data.StructLayout({"decision": class_shape(settings), "net": nets_layout(settings)})


def weight_port(settings: CoreSettings) -> wiring.Signature:
    """Access to one weight, as its user sees it. `Core` gives the timing."""
    return wiring.Signature(
        {
            "valid": Out(1),
            "write": Out(1),
            "unit": Out(max(1, ceil_log2(settings.units))),
            "index": Out(ceil_log2(settings.weights_per_unit)),
            "data": Out(weight_shape(settings)),
            "ready": In(1),
            "value": In(weight_shape(settings)),
        }
    )


def engine_members(settings: CoreSettings) -> dict[str, wiring.Member]:
    """The ports of either engine, the part that holds the weights and turns rows into nets.

    `w.ready` is high while the engine could serve an access. `w.valid` is then pulsed, with no
    row inside; the rest of `w` holds for two more clocks, and `w.value` is read in the second.
    `updated` pulses for a row that taught some unit, and `saturated` counts this clock's
    saturations.
    """
    return {
        "i": In(stream.Signature(feature_row_layout(settings))),
        "o": Out(stream.Signature(nets_layout(settings))),
        "w": In(weight_port(settings)),
        "updated": Out(1),
        "saturated": Out(range(settings.units * (settings.weights_per_unit + 1) + 1)),
    }
