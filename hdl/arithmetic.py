"""Exact signed arithmetic, and the two ways to narrow a value: rounding and saturating."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from amaranth import Cat, Const, Mux, Value, signed, unsigned

from tlu.hdl.fields import named


def total(values: Sequence[Value]) -> Value:
    """The sum, as a balanced tree."""
    if len(values) <= 1:
        return values[0] if values else Const(0, 1)
    half = len(values) // 2
    return total(values[:half]) + total(values[half:])


def choose(index: Value, values: Sequence[Value]) -> Value:
    """`values[index]`, as a balanced tree. An index past the end picks one of them."""
    if len(values) == 1:
        return values[0]
    bit = (len(values) - 1).bit_length() - 1
    return Mux(index[bit], choose(index, values[1 << bit :]), choose(index, values[: 1 << bit]))


def signed_digits(constant: int) -> Iterator[tuple[int, int]]:
    """The fewest places, each with a digit of 1 or -1, that add up to `constant`."""
    for place in range(constant.bit_length() + 2):
        if constant & 1:
            # A run of ones is cheaper as one subtraction: 0111 = 1000 - 1.
            digit = 2 - (constant & 3)
            yield place, digit
            constant -= digit
        constant >>= 1


def times(value: Value, constant: int) -> Value:
    """`value * constant` from as few shifted copies as possible, so it takes no multiplier."""
    added = [value.shift_left(place) for place, sign in signed_digits(constant) if sign > 0]
    subtracted = [value.shift_left(place) for place, sign in signed_digits(constant) if sign < 0]
    return total(added) - total(subtracted) if subtracted else total(added)


def product(left: Value, right: Value) -> Value:
    """`left * right`, which takes a multiplier unless `right` is a constant or a single bit."""
    if isinstance(right, Const):
        return times(left, right.value)
    return Mux(right, left, 0) if right.shape() == unsigned(1) else left * right


def quotient(value: Value, divisor: int) -> Value:
    """`value // divisor` for an unsigned value, by multiplying with the reciprocal."""
    places = len(value) + divisor.bit_length()
    return times(value, -(-(1 << places) // divisor)).as_unsigned()[places:]


def places_of(gain: Fraction) -> int:
    """The bits after the point in `times(value, gain.numerator)`."""
    return gain.denominator.bit_length() - 1


def round_off(value: Value, places: int) -> Value:
    """Drop `places` low bits, rounding to nearest and ties to even."""
    if places == 0:
        return value
    kept, rounds_up = _cut_off(value, places)
    return kept + rounds_up


def round_off_negated(value: Value, places: int) -> Value:
    """`-round_off(value, places)`, from one adder instead of two in a row."""
    if places == 0:
        return -value
    kept, rounds_up = _cut_off(value, places)
    return ~kept + ~rounds_up  # that is, (-kept - 1) + (1 - rounds_up)


def _cut_off(value: Value, places: int) -> tuple[Value, Value]:
    """The bits that are kept, and whether rounding adds 1 to them."""
    if not value.shape().signed:
        value = Cat(value, Const(0, 1)).as_signed()
    if places >= len(value):
        return Const(0, signed(1)), Const(0, 1)
    kept = value.shift_right(places)
    half, below_half = value[places - 1], value[: places - 1]
    return kept, half & Cat(below_half, kept[0]).any()


def saturate(value: Value, width: int, name: str = "value") -> tuple[Value, Value]:
    """The nearest signed value of `width` bits, and whether that is not `value` itself."""
    if len(value) <= width:
        return value, Const(0)
    signs, negative = value[width - 1 :], value[-1]
    outside = named(signs.any() & ~signs.all(), f"{name}_saturates")
    end = named(Cat((~negative).replicate(width - 1), negative).as_signed(), f"{name}_limit")
    return Mux(outside, end, value[:width].as_signed()), outside
