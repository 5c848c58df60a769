"""The usual mistakes in a perceptron's Verilog, as models that can be held against a design.

A mistake is named only if its model gives every answer that the design gave, right and wrong.
"""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from tlu.golden_model import classes, perceptron
from tlu.golden_model.fixed_point import constants_of, rate_of, saturated
from tlu.hdl import ports
from tlu.machine import Array
from tlu.verify.script import Answer, Script, real
from tlu.verify.vectors import wrapped


class Arithmetic:
    """The golden model's rules, with a method for each step that a design may get wrong."""

    name = ""
    advice = ""

    def __init__(self, script: Script) -> None:
        self.script, self.spec = script, script.settings.spec
        self._unit, self._rate = constants_of(self.spec), rate_of(self.spec)
        self._net_bits = ports.net_shape(self.spec).width

    def read_input(self, x: int) -> int:
        return x

    def net(self, weights: Array, x: Array) -> int:
        return perceptron.net_of(weights, x)

    def stored(self, index: int, before: int, after: int) -> int:
        """What becomes of a weight that an update takes from `before` to `after`."""
        return saturated(after, self._unit)

    def reproduces(self, answers: Mapping[int, Answer]) -> bool:
        last_row = max(answers)
        for row, (decided, nets) in enumerate(itertools.islice(self._results(), last_row + 1)):
            given = answers.get(row, Answer(None, None))
            if given.classes not in (None, decided) or given.nets not in (None, nets):
                return False
        return True

    def _results(self) -> Iterator[tuple[list[int], list[int]]]:
        spec, script = self.spec, self.script
        sides = classes.sides(spec, script.rows.target)
        for episode in script.episodes:
            weights = np.array(script.settings.start_weights, object)
            for row in range(episode.start, episode.stop):
                inputs = map(self.read_input, script.rows.x[row].tolist())
                x = np.array([*inputs, spec.feature_one], object)
                nets = np.array([self.net(unit, x) for unit in weights], object)
                yield classes.decide(spec, nets[None])[0].tolist(), nets.tolist()
                if script.schedule["learn"][row]:
                    self._learn(weights, x, nets, script.rows.target[row], sides[row])

    def _learn(self, weights: Array, x: Array, nets: Array, target: Array, sides: Array) -> None:
        before, rate, unit = weights.copy(), self._rate, self._unit
        x = x[: len(x) - self.spec.rule.fixed_bias]
        if not self.spec.outputs.joint:
            for k in np.flatnonzero(sides):
                perceptron.perceptron_rule(weights[k], x, nets[k], int(sides[k] > 0), rate, unit)
        elif sides.any():
            perceptron.joint_rule(weights, x, nets, target[0], rate, unit)
        for k in np.flatnonzero((weights != before).any(axis=1)):
            for index in range(len(x)):
                weights[k, index] = self.stored(index, before[k, index], weights[k, index])

    def _is_bias(self, index: int) -> bool:
        return index == self.spec.weights_per_unit - 1


class OtherTie(Arithmetic):
    name = "the other tie"

    def __init__(self, script: Script) -> None:
        super().__init__(script)
        tie = 1 - self.spec.outputs.tie
        self.spec = replace(self.spec, outputs=replace(self.spec.outputs, tie=tie))
        self._unit = constants_of(self.spec)
        used, wanted = (">=", ">") if tie else (">", ">=")
        self.advice = (
            f"A net that equals the threshold gives {tie}. Compare with {wanted} and not {used}, "
            f"or give --tie {tie} if that is what you meant."
        )


class WeightsWrap(Arithmetic):
    name = "the weights wrap"

    def __init__(self, script: Script) -> None:
        super().__init__(script)
        self.advice = (
            f"A weight that leaves {self.spec.weight_format.span} comes back at the other end. "
            "Add in more bits than a weight has, and hold the sum at the end of the range."
        )

    def stored(self, index: int, before: int, after: int) -> int:
        return wrapped(after, self.spec.weight_format.width)


class NetWraps(Arithmetic):
    name = "the net wraps"

    def __init__(self, script: Script, bits: int) -> None:
        super().__init__(script)
        self.bits = bits
        limit = real(1 << bits - 1, self.spec.net_one)
        self.advice = (
            f"A net beyond ±{limit} comes back with the wrong sign. Make the sum wider: "
            f"for these formats, {self._net_bits} bits hold any net."
        )

    def net(self, weights: Array, x: Array) -> int:
        return wrapped(super().net(weights, x), self.bits)


class UnsignedNet(Arithmetic):
    name = "the net is unsigned"
    advice = "A negative net counts as a large one. Declare it and all that it meets as signed."

    def net(self, weights: Array, x: Array) -> int:
        return super().net(weights, x) % (1 << self._net_bits)


