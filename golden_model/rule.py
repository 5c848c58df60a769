"""Learning, one row after another, in integers.

These functions run as they stand on Python integers of any size. `tlu.jit` hands the same
source to Numba for values that fit in 64 bits, which is why they are plain loops. Numba also
leaves out whatever depends on an argument that is `None`, and can call only the `HELPERS`.
"""

from collections.abc import Sized
from typing import NamedTuple

from tlu.machine import Array

BLOCK = 4
"""Weights and features are padded with zeros to a multiple of this, to go in whole vectors."""

EPOCHS, ROWS_IN_BATCH, UPDATES, SATURATIONS = range(4)
"""Places in the tally."""


class Rule(NamedTuple):
    """The settings, as integers in the steps of whatever they apply to."""

    # A perceptron learns unless its net is at least `clearance` from `centre`, on the right side.
    # Both are counted in half steps, since the centre may lie between two nets.
    centre: int
    clearance: int
    rate: int  # the rate is rate / 2**rate_places
    rate_places: int
    feature_places: int
    largest_feature: int
    lowest: int  # the ends of the weights' format
    highest: int
    learned: int  # the weights that may move: all (and the padding), or those before the bias
    batch: int
    decay: int
    max_shift: int
    reversible: bool


def present(
    rule: Rule,
    units: Sized,  # only its length matters: Numba knows a tuple's, and so drops a loop of one
    features: Array,  # rows × weights: inputs, their products, and 1 for the bias
    sides: Array,  # rows × units: +1 for target 1, -1 for target 0, 0 if the unit sits out
    aims: Array | None,  # rows × units, the net that the delta rule wants; a perceptron has none
    schedule: Array,  # of `PRESENTATION`s: which row, and the core's control inputs beside it
    weights: Array,
    pending: Array | None,  # with batches: the weights plus the updates of the open one
    room: Array,  # how far each unit's weights are sure to be from their ends; 0 is always safe
    tally: Array,  # the counts that last from one call to the next
    nets: Array,
) -> bool:
    """Fill in `nets` for each row of the schedule, and learn from those that ask for it.

    Returns False, at once, on meeting a row that does not exist.
    """
    size = weights.shape[1] // BLOCK * BLOCK  # tells Numba that no odd weights are left over
    last_update = -1
    for k in range(len(schedule)):
        turn = schedule[k]
        row = turn["row"]
        if row >= len(features):
            return False

        for unit in range(len(units)):
            net = 0
            for j in range(size):
                net += weights[unit, j] * features[row, j]
            nets[k, unit] = net

            if not turn["learn"]:
                continue
            side = int(sides[row, unit])
            if (aims is None and is_clear(rule, net, side)) or not side:
                continue

            # A step is factor * x / 2**places.
            factor, places = rate_for(rule, turn, tally)
            if aims is None:
                factor *= side
            else:
                error = rounded(factor * (aims[row, unit] - net), places)
                factor, places = saturated(error, rule), rule.feature_places
                tally[SATURATIONS] += factor != error

            if pending is None:
                add(rule, weights[unit], factor, features[row], places)
                # Looking at every weight is slow, so wait until the longest steps could matter.
                room[unit] -= (abs(factor) * rule.largest_feature >> places) + 1
                if room[unit] < 0:
                    room[unit] = saturate_unit(rule, weights[unit], tally)
            else:
                add(rule, pending[unit], factor, features[row], places)
            if factor and last_update != k:
                last_update = k
                tally[UPDATES] += 1

        if turn["last"]:
            tally[EPOCHS] += 1
        if pending is not None:
            tally[ROWS_IN_BATCH] += int(turn["learn"] and sides[row].any())
            if tally[ROWS_IN_BATCH] == rule.batch or turn["last"]:
                end_batch(rule, weights, pending, tally)
    return True


def is_clear(rule: Rule, net: int, side: int) -> bool:
    """Whether a perceptron is right by enough to learn nothing."""
    return side * (2 * net - rule.centre) >= rule.clearance


def rate_for(rule: Rule, turn: Array, tally: Array) -> tuple[int, int]:
    """One row's rate, as a numerator and its binary places."""
    places = rule.rate_places
    if rule.max_shift:
        decayed = tally[EPOCHS] // rule.decay if rule.decay else 0
        places += min(int(turn["shift"]) + decayed, rule.max_shift)
    return -rule.rate if rule.reversible and turn["reverse"] else rule.rate, places


def rounded(value: int, places: int) -> int:
    """`value / 2**places`, to the nearest integer and to the even one on a tie."""
    if places == 0:
        return value
    just_under_half = (1 << (places - 1)) - 1
    odd = (value >> places) & 1
    return (value + just_under_half + odd) >> places


def saturated(value: int, rule: Rule) -> int:
    return min(max(value, rule.lowest), rule.highest)


def add(rule: Rule, weights: Array, factor: int, x: Array, places: int) -> None:
    for j in range(rule.learned):
        weights[j] += rounded(factor * x[j], places)


def saturate_unit(rule: Rule, weights: Array, tally: Array) -> int:
    """Bring one unit's weights back into their format. Returns the room left to its ends."""
    largest = count = 0
    for j in range(len(weights)):
        kept = saturated(weights[j], rule)
        count += kept != weights[j]
        weights[j] = kept
        largest = max(largest, abs(kept))
    tally[SATURATIONS] += count
    return rule.highest - largest


def end_batch(rule: Rule, weights: Array, pending: Array, tally: Array) -> None:
    tally[ROWS_IN_BATCH] = 0
    for unit in range(len(weights)):
        saturate_unit(rule, pending[unit], tally)
        for j in range(weights.shape[1]):
            weights[unit, j] = pending[unit, j]


HELPERS = (is_clear, rate_for, rounded, saturated, add, saturate_unit, end_batch)
