"""The learning rules' arithmetic, in pieces with no clock. The engines put registers between.

`perceptron.py` compares the net with a threshold, and then multiplies by `target - output`. Two
changes make that quick:

- What the net is compared with, its *goal*, is known from the target alone. So it is subtracted
  while the net is being added up, and what is left, the *excess*, needs only its sign looked at.
- A perceptron only ever moves toward its target. So its step is worked out beside the net, and the
  *verdict* only says whether to take it.
"""

import math
from fractions import Fraction
from typing import NamedTuple

from amaranth import Const, Mux, Value

from tlu.hdl import fields, ports
from tlu.hdl.arithmetic import places_of, round_off, round_off_negated, saturate, times
from tlu.hdl.ports import Controls
from tlu.spec import Spec


class Task(NamedTuple):
    """What a row asks of one unit."""

    learn: Value
    target: Value
    """The output that it should give, 0 or 1."""
    goal: Value
    """The delta rule aims the net at this. A perceptron's should reach it if the target is 1,
    and stay below it otherwise."""


class Candidate(NamedTuple):
    """A class that may have the highest score."""

    score: Value
    number: Value


def tasks(spec: Spec, row: Controls) -> list[Task]:
    outputs = spec.outputs
    if outputs.target_format:
        to_net = spec.net_one // outputs.target_format.one
        return [Task(row.learn, Const(1), times(value, to_net)) for value in row.target]

    goal_for_0, goal_for_1 = _goals(spec)

    def task(learn: Value, target: Value) -> Task:
        same = goal_for_0 == goal_for_1
        return Task(
            learn, target, Const(goal_for_0) if same else Mux(target, goal_for_1, goal_for_0)
        )

    if outputs.pairs:
        return [
            task(row.learn & row.target.matches(a, b), row.target == b) for a, b in outputs.pairs
        ]
    if not outputs.binary:
        return [task(row.learn, row.target == unit) for unit in range(spec.units)]
    return [task(row.learn, bit) for bit in row.target]


def firing_cutoff(spec: Spec) -> int:
    """A unit outputs 1 from this net upward."""
    return _cutoff(spec.outputs.threshold * spec.net_one, inclusive=spec.outputs.tie == 1)


# The perceptron rule: w ← w + rate · (target − output) · x


def is_wrong(task: Task, excess: Value) -> Value:
    """The verdict: whether target − output is not 0. Within the margin, an output is wrong."""
    output = excess >= 0
    return task.learn & (output != task.target)


def moves_up(task: Task, row: Controls) -> Value:
    """Whether target − output would be +1 and not −1."""
    return task.target ^ row.reverse


def increment(spec: Spec, x: Value, shift: Value) -> Value:
    """rate · x, in steps of a weight. Rounding is symmetric, so it serves both directions."""
    return round_off(wide_increment(spec, x, shift), _increment_places(spec))


def wide_increment(spec: Spec, x: Value, shift: Value) -> Value:
    """The first half of `increment`, which is exact."""
    return _halved(spec, times(x, _perceptron_gain(spec).numerator), shift)


def increment_shift(spec: Spec) -> int | None:
    """The places that `increment` shifts `x` left by, if a shift is all that it needs."""
    gain = _perceptron_gain(spec)
    only_shifts = gain.denominator == gain.numerator.bit_count() == 1 and not spec.rule.max_shift
    return gain.numerator.bit_length() - 1 if only_shifts else None


def steps(increments: list[Value], ups: list[Value]) -> list[list[Value]]:
    """For each unit, what its weights would move by."""
    return _up_or_down([(forward, -forward) for forward in increments], ups)


def rounded_steps(spec: Spec, wide_increments: list[Value], ups: list[Value]) -> list[list[Value]]:
    """The same from `wide_increment`s, where one short clock has to both round and negate them."""
    places = _increment_places(spec)
    both_ways = [(round_off(w, places), round_off_negated(w, places)) for w in wide_increments]
    return _up_or_down(both_ways, ups)


# Hebb's rule: the same step, taken by the target's unit whatever its net is


def is_own_class(task: Task) -> Value:
    return task.learn & task.target


# The joint rule: the same step, taken by the target's unit and by its rival


