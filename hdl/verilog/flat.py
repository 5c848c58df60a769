# amaranth: UnusedElaboratable=no
"""Top modules: a core, or the bare `Perceptron`, with plain vectors for ports.

The ports have the names that Verilog users and vendors' tools expect.
"""

import math
from dataclasses import fields

from amaranth import ClockDomain, Module, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from tlu import limits
from tlu.errors import OptionError, spelled
from tlu.hdl import ports
from tlu.hdl.core import Core
from tlu.hdl.frozen import FrozenCore
from tlu.hdl.perceptron import Perceptron
from tlu.options import BuildOptions
from tlu.settings import CoreSettings

_SHAPE = {"inputs", "input_format", "weight_format", "init"}
_RULE = {"rate", "threshold", "tie", "margin"}
_HARMLESS = {"multiclass", "counter_width", *BuildOptions.names()}
"""A saved model's build changes no result, so the unit ignores it."""
_OPTIONS = {"target_format": "regress", "reversible": "noise"}


class Flattened(wiring.Component):
    """`core`, with `w_valid` for its `w.valid`, `i_x` for its `i.payload.x`, and so on.

    With `axi_clocking`, `aclk` and the active-low `aresetn` take the place of `clk` and `rst`.
    """

    def __init__(self, core: wiring.Component, *, axi_clocking: bool = False) -> None:
        self.core, self.axi_clocking, self._ports = core, axi_clocking, {}
        members = {"aclk": In(1), "aresetn": In(1)} if axi_clocking else {}
        for path, member, port in core.signature.flatten(core):
            fields = {"_".join(path): port}
            if path[-1] == "payload" and isinstance(port, data.View):
                fields = {f"{path[0]}_{field}": port[field] for field, _ in port.shape()}
            for name, value in fields.items():
                name = name.replace("o_decision", "o_class")
                members[name], self._ports[name] = member.flow(len(Value.cast(value))), value
        super().__init__(members)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.core = self.core
        if self.axi_clocking:
            m.domains.sync = sync = ClockDomain()
            m.d.comb += [sync.clk.eq(self.aclk), sync.rst.eq(~self.aresetn)]
        for name, inner in self._ports.items():
            outer = getattr(self, name)
            flows_in = self.signature.members[name].flow == In
            m.d.comb += inner.eq(outer) if flows_in else outer.eq(inner)
        return m


def flat_core(settings: CoreSettings) -> Flattened:
    return Flattened(FrozenCore(settings) if settings.frozen else Core(settings))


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
    # Regression brings a rule with it, and a rule other settings. The message names the cause.
    cause = "target_format" if settings.target_format else "rule"
    for field in sorted(fields(settings), key=lambda field: field.name != cause):
        is_ignored = field.name in {*_SHAPE, *_RULE, *_HARMLESS}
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
