"""Learning, one row after another, in integers.

These functions run as they stand on Python integers of any size. `tlu.jit` hands the same
source to Numba for values that fit in 64 bits, which is why they are plain loops.
"""

from typing import NamedTuple

from tlu.machine import Array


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
    just_under_half = (1 << (places - 1)) - 1
    odd = (value >> places) & 1
    return (value + just_under_half + odd) >> places


def saturated(value: int, rule: Rule) -> int:
    return min(max(value, rule.lowest), rule.highest)


def present(
    rule: Rule,
    features: Array,  # rows × weights: inputs, their products, and 1 for the bias
    sides: Array,  # rows × units: +1 for target 1, -1 for target 0, 0 if the unit sits out
    aims: Array,  # rows × units: the net that the delta rule wants
    schedule: Array,
    weights: Array,
    pending: Array,  # the weights plus the updates of the open batch
    tally: Array,  # the four counts below, from one call to the next
    nets: Array,
) -> bool:
    """Fill in `nets` for each row of the schedule, and learn from those that ask for it.

    Returns False, at once, on meeting a row that does not exist.
    """
    units, size = weights.shape
    epochs, rows_in_batch, updates, saturations = tally[0], tally[1], tally[2], tally[3]
    for k in range(len(schedule)):
        turn = schedule[k]
        row = turn["row"]
        if row >= len(features):
            return False
        updated = takes_part = False

        for unit in range(units):
            net = 0
            for j in range(size):
                net += weights[unit, j] * features[row, j]
            nets[k, unit] = net

            side = int(sides[row, unit])
            takes_part |= side != 0
            wrong = (side > 0) & (net < rule.high_enough) | (side < 0) & (net > rule.low_enough)
            if turn["learn"] & (wrong | rule.delta & (side != 0)):
                halvings = int(turn["shift"]) + (epochs // rule.decay if rule.decay else 0)
                miss = aims[row, unit] - net if rule.delta else side
                if rule.reversible and turn["reverse"]:
                    miss = -miss
                moved, saturated_error = learn(rule, pending[unit], features[row], miss, halvings)
                updated |= moved
                saturations += saturated_error
                if rule.batch == 1:
                    saturations += settle(rule, weights[unit], pending[unit])

        updates += updated
        epochs += int(turn["last"])
        if rule.batch > 1:
            rows_in_batch += int(turn["learn"] and takes_part)
            if rows_in_batch == rule.batch or turn["last"]:
                rows_in_batch = 0
                for unit in range(units):
                    saturations += settle(rule, weights[unit], pending[unit])
    tally[0], tally[1], tally[2], tally[3] = epochs, rows_in_batch, updates, saturations
    return True


def learn(rule: Rule, pending: Array, x: Array, miss: int, halvings: int) -> tuple[bool, bool]:
    """Add `rate * miss * x` to one unit. Returns whether it moved, and if its error saturated."""
    places = rule.rate_places + min(halvings, rule.max_shift)
    factor = exact = rule.rate * miss
    if rule.delta:
        exact = rounded(factor, places)
        factor, places = saturated(exact, rule), rule.feature_places
    for j in range(rule.learned):
        pending[j] += rounded(factor * x[j], places)
    return factor != 0, factor != exact


def settle(rule: Rule, weights: Array, pending: Array) -> int:
    """End a batch for one unit. Returns how many of its weights saturated."""
    low = high = pending[0]
    for j in range(len(weights)):
        weights[j] = pending[j]
        low, high = min(low, pending[j]), max(high, pending[j])
    count = 0
    if low < rule.lowest or high > rule.highest:
        for j in range(len(weights)):
            weights[j] = saturated(pending[j], rule)
            count += weights[j] != pending[j]
            pending[j] = weights[j]
    return count


HELPERS = (rounded, saturated, learn, settle)
