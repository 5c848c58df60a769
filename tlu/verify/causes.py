"""The likely cause of a failure: a usual mistake, or another way to drive the design that works.

A mistake is named only if a model of it gives every answer that the design gave, right and wrong.
"""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from tlu.golden_model import classes, perceptron
from tlu.golden_model.fixed_point import Constants, constants_of, rate_of, saturated
from tlu.hdl import ports
from tlu.machine import Array
from tlu.spec.bits import wrapped
from tlu.verify.hookup import Protocol
from tlu.verify.icarus import VerilogCheck
from tlu.verify.script import Answer, Outcome, Script, real
from tlu.wording import counted

LATENCIES_TRIED = range(9)
ROWS_TO_SETTLE = 100
"""Settling times are tried on so many rows."""


def likely_causes(check: VerilogCheck, outcome: Outcome) -> dict[str, str]:
    """The name of each, and advice."""
    script, causes = check.script, {}
    has_models = not (script.is_truth_table or script.settings.frame)
    if outcome.fault and outcome.fault.got is not None and has_models:
        causes = _other_scale(script, outcome) or _mistakes_behind(script, outcome.answers)
    causes = causes or _other_latency(check) or _settling(check, outcome)
    return causes or _other_polarity(check, outcome)


def _other_scale(script: Script, outcome: Outcome) -> dict[str, str]:
    """Whether every net is the right one, shifted by so many bits."""
    pairs = {
        pair
        for row, (nets, _) in outcome.answers.items()
        for pair in zip(nets or (), script.expected.nets[row].tolist(), strict=False)
    }
    for shift in range(-64, 65) if any(abs(got) > 1 for got, _ in pairs) else ():
        factor, weights = Fraction(2) ** shift, script.settings.weight_format
        if shift and all(abs(got - net * factor) < 1 for got, net in pairs):
            advice = (
                f"Each is {factor} times the golden model's raw net, in which 1 is "
                f"{script.settings.spec.net_one}: a raw input's 1 times a raw weight's 1."
            )
            if (places := weights.places + shift) >= 0:
                whole = weights.width - weights.places
                advice += (
                    f" If the weights have {places} bits after the point, "
                    f"give --weight-format Q{whole}.{places}."
                )
            return {"the nets are off by a power of two": advice}
    return {}


def _other_latency(check: VerilogCheck) -> dict[str, str]:
    for latency in LATENCIES_TRIED if check.hookup.protocol == Protocol.FIXED_LATENCY else ():
        if not check.rerun(latency=latency).fault:
            return {"the latency is another": f"Every result is right with --latency {latency}."}
    return {}


def _settling(check: VerilogCheck, outcome: Outcome) -> dict[str, str]:
    """A short time can pass by luck, in step with the design's states, so long ones go first."""
    timed = check.hookup.protocol in (Protocol.FIXED_LATENCY, Protocol.SETTLING)
    if not (timed and outcome.fault and outcome.fault.row < ROWS_TO_SETTLE):
        return {}
    script, spec = check.script.first(ROWS_TO_SETTLE), check.script.settings.spec
    longest = 64 + 8 * spec.units * spec.weights_per_unit
    times = [time << doublings for doublings in range(12) for time in (2, 3)]
    found = {}
    for time in sorted((time for time in times if time <= longest), reverse=True):
        if check.rerun(script, latency=time, holds_rows=True).fault:
            break
        rows = counted(script.episodes[-1].stop, "result")
        advice = f"With --settle {time} and no --latency, the first {rows} are right."
        found = {"the design needs its inputs to stay still": advice}
    return found


def _other_polarity(check: VerilogCheck, outcome: Outcome) -> dict[str, str]:
    """A design that is held in reset gives no results, or always the same one."""
    hookup = check.hookup
    if "rst" not in hookup.pins:
        return {}
    (reset,) = hookup.pins["rst"]
    flipped = reset._replace(inverted=not reset.inverted)
    retried = check.rerun(pins={**hookup.pins, "rst": [flipped]})
    comes_to_life = retried.answers and not outcome.answers
    if retried.fault and not comes_to_life:
        return {}
    level, mark = ("low", "~") if flipped.inverted else ("high", "")
    bit = f"[{reset.low}]" if hookup.module.inputs[reset.port] > 1 else ""
    advice = (
        f"The design seems to be held in reset. If its reset is active {level}, "
        f"give --connect rst={mark}{reset.port}{bit}."
    )
    return {"the reset has the other polarity": advice}