class UnsignedInputs(Arithmetic):
    """In Verilog one unsigned operand makes a whole expression unsigned, so this can spread."""

    name = "the inputs are read as unsigned"

    def __init__(self, script: Script, to_products: bool, to_net: bool, to_updates: bool) -> None:
        super().__init__(script)
        self.to_products, self.to_net, self.to_updates = to_products, to_net, to_updates
        held = script.settings.input_format
        self.advice = (
            "A negative input counts as a large one. Declare the inputs, and every copy or slice "
            "of them, as signed: one unsigned operand makes a whole expression unsigned."
        )
        if held.base == 2:
            self.advice += f" If they are meant to be unsigned, give --input-format U{held}."

    def read_input(self, x: int) -> int:
        return x % (1 << self.script.input_bits)

    def net(self, weights: Array, x: Array) -> int:
        net = super().net(self._unsigned(weights) if self.to_products else weights, x)
        return net % (4 << self._net_bits) if self.to_net else net

    def stored(self, index: int, before: int, after: int) -> int:
        if self.to_updates and not self._is_bias(index):
            after += self._unsigned(before) - before
        return super().stored(index, before, after)

    def _unsigned(self, weights: Any) -> Any:
        return weights % (1 << self.spec.weight_format.width)


class SignedInputs(Arithmetic):
    name = "the inputs are read as signed"
    advice = (
        "An input with its top bit set counts as negative. Put a 0 before it, as in "
        "$signed({1'b0, x}), or give an --input-format without the U."
    )

    def read_input(self, x: int) -> int:
        return wrapped(x, self.script.input_bits)


class BiasScale(Arithmetic):
    name = "the bias and the weights are out of scale with each other"

    def __init__(self, script: Script, *, in_net: Fraction, in_update: Fraction) -> None:
        super().__init__(script)
        self.in_net, self.in_update = in_net, in_update
        one, step = self.spec.feature_one, self.spec.rule.rate * self.spec.weight_format.one
        # The classes show only the ratio of bias to weights, so the advice gives every scale.
        factor = in_net * in_update
        if factor == 0:
            effect = "The bias has next to no effect."
        elif factor == 1:
            effect = "The bias saturates at another value than the weights."
        else:
            effect = f"Beside the weights, the bias counts {factor} times what it should."
        self.advice = (
            f"{effect} In raw values, the net is the sum of each w * x, plus bias * {one}."
        )
        if not script.settings.frozen:
            bias_step = 0 if self.spec.rule.fixed_bias else step
            self.advice += (
                f" An update moves each weight by {step / one} * x, and the bias by {bias_step}."
            )

    def net(self, weights: Array, x: Array) -> int:
        return super().net(weights, x[:-1]) + math.floor(weights[-1] * x[-1] * self.in_net)

    def stored(self, index: int, before: int, after: int) -> int:
        if self._is_bias(index):
            after = before + round((after - before) * self.in_update)
        return super().stored(index, before, after)


def mistakes_behind(script: Script, answers: Mapping[int, Answer]) -> list[Arithmetic]:
    """The usual mistakes that give these answers, of which some must be wrong.

    Two may do the same to the classes, and then nothing at the ports can tell them apart.
    """
    spec = script.settings.spec
    has_controls = script.schedule["shift"].any() or script.schedule["reverse"].any()
    is_plain = not (spec.stages or spec.rule.is_delta or spec.rule.batch > 1 or spec.rule.decay)
    if not is_plain or has_controls or any(episode.written for episode in script.episodes):
        return []
    found: dict[str, Arithmetic] = {}
    for mistake in _usual_mistakes(script):
        if mistake.name not in found and mistake.reproduces(answers):
            found[mistake.name] = mistake
    return list(found.values())


def _usual_mistakes(script: Script) -> Iterator[Arithmetic]:
    spec = script.settings.spec
    if not spec.outputs.joint:
        yield OtherTie(script)
    yield WeightsWrap(script)
    if script.unsigned:
        yield SignedInputs(script)
    else:
        for spreads in itertools.product((False, True), repeat=3):
            yield UnsignedInputs(script, *spreads)
    yield UnsignedNet(script)

    # The factors by which a bias is off when one format's 1 is taken for another's, or for a raw 1.
    ones = (1, spec.feature_one, spec.weight_format.one, spec.net_one)
    factors = {Fraction(a, b) for a in ones for b in ones}
    factors |= {Fraction(1 << script.input_bits), 1 / spec.rule.rate}
    right = Fraction(1)
    wrong = sorted(factors - {right}, key=lambda factor: max(factor, 1 / factor))
    pairs = [(f, right) for f in wrong] + [(right, f) for f in wrong]
    for in_net, in_update in [*pairs, *itertools.product(wrong, wrong), (Fraction(0), right)]:
        yield BiasScale(script, in_net=in_net, in_update=in_update)
    yield BiasScale(script, in_net=right, in_update=Fraction(0))

    for bits in range(2, ports.net_shape(spec).width):
        yield NetWraps(script, bits)
