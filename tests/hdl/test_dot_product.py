"""Products from adders alone, against Python's own integers."""

import itertools
import random

import pytest
from amaranth import Module, Signal, signed
from amaranth.sim import Simulator

from tlu.hdl.arithmetic import total
from tlu.hdl.dot_product import products


def check(widths, cases):
    """`widths` has each lane's value and factor, and each case a number for each of those."""
    operands = [Signal(signed(width)) for lane in widths for width in lane]
    result = total(products(operands[::2], operands[1::2], in_logic=True))
    assert "(*" not in repr(result)

    async def bench(ctx):
        for case in cases:
            for operand, number in zip(operands, case, strict=True):
                ctx.set(operand, number)
            assert ctx.get(result) == sum(map(int.__mul__, case[::2], case[1::2])), case

    simulator = Simulator(Module())
    simulator.add_testbench(bench)
    simulator.run()


def every(width):
    return range(-(1 << width - 1), 1 << width - 1)


@pytest.mark.parametrize("widths", [[(3, 1)], [(4, 4)], [(3, 5)], [(2, 2), (2, 3)]], ids=str)
def test_every_small_product(widths):
    check(widths, itertools.product(*(every(width) for lane in widths for width in lane)))


@pytest.mark.parametrize("lanes", [3, 8, 11])
def test_many_lanes_of_uneven_widths(lanes):
    rng = random.Random(lanes)
    widths = [(rng.randint(2, 16), rng.randint(2, 9)) for _ in range(lanes)]
    ranges = [every(width) for lane in widths for width in lane]
    check(widths, [[rng.choice([r[0], r[-1], rng.choice(r)]) for r in ranges] for _ in range(40)])