@dataclass(frozen=True)
class Mistake:
    """Each field after `advice` is a step that a design may get wrong. The defaults are right."""

    name: str
    advice: str
    never_learns: bool = False
    other_tie: bool = False
    other_input_sign: bool = False
    """Signed inputs are read as unsigned, or the other way round."""
    unsigned_products: bool = False
    unsigned_updates: bool = False
    net_bits: int | None = None
    unsigned_net: bool = False
    weights_wrap: bool = False
    bias_in_net: Fraction = Fraction(1)
    bias_in_update: Fraction = Fraction(1)

    def results(self, script: Script) -> Iterator[Answer]:
        """The golden model's rules on the script's rows, with this mistake in them."""
        spec = script.settings.spec
        spec = replace(spec, outputs=replace(spec.outputs, tie=spec.outputs.tie ^ self.other_tie))
        unit, rate, target = constants_of(spec), rate_of(spec), script.rows.target
        sides, weight_bits = classes.sides(spec, target), spec.weight_format.width
        for row, learns in enumerate(script.schedule["learn"] & (not self.never_learns)):
            if row == script.episode_of(row).start:
                weights = np.array(script.settings.start_weights, object)
            x = np.array([*self._inputs(script, row), spec.feature_one], object)
            nets = np.array([self._net(each, x, weight_bits) for each in weights], object)
            yield Answer(nets.tolist(), classes.decide(spec, nets[None])[0].tolist())

            before, x = weights.copy(), x[: len(x) - spec.rule.fixed_bias]
            if learns and not spec.outputs.joint:
                for k in np.flatnonzero(sides[row]):
                    is_one = int(sides[row, k] > 0)
                    perceptron.perceptron_rule(weights[k], x, nets[k], is_one, rate, unit)
            elif learns and sides[row].any():
                perceptron.joint_rule(weights, x, nets, target[row, 0], rate, unit)
            for k in np.flatnonzero((weights != before).any(axis=1)):
                weights[k] = self._stored(before[k], weights[k], weight_bits, unit)

    def _inputs(self, script: Script, row: int) -> list[int]:
        x, bits = script.rows.x[row].tolist(), script.input_bits
        if not self.other_input_sign:
            return x
        return [wrapped(value, bits) if script.unsigned else value % (1 << bits) for value in x]

    def _net(self, weights: Array, x: Array, weight_bits: int) -> int:
        if self.unsigned_products:
            weights = weights % (1 << weight_bits)
        net = weights[:-1] @ x[:-1] + math.floor(weights[-1] * x[-1] * self.bias_in_net)
        if not self.net_bits:
            return net
        return net % (1 << self.net_bits) if self.unsigned_net else wrapped(net, self.net_bits)

    def _stored(self, before: Array, after: Array, weight_bits: int, unit: Constants) -> list[int]:
        """What becomes of a unit's weights when an update takes them from `before` to `after`."""
        if self.unsigned_updates:
            after[:-1] += before[:-1] % (1 << weight_bits) - before[:-1]
        after[-1] = before[-1] + round((after[-1] - before[-1]) * self.bias_in_update)
        return [wrapped(w, weight_bits) if self.weights_wrap else saturated(w, unit) for w in after]


def _mistakes_behind(script: Script, answers: Mapping[int, Answer]) -> dict[str, str]:
    """The name and advice of each usual mistake that gives these answers, some of them wrong.

    Two may do the same to the classes, and then nothing at the ports can tell them apart.
    """
    spec, found = script.settings.spec, dict[str, str]()
    has_controls = script.schedule["shift"].any() or script.schedule["reverse"].any()
    is_plain = not (spec.stages or spec.rule.is_delta or spec.rule.batch > 1 or spec.rule.decay)
    if not is_plain or has_controls or any(episode.written for episode in script.episodes):
        return found
    for mistake in _usual_mistakes(script):
        results = enumerate(itertools.islice(mistake.results(script), max(answers) + 1))
        agreeing = (answers[row].agrees_with(result) for row, result in results if row in answers)
        if mistake.name not in found and all(agreeing):
            found[mistake.name] = mistake.advice
            if mistake.never_learns:  # whose one answer many other mistakes could give as well
                break
    return found


