"""Each block, on every value of a few widths, against Python's own integers and fractions."""

from fractions import Fraction

import pytest
from amaranth import Module, Signal, signed, unsigned
from amaranth.sim import Simulator

from tlu.hdl.arithmetic import quotient, round_off, round_off_negated, saturate, times


def everywhere(shape, function):
    """`function` of a signal, evaluated for each value that the signal can have."""
    value, results = Signal(shape), {}
    result = function(value)
    lowest = -(1 << shape.width - 1) if shape.signed else 0

    async def bench(ctx):
        for number in range(lowest, lowest + (1 << shape.width)):
            ctx.set(value, number)
            results[number] = ctx.get(result)

    simulator = Simulator(Module())
    simulator.add_testbench(bench)
    simulator.run()
    return results


@pytest.mark.parametrize("places", range(8))
def test_rounding_is_to_nearest_and_ties_to_even(places):
    results = everywhere(signed(6), lambda v: round_off(v, places))
    assert results == {n: round(Fraction(n, 2**places)) for n in range(-32, 32)}


@pytest.mark.parametrize("places", range(8))
@pytest.mark.parametrize("shape", [signed(6), unsigned(6)])
def test_rounding_and_negating_at_once(shape, places):
    results = everywhere(shape, lambda v: round_off_negated(v, places))
    assert results == {n: -round(Fraction(n, 2**places)) for n in results}


@pytest.mark.parametrize("width", [2, 5, 6, 7])
def test_saturation_holds_the_ends_and_says_so(width):
    expected = {n: max(-(2 ** (width - 1)), min(n, 2 ** (width - 1) - 1)) for n in range(-32, 32)}
    assert everywhere(signed(6), lambda v: saturate(v, width)[0]) == expected
    assert everywhere(signed(6), lambda v: saturate(v, width)[1]) == {
        n: n != e for n, e in expected.items()
    }


@pytest.mark.parametrize("constant", [-41, -8, 0, 1, 3, 7, 10, 205, 255, 10**20])
def test_a_constant_product_takes_no_multiplier(constant):
    assert everywhere(signed(5), lambda v: times(v, constant)) == {
        n: n * constant for n in range(-16, 16)
    }
    assert "(*" not in repr(times(Signal(signed(5)), constant))


@pytest.mark.parametrize("divisor", [1, 2, 3, 7, 13, 28, 64])
def test_division_by_a_constant(divisor):
    assert everywhere(unsigned(10), lambda v: quotient(v, divisor)) == {
        n: n // divisor for n in range(1024)
    }
