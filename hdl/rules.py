"""The two learning rules, as pieces of pipeline that either engine can use.

Both start from a unit's *excess*: its net minus a *goal* that depends on the target alone. The
goal joins the sum beside the bias, so no comparator or subtractor follows the adder tree. The
perceptron needs only the excess's sign, and the delta rule its value.

A rule reads `learn` and `one` (a bit per unit: whether it learns from this row, and whether its
target is 1), `excess`, `x`, and the row's `shift` and `reverse`. `judge` defines `moves`, a bit
per unit, and `error_saturated`. `steps` returns what to add to each weight of a unit that moves;
in a core with batches, the steps of a unit that does not move are zero.
"""

import math
from fractions import Fraction
from typing import Any

from amaranth import Const, Mux, Value, signed

from tlu.hdl.arithmetic import places_of, product, round_off, saturate, times
from tlu.hdl.pipeline import Pipeline
from tlu.settings import CoreSettings


def firing_cutoff(settings: CoreSettings) -> int:
    """A unit outputs 1 from this net upward."""
    return _cutoff(settings.threshold * settings.net_one, inclusive=settings.tie == 1)


def learned_bias_input(settings: CoreSettings) -> Value:
    """The bias's entry in `x`. A fixed bias learns from an input of 0, so it never moves."""
    return Const(
        0 if settings.fixed_bias else settings.feature_one,
        signed(settings.feature_one.bit_length() + 1),
    )


def _cutoff(bound: Fraction, *, inclusive: bool) -> int:
    """The least integer past `bound`, or at it if `inclusive`."""
    return math.ceil(bound) + (bound.denominator == 1 and not inclusive)


class Rule:
    carried: tuple[str, ...]
    """What `steps` needs from `judge`."""

    def __init__(self, settings: CoreSettings) -> None:
        self.settings = settings

    def lessons(self, row: dict[str, Any]) -> dict[str, list[Value]]:
        """What a row asks of each unit: `learn`, `one` and `goal`."""
        settings, target = self.settings, row["target"]
        learn = [row["learn"]] * settings.units
        if settings.target_format:
            to_net = settings.net_one // settings.target_format.one
            goal = [times(value, to_net) for value in target]
            return {"learn": learn, "one": [Const(1)] * settings.units, "goal": goal}
        if settings.pairs:
            learn = [row["learn"] & target.matches(*pair) for pair in settings.pairs]
            one = [target == later for _, later in settings.pairs]
        elif settings.classes > 2:
            one = [target == unit for unit in range(settings.units)]
        else:
            one = list(target)
        low, high = self._goals()
        goal = [Const(low) if low == high else Mux(bit, high, low) for bit in one]
        return {"learn": learn, "one": one, "goal": goal}

    def controls(self, row: dict[str, Any]) -> dict[str, Value]:
        """The row's `shift` and `reverse`, or zeros in a core without them."""
        return {name: row.get(name, Const(0)) for name in ("shift", "reverse")}

    def _round(self, scaled: Value, gain: Fraction, shift: Value) -> Value:
        """From `times(value, gain.numerator)` to `value * gain / 2**shift`, rounded once."""
        if most := self.settings.max_shift:
            scaled = scaled.shift_left(most) >> shift
        return round_off(scaled, places_of(gain) + most)

    def _goals(self) -> tuple[int, int]:
        """The goals for targets 0 and 1."""
        raise NotImplementedError

    def judge(self, p: Pipeline) -> None:
        raise NotImplementedError

    def steps(self, p: Pipeline) -> list[list[Value]]:
        raise NotImplementedError


