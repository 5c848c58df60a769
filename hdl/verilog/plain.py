# amaranth: UnusedElaboratable=no
"""`Perceptron` for a core's settings, with a core's names for its ports."""

import math
from dataclasses import fields

from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from tlu import limits
from tlu.errors import OptionError, spelled
from tlu.hdl import ports
from tlu.hdl.perceptron import Perceptron
from tlu.settings import CoreSettings

_COMPUTED = {
    "inputs",
    "input_format",
    "weight_format",
    "init",
    "rate",
    "threshold",
    "tie",
    "margin",
}
_HARMLESS = {"multiclass", "part", "counter_width"}
BUILD_OPTIONS = ("optimize", "lanes", "pipeline", "lookahead", "logic_multipliers")
"""A saved model's build changes no result, so the unit ignores it."""
_OPTIONS = {"target_format": "regress", "reversible": "noise"}


class PlainUnit(wiring.Component):
    """It has no handshake: a row's result comes at once, and its update at the clock's edge."""

    def __init__(self, settings: CoreSettings) -> None:
        self.unit = _perceptron(settings)
        inputs = {"i_x": In(len(self.unit.x.as_value())), "i_target": In(1), "i_learn": In(1)}
        net_bits = ports.net_shape(settings.spec).width
        super().__init__(inputs | {"o_class": Out(1), "o_net": Out(net_bits)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.unit = unit = self.unit
        m.d.comb += [
            unit.x.eq(self.i_x),
            unit.target.eq(self.i_target),
            unit.learn.eq(self.i_learn),
        ]
        m.d.comb += [self.o_class.eq(unit.output), self.o_net.eq(unit.net)]
        return m


def _perceptron(settings: CoreSettings) -> Perceptron:
    """The settings' real values, as whole steps of a weight and of a net."""
    refusal = f"cannot go with {spelled('plain')}"
    for field in fields(settings):
        is_ignored = field.name in {*_COMPUTED, *_HARMLESS, *BUILD_OPTIONS}
        if not is_ignored and getattr(settings, field.name) != field.default:
            option = _OPTIONS.get(field.name, field.name)
            raise OptionError(option, f"{refusal}, which is one bare unit of the perceptron rule")
    if settings.inputs > limits.PLAIN_INPUTS:
        raise OptionError("inputs", f"over {limits.PLAIN_INPUTS} {refusal}")
    spec, margin = settings.spec, settings.margin
    rate = settings.rate * settings.weight_format.one / spec.feature_one
    if rate.denominator > 1:
        cure = f"give a multiple of {float(settings.rate / rate):g}, or weights with more places"
        raise OptionError("rate", f"{refusal}, which never rounds: {cure}", float(settings.rate))
    threshold = settings.threshold * spec.net_one
    if threshold.denominator > 1 and margin is not None:
        raise OptionError("margin", f"{refusal} unless some net equals the {spelled('threshold')}")
    return Perceptron(
        settings.start_weights[0],
        input_bits=settings.input_format.width,
        weight_bits=settings.weight_format.width,
        one=spec.feature_one,
        rate=int(rate),
        threshold=math.floor(threshold),
        tie=settings.tie if threshold.denominator == 1 else 0,
        margin=None if margin is None else math.floor(margin * spec.net_one),
    )
