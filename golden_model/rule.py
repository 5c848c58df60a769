"""Learning, one row after another, in integers.

These functions run as they stand on Python integers of any size. `tlu.jit` hands the same
source to Numba for values that fit in 64 bits, which is why they are plain loops. Numba also
leaves out whatever depends on an argument that is `None`.
"""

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
    lowest: int  # the ends of the weights' format
    highest: int
    learned: int  # how many weights of a unit may move: all, or those before the bias
    batch: int
    decay: int
    max_shift: int
    reversible: bool


def present(
    rule: Rule,
    features: Array,  # rows × weights: inputs, their products, and 1 for the bias
    sides: Array,  # rows × units: +1 for target 1, -1 for target 0, 0 if the unit sits out
    aims: Array | None,  # rows × units, for the delta rule: the net that it wants
    schedule: Array,
    weights: Array,
    pending: Array | None,  # with batches: the weights plus the updates of the open one
    tally: Array,  # the counts that last from one call to the next
    nets: Array,
) -> bool:
    """Fill in `nets` for each row of the schedule, and learn from those that ask for it.

    Returns False, at once, on meeting a row that does not exist.
    """
    units, size = len(weights), weights.shape[1] // BLOCK * BLOCK
    last_update = -1
    for k in range(len(schedule)):
        turn = schedule[k]
        row = turn["row"]
        if row >= len(features):
            return False

        for unit in range(units):
            net = 0
            for j in range(size):
                net += weights[unit, j] * features[row, j]
            nets[k, unit] = net

            if not turn["learn"]:
                continue
            side = int(sides[row, unit])
            if (aims is None and side * (2 * net - rule.centre) >= rule.clearance) or not side:
                continue

            # A step is factor * x / 2**places.
            halvings = int(turn["shift"]) + (tally[EPOCHS] // rule.decay if rule.decay else 0)
            places = rule.rate_places + min(halvings, rule.max_shift)
            factor = -rule.rate if rule.reversible and turn["reverse"] else rule.rate
            if aims is None:
                factor *= side
            else:
                error = rounded(factor * (aims[row, unit] - net), places)
                factor, places = saturated(error, rule), rule.feature_places
                tally[SATURATIONS] += factor != error

            if pending is None:
                add(rule, weights[unit], factor, features[row], places)
                tally[SATURATIONS] += saturate(rule, weights[unit])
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
                tally[ROWS_IN_BATCH] = 0
                for unit in range(units):
                    tally[SATURATIONS] += saturate(rule, pending[unit])
                    for j in range(size):
                        weights[unit, j] = pending[unit, j]
    return True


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


def saturate(rule: Rule, weights: Array) -> int:
    """Bring one unit's weights back into their format. Returns how many had left it."""
    low = high = weights[0]
    for j in range(len(weights)):
        low, high = min(low, weights[j]), max(high, weights[j])
    count = 0
    if low < rule.lowest or high > rule.highest:
        for j in range(len(weights)):
            kept = saturated(weights[j], rule)
            count += kept != weights[j]
            weights[j] = kept
    return count


HELPERS = (rounded, saturated, add, saturate)