class Perceptron(Rule):
    """Move by `rate * x` toward the target if the net is on the wrong side of the goal."""

    carried = ("moves",)

    @property
    def _gain(self) -> Fraction:
        return self.settings.rate * self.settings.weight_format.one / self.settings.feature_one

    def _goals(self) -> tuple[int, int]:
        settings = self.settings
        if settings.margin is None:
            return (firing_cutoff(settings),) * 2
        threshold, margin = settings.threshold, settings.margin
        return (
            _cutoff((threshold - margin) * settings.net_one, inclusive=True),
            _cutoff((threshold + margin) * settings.net_one, inclusive=False),
        )

    def judge(self, p: Pipeline) -> None:
        units = zip(p["learn"], p["one"], p["excess"], strict=True)
        p["moves"] = [learn & (excess[-1] == one) for learn, one, excess in units]
        p["error_saturated"] = []
        p.cut("verdict")

    def directions(self, p: Pipeline, stage: int) -> list[Value]:
        """For each unit, whether it would add `x` to its weights and not subtract it."""
        return [one ^ p.at("reverse", stage) for one in p.at("one", stage)]

    def strides(self, p: Pipeline, stage: int) -> list[Value]:
        """`rate * x` in weight steps. Rounding is symmetric, so it serves both directions."""
        gain, shift = self._gain, p.at("shift", stage)
        return [self._round(times(x, gain.numerator), gain, shift) for x in p.at("x", stage)]

    def steps(self, p: Pipeline) -> list[list[Value]]:
        # A step does not wait for the verdict, so it is made in earlier stages where there are any.
        # A rate that is more than wiring gets one to itself.
        wired = self._gain.denominator == self._gain.numerator.bit_count() == 1
        scaling = int(not wired or self.settings.max_shift > 0)
        if "stride" not in p:
            early = max(p.stage - 2 - scaling, 0)
            p.define("stride", self.strides(p, early), early)
        turned = min(p.first_stage("stride") + scaling, max(p.stage - 1, 0))
        if len(p["one"]) > 1:  # that would take a register for each weight, so they turn late
            turned = p.stage
        both_ways = [(stride, -stride) for stride in p.at("stride", turned)]
        steps = [[Mux(up, *ways) for ways in both_ways] for up in self.directions(p, turned)]
        p.define("step", steps, turned)
        if self.settings.batch == 1:
            return list(p["step"])
        units = zip(p["moves"], p["step"], strict=True)
        return [[Mux(moves, step, 0) for step in unit] for moves, unit in units]


class Delta(Rule):
    """Move by `error * x`, where the error is `rate * (target - net)` in the weights' format."""

    carried = ("error",)

    def _goals(self) -> tuple[int, int]:
        low, high = (int(level * self.settings.net_one) for level in self.settings.levels)
        return low, high

    def judge(self, p: Pipeline) -> None:
        settings = self.settings
        gain = settings.rate / settings.feature_one
        excesses = p["excess"]
        if settings.reversible:
            excesses = [Mux(p["reverse"], -excess, excess) for excess in excesses]
        p["scaled_miss"] = [times(excess, -gain.numerator) for excess in excesses]
        p.cut("scaled")
        p["wide_error"] = [self._round(miss, gain, p["shift"]) for miss in p["scaled_miss"]]
        p.cut("rounded")
        held = [saturate(error, settings.weight_format.width) for error in p["wide_error"]]
        units = list(zip(p["learn"], p["wide_error"], held, strict=True))
        p["error"] = [Mux(learn, error, 0) for learn, _, (error, _) in units]
        p["moves"] = [learn & error.any() for learn, error, _ in units]
        p["error_saturated"] = [learn & outside for learn, _, (_, outside) in units]
        p.cut("verdict")

    def steps(self, p: Pipeline) -> list[list[Value]]:
        # One register cannot reach all the multipliers in time, so each gets a copy. Zeroing it
        # where x is zero changes no product, and keeps synthesis from merging the copies again.
        copied = p.has_cut("copies")
        p["copy"] = [[Mux(x.any(), e, 0) if copied else e for x in p["x"]] for e in p["error"]]
        p.cut("copies")
        p["wide_step"] = [list(map(product, copies, p["x"])) for copies in p["copy"]]
        p.cut("step_products")
        places = self.settings.feature_one.bit_length() - 1
        p["step"] = [[round_off(step, places) for step in unit] for unit in p["wide_step"]]
        p.cut("steps")
        return list(p["step"])


def rule_for(settings: CoreSettings) -> Rule:
    return Delta(settings) if settings.rule == "delta" else Perceptron(settings)
