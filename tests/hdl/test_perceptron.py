"""The one-clock unit, against the textbook."""

import pytest
from amaranth.sim import Simulator

from tlu.hdl import Perceptron

WORKED_EXAMPLE = [([0, 0, 1], 0), ([1, 1, 1], 1), ([1, 0, 1], 1), ([0, 1, 1], 0)]


def present(unit, rows):
    """The net of each row, and the weights after the last."""
    nets, weights = [], []

    async def bench(ctx):
        ctx.set(unit.learn, 1)
        for x, target in rows:
            ctx.set(unit.x, x)
            ctx.set(unit.target, target)
            nets.append(ctx.get(unit.net))
            await ctx.tick()
        weights.extend(map(ctx.get, unit.weights))

    simulator = Simulator(unit)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()
    return nets, weights


def test_the_worked_example():
    nets, weights = present(Perceptron([0, 0, 0, 0]), WORKED_EXAMPLE * 2)
    assert (nets, weights) == ([0, 0, 3, 3, 0, 1, 1, 0], [1, 0, 0, 0])


@pytest.mark.parametrize(("tie", "weights"), [(0, [1, 1]), (1, [1, -1])])
def test_either_tie_leaves_zero(tie, weights):
    assert present(Perceptron([0, 0], tie=tie), [([1], 1), ([-1], 0)])[1] == weights


def test_a_margin_learns_from_a_row_that_is_right():
    assert present(Perceptron([1, 0], margin=2), [([2], 1)] * 2) == ([2, 7], [3, 1])


def test_nothing_wraps():
    unit = Perceptron([-128, -128, 127], weight_bits=8)
    assert present(unit, [([-128, -128], 0)]) == ([32768 + 127], [0, 0, 126])
    assert present(Perceptron([100, -128], weight_bits=8, margin=99999), [([99], 1)])[1][0] == 127