def as_rival(spec: Spec, net: Value, number: Value, eligible: Value) -> Candidate:
    """A unit that cannot be the rival gets a score below every net."""
    lowest = -(1 << ports.net_shape(spec).width - 1)
    return Candidate(Mux(eligible, net, lowest), number)


def winner(first: Candidate, second: Candidate) -> Candidate:
    """The candidate with the higher score, and the first on a tie."""
    second_wins = first.score - second.score < 0  # which Yosys builds smaller than `>`
    return Candidate(*fields.either(second_wins, second, first))


def argmax_level(candidates: list[Candidate]) -> list[Candidate]:
    """One level of an argmax tree: half as many candidates, in the same order."""
    winners = list(map(winner, candidates[::2], candidates[1::2]))
    return winners + candidates[2 * len(winners) :]


def lead_is_short(spec: Spec, row: Controls, target_net: Value, rival: Candidate) -> Value:
    """The verdict: whether the target's unit loses to its rival, or wins within the margin."""
    lead = target_net - rival.score
    if spec.rule.margin is not None:
        return row.learn & (lead <= math.floor(spec.rule.margin * spec.net_one))
    return row.learn & ((lead < 0) | (target_net == rival.score) & (rival.number < row.target))


def joint_moves(spec: Spec, row: Controls, short: Value, rival: Value) -> list[Value]:
    return [short & ((row.target == unit) | (rival == unit)) for unit in range(spec.units)]


# The delta rule: w ← w + error · x, where the error is rate · (target − net)


def scaled_miss(spec: Spec, excess: Value, row: Controls) -> Value:
    """target − net, times the rate's numerator."""
    if spec.rule.reversible:
        excess = Mux(row.reverse, -excess, excess)
    return times(excess, -_delta_gain(spec).numerator)


def wide_error(spec: Spec, scaled: Value, row: Controls) -> Value:
    """The error in steps of a weight, before it is saturated."""
    places = places_of(_delta_gain(spec)) + spec.rule.max_shift
    return round_off(_halved(spec, scaled, row.shift), places)


class Error(NamedTuple):
    value: Value
    moves: Value
    saturated: Value


def error(spec: Spec, task: Task, wide: Value) -> Error:
    narrowed, outside = saturate(wide, spec.weight_format.width, "error")
    return Error(Mux(task.learn, narrowed, 0), task.learn & wide.any(), task.learn & outside)


def delta_step(spec: Spec, error_times_x: Value) -> Value:
    return round_off(error_times_x, spec.feature_one.bit_length() - 1)


def _goals(spec: Spec) -> tuple[int, int]:
    """For targets 0 and 1."""
    rule, threshold = spec.rule, spec.outputs.threshold
    if spec.outputs.relative:
        return 0, 0
    if rule.is_delta:
        return int(rule.levels[0] * spec.net_one), int(rule.levels[1] * spec.net_one)
    if rule.margin is None:
        return firing_cutoff(spec), firing_cutoff(spec)
    return (
        _cutoff((threshold - rule.margin) * spec.net_one, inclusive=True),
        _cutoff((threshold + rule.margin) * spec.net_one, inclusive=False),
    )


def _cutoff(bound: Fraction, *, inclusive: bool) -> int:
    """The least integer past `bound`, or at it if `inclusive`."""
    return math.ceil(bound) + (bound.denominator == 1 and not inclusive)


def _up_or_down(both_ways: list[tuple[Value, Value]], ups: list[Value]) -> list[list[Value]]:
    return [[Mux(up, forward, backward) for forward, backward in both_ways] for up in ups]


def _increment_places(spec: Spec) -> int:
    """The bits that a `wide_increment` has below a weight's step."""
    return places_of(_perceptron_gain(spec)) + spec.rule.max_shift


def _perceptron_gain(spec: Spec) -> Fraction:
    return spec.rule.rate * spec.weight_format.one / spec.feature_one


def _delta_gain(spec: Spec) -> Fraction:
    return spec.rule.rate / spec.feature_one


def _halved(spec: Spec, value: Value, shift: Value) -> Value:
    """`value / 2**shift`, with `max_shift` more places so that no bit is lost."""
    most = spec.rule.max_shift
    return value.shift_left(most) >> shift if most else value
