"""The learning rules, as in the textbook. Read this first, and `hdl/perceptron.py` beside it.

Every number is an integer that counts the steps of its fixed-point format, so `times` rounds.
`x` is one row, and ends in the bias's input of 1. Each rule changes `weights` in place and returns
its error, which is 0 if it learned nothing. `epochs.py` calls them, and saturates the weights.
"""

from tlu.golden_model.fixed_point import Constants, Factor, saturated, times
from tlu.machine import Array


def net_of(weights: Array, x: Array) -> int:
    net = 0
    for j in range(len(x)):
        net += weights[j] * x[j]
    return net


def output_of(net: int, unit: Constants) -> int:
    if net == unit.threshold:
        return unit.tie
    return 1 if net > unit.threshold else 0


def update(weights: Array, factor: Factor, error: int, x: Array) -> None:
    for j in range(len(x)):
        weights[j] += times(factor, error * x[j])


def perceptron_rule(
    weights: Array, x: Array, net: int, target: int, rate: Factor, unit: Constants
) -> int:
    """w ← w + rate · (target − output) · x"""
    output = output_of(net, unit)
    if unit.margin_starts <= net <= unit.margin_ends:  # too close to call, so it counts as wrong
        output = 1 - target
    if output != target:
        update(weights, rate, target - output, x)
    return target - output


def delta_rule(
    weights: Array, x: Array, net: int, target: int, rate: Factor, unit: Constants
) -> int:
    """w ← w + rate · (target − net) · x"""
    error = times(rate, target - net)
    update(weights, unit.input_step, saturated(error, unit), x)
    return error


def hebb_rule(weights: Array, x: Array, target: int, rate: Factor) -> int:
    """w ← w + target · x, whatever the net is. The target is 1 only for the row's own class."""
    if target:
        update(weights, rate, target, x)
    return target


def joint_rule(
    weights: Array, x: Array, nets: Array, target: int, rate: Factor, unit: Constants
) -> int:
    """With a unit for each class: the target's moves toward `x`, and its best rival's away."""
    rival = 1 if target == 0 else 0
    for other in range(len(nets)):
        if other != target and nets[other] > nets[rival]:
            rival = other
    lead = nets[target] - nets[rival]
    wrong = lead < 0 or (lead == 0 and rival < target)  # the first class wins a tie
    if wrong or lead <= unit.margin_ends:
        update(weights[target], rate, +1, x)
        update(weights[rival], rate, -1, x)
        return 1
    return 0
