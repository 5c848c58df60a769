"""Learning, one row after another, in integers.

These functions run as they stand on Python integers of any size. `tlu.jit` hands the same
source to Numba for values that fit in 64 bits, which is why they are plain loops.
"""

from typing import NamedTuple

from tlu.machine import Array

EPOCHS, ROWS_IN_BATCH, UPDATES, SATURATIONS = range(4)
"""Places in the `tally` array, which carries a model's counts from call to call."""


class Rule(NamedTuple):
    """The settings, as integers in the steps of whatever they apply to."""

    delta: bool
    high_enough: int  # a perceptron with target 1 learns while its net is below this
    low_enough: int  # with target 0, while its net is above this
    rate: int  # the rate is rate / 2**rate_places
    rate_places: int
    feature_places: int
    lowest: int  # the ends of the weights' format
    highest: int
    learned: int  # how many weights of a unit may move: all, or all but the bias
    batch: int
    decay: int
    max_shift: int
    reversible: bool


def rounded(value: int, places: int) -> int:
    """`value / 2**places`, to the nearest integer and to the even one on a tie."""
    if places == 0:
        return value
    whole = value >> places
    rest = value - (whole << places)
    half = 1 << (places - 1)
    return whole + (rest > half or (rest == half and whole & 1 == 1))


def saturated(value: int, rule: Rule) -> int:
    return min(max(value, rule.lowest), rule.highest)


def present(
    rule: Rule,
    features: Array,  # rows × weights: inputs, their products, and 1 for the bias
    sides: Array,  # rows × units: +1 for target 1, -1 for target 0, 0 if the unit sits out
    aims: Array,  # rows × units: the net that the delta rule wants
    known: Array,  # rows: whether the target is one of the classes
    schedule: Array,
    weights: Array,
    pending: Array,  # the weights plus the updates of the open batch
    touched: Array,  # units: whether `pending` has any
    tally: Array,
    nets: Array,
) -> None:
    """Fill in `nets` for each row of the schedule, and learn from those that ask for it."""
    units, size = weights.shape
    for k in range(len(schedule)):
        turn = schedule[k]
        row = turn["row"]
        learns = turn["learn"] and known[row]
        updated = False

        for unit in range(units):
            net = 0
            for j in range(size):
                net += weights[unit, j] * features[row, j]
            nets[k, unit] = net

            side = int(sides[row, unit])
            if not learns or side == 0:
                continue
            wrong = (side > 0) & (net < rule.high_enough) | (side < 0) & (net > rule.low_enough)
            if not (rule.delta or wrong):
                continue

            halvings = int(tally[EPOCHS]) // rule.decay if rule.decay else 0
            places = rule.rate_places + min(halvings + int(turn["shift"]), rule.max_shift)
            sign = -1 if rule.reversible and turn["reverse"] else 1
            if rule.delta:
                error = rounded(sign * rule.rate * (aims[row, unit] - net), places)
                factor, places = saturated(error, rule), rule.feature_places
                tally[SATURATIONS] += factor != error
            else:
                factor = sign * side * rule.rate

            if factor != 0:
                updated = touched[unit] = True
                for j in range(rule.learned):
                    pending[unit, j] += rounded(factor * features[row, j], places)

        tally[UPDATES] += updated
        tally[ROWS_IN_BATCH] += learns
        tally[EPOCHS] += turn["last"]
        if tally[ROWS_IN_BATCH] == rule.batch or turn["last"]:
            tally[ROWS_IN_BATCH] = 0
            for unit in range(units):
                if touched[unit]:
                    touched[unit] = False
                    tally[SATURATIONS] += settle(rule, weights[unit], pending[unit])


def settle(rule: Rule, weights: Array, pending: Array) -> int:
    """End a batch for one unit. Returns how many of its weights saturated."""
    count = 0
    for j in range(len(weights)):
        weight = saturated(pending[j], rule)
        count += weight != pending[j]
        weights[j] = pending[j] = weight
    return count
