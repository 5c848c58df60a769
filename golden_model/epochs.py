"""Presenting rows to the rules, one after another: with batches, decay, tables and counting.

These loops and those of `perceptron.py` run as they stand on Python's integers of any size, and
Numba compiles the same source for values that fit in 64 bits. That is why they are so plain.
"""

from typing import NamedTuple

from tlu.golden_model import fixed_point, perceptron
from tlu.golden_model.fixed_point import Constants, Factor, saturated
from tlu.golden_model.perceptron import delta_rule, hebb_rule, joint_rule, net_of, perceptron_rule
from tlu.machine import Array

EPOCHS, ROWS_IN_BATCH, UPDATES, SATURATIONS = range(4)
"""Places in `counts`, which lasts from one call to the next."""


class Method(NamedTuple):
    """Which rule learns, and on what terms."""

    delta: bool
    hebb: bool
    joint: bool
    rate: Factor
    learned: int
    """How many of a row's features teach: all, or all but a fixed bias's."""
    batch: int
    decay: int
    max_shift: int
    reversible: bool


class Examples(NamedTuple):
    """Each array has a line per row."""

    features: Array
    """What the weights multiply. With tables, the index of the weight that each one addresses."""
    targets: Array
    """For each unit, the output or the net that it should give. Under the joint rule, the class."""
    teaches: Array
    """For each unit, whether the row is one for it to learn from."""


def present(
    method: Method,
    unit: Constants,
    examples: Examples,
    schedule: Array,
    weights: Array,
    sums: Array,
    counts: Array,
    nets: Array,
) -> None:
    """Fill in `nets` for each turn of the schedule, and learn from the turns that ask for it.

    Updates are added to `sums`, which are the weights themselves unless there are batches.
    """
    for k in range(len(schedule)):
        turn = schedule[k]
        x = examples.features[turn["row"]]
        for u in range(len(weights)):
            nets[k, u] = net_of(weights[u], x)
        if turn["learn"]:
            learn(method, unit, examples, turn, sums, x[: method.learned], nets[k], counts)
        counts[EPOCHS] += int(turn["last"])

        if method.batch > 1:
            counts[ROWS_IN_BATCH] += int(turn["learn"] and examples.teaches[turn["row"]].any())
            if counts[ROWS_IN_BATCH] == method.batch or turn["last"]:
                counts[ROWS_IN_BATCH] = 0
                for u in range(len(weights)):
                    saturate(sums[u], unit, counts)
                    for j in range(len(x)):
                        weights[u, j] = sums[u, j]


def present_to_tables(
    method: Method,
    unit: Constants,
    examples: Examples,
    schedule: Array,
    weights: Array,
    addressed: Array,
    ones: Array,
    counts: Array,
    nets: Array,
) -> None:
    """The same for tables: the rules see only the `addressed` weights, with inputs of 1."""
    for k in range(len(schedule)):
        turn = schedule[k]
        places = examples.features[turn["row"]]
        for u in range(len(weights)):
            for table in range(len(places)):
                addressed[u, table] = weights[u, places[table]]
            nets[k, u] = net_of(addressed[u], ones)
        if turn["learn"] and learn(method, unit, examples, turn, addressed, ones, nets[k], counts):
            for u in range(len(weights)):
                for table in range(len(places)):
                    weights[u, places[table]] = addressed[u, table]
        counts[EPOCHS] += int(turn["last"])


def learn(
    method: Method,
    unit: Constants,
    examples: Examples,
    turn: Array,
    weights: Array,
    x: Array,
    nets: Array,
    counts: Array,
) -> bool:
    """Apply the rule to each unit that the row teaches. Returns whether any of them learned."""
    targets, teaches = examples.targets[turn["row"]], examples.teaches[turn["row"]]
    rate = rate_for(method, turn, counts[EPOCHS])
    learned = False
    if method.joint and teaches[0]:
        learned = joint_rule(weights, x, nets, targets[0], rate, unit) != 0
    for u in range(len(weights)):
        if method.joint:
            error = int(learned)
        elif not teaches[u]:
            error = 0
        elif method.hebb:
            error = hebb_rule(weights[u], x, targets[u], rate)
        elif method.delta:
            error = delta_rule(weights[u], x, nets[u], targets[u], rate, unit)
            counts[SATURATIONS] += error != saturated(error, unit)
        else:
            error = perceptron_rule(weights[u], x, nets[u], targets[u], rate, unit)
        if error:
            learned = True
            if method.batch == 1:
                saturate(weights[u], unit, counts)
    counts[UPDATES] += learned
    return learned


def rate_for(method: Method, turn: Array, epochs_done: int) -> Factor:
    """The rate for one row: halved by decay and by the row's `shift`, and perhaps reversed."""
    decayed = epochs_done // method.decay if method.decay else 0
    halvings = min(decayed + int(turn["shift"]), method.max_shift)
    sign = -1 if method.reversible and turn["reverse"] else 1
    return Factor(sign * method.rate.numerator, method.rate.places + halvings)


def saturate(weights: Array, unit: Constants, counts: Array) -> None:
    """Bring one unit's weights back into their format, and count those that had left it."""
    outside = 0
    for j in range(len(weights)):
        outside += (weights[j] < unit.lowest_weight) | (weights[j] > unit.highest_weight)
    if outside:
        counts[SATURATIONS] += outside
        for j in range(len(weights)):
            weights[j] = saturated(weights[j], unit)


CALLED = (
    *(fixed_point.times, saturated, net_of, perceptron.output_of, perceptron.update),
    *(perceptron_rule, delta_rule, hebb_rule, joint_rule, learn, rate_for, saturate),
)
"""The functions that Numba must compile along with `present`."""