def _usual_mistakes(script: Script) -> Iterator[Mistake]:
    spec = script.settings.spec
    net_bits, tie = ports.net_shape(spec).width, 1 - spec.outputs.tie
    advice = (
        "Every result is that of the start weights. Check that the update can happen, "
        "and that the port which allows it is driven, as with --connect i_learn=PORT."
    )
    yield Mistake("the design never learns", advice, never_learns=True)
    if not spec.outputs.joint:
        used, wanted = (">=", ">") if tie else (">", ">=")
        advice = (
            f"A net that equals the threshold gives {tie}. Compare with {wanted} and not {used}, "
            f"or give --tie {tie} if that is what you meant."
        )
        yield Mistake("the other tie", advice, other_tie=True)
    advice = (
        f"A weight that leaves {spec.weight_format.span} comes back at the other end. "
        "Add in more bits than a weight has, and hold the sum at the end of the range."
    )
    yield Mistake("the weights wrap", advice, weights_wrap=True)
    yield from _misread_inputs(script, net_bits)
    advice = "A negative net counts as a large one. Declare it and all that it meets as signed."
    yield Mistake("the net is unsigned", advice, net_bits=net_bits, unsigned_net=True)
    yield from _biases_out_of_scale(script)
    for bits in range(2, net_bits):
        advice = (
            f"A net beyond ±{real(1 << bits - 1, spec.net_one)} comes back with the wrong sign. "
            f"Make the sum wider: for these formats, {net_bits} bits hold any net."
        )
        yield Mistake("the net wraps", advice, net_bits=bits)


def _misread_inputs(script: Script, net_bits: int) -> Iterator[Mistake]:
    if script.unsigned:
        advice = (
            "An input with its top bit set counts as negative. Put a 0 before it, as in "
            "$signed({1'b0, x}), or give an --input-format without the U."
        )
        yield Mistake("the inputs are read as signed", advice, other_input_sign=True)
        return
    advice = (
        "A negative input counts as a large one. Declare the inputs, and every copy or slice "
        "of them, as signed: one unsigned operand makes a whole expression unsigned."
    )
    if (input_format := script.settings.input_format).base == 2:
        advice += f" If they are meant to be unsigned, give --input-format U{input_format}."
    misread = Mistake("the inputs are read as unsigned", advice, other_input_sign=True)
    for products, net, updates in itertools.product((False, True), repeat=3):
        spread = replace(misread, unsigned_products=products, unsigned_updates=updates)
        yield replace(spread, net_bits=net_bits + 2, unsigned_net=True) if net else spread


def _biases_out_of_scale(script: Script) -> Iterator[Mistake]:
    # The classes show only the ratio of bias to weights, so the advice gives every scale.
    spec = script.settings.spec
    one, step = spec.feature_one, spec.rule.rate * spec.weight_format.one
    cure = f"In raw values, the net is the sum of each w * x, plus bias * {one}."
    if not script.settings.frozen:
        bias_step = 0 if spec.rule.fixed_bias else step
        cure += f" An update moves each weight by {step / one} * x, and the bias by {bias_step}."

    # The factors by which a bias is off when one format's 1 is taken for another's, or for a raw 1.
    ones = (1, one, spec.weight_format.one, spec.net_one)
    factors = {Fraction(a, b) for a in ones for b in ones}
    factors |= {Fraction(1 << script.input_bits), 1 / spec.rule.rate}
    right, none = Fraction(1), Fraction(0)
    wrong = sorted(factors - {right}, key=lambda factor: max(factor, 1 / factor))
    pairs = [(f, right) for f in wrong] + [(right, f) for f in wrong]
    pairs += [*itertools.product(wrong, wrong), (none, right), (right, none)]
    effects = {
        none: "The bias has next to no effect.",
        right: "The bias saturates at another value than the weights.",
    }
    for in_net, in_update in pairs:
        factor = in_net * in_update
        effect = f"Beside the weights, the bias counts {factor} times what it should."
        name = "the bias and the weights are out of scale with each other"
        advice = f"{effects.get(factor, effect)} {cure}"
        yield Mistake(name, advice, bias_in_net=in_net, bias_in_update=in_update)
