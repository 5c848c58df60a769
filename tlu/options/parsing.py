"""Option values, from the command line's text or from Python's own types."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from typing import Any

from tlu import limits
from tlu.errors import InputError
from tlu.spec.formats import Code, Format

Parser = Callable[[Any], Any]
UNBOUNDED = 1 << 63


def real(value: Any) -> Fraction:
    """The number as written: 0.1 is one tenth, and 1/8 is allowed too."""
    if isinstance(value, Fraction):
        return value
    if re.fullmatch(r"[-+]?\d{1,200}/0*[1-9]\d{0,199}", str(value).strip()):
        return Fraction(str(value))
    try:
        number = Decimal(str(value))
    except InvalidOperation:
        raise InputError(f"{value!r} is not a number") from None
    if not number.is_finite():
        raise InputError(f"{value!r} is not a finite number")
    if max(abs(number.adjusted()), len(number.as_tuple().digits)) > limits.DECIMAL_EXPONENT:
        raise InputError(f"{value!r} is past the limit of {limits.DECIMAL_EXPONENT} digits")
    return Fraction(number)


def positive(value: Any) -> Fraction:
    if real(value) <= 0:
        raise InputError(f"it must be above 0, not {value}")
    return real(value)


def whole(low: int, high: int = UNBOUNDED) -> Parser:
    def parse(value: Any) -> int:
        number = value if type(value) is int else real(value)
        if number.denominator != 1:
            raise InputError(f"{value!r} is not a whole number")
        if number < low and high == UNBOUNDED:
            raise InputError(f"it must be {low} or more, not {number}")
        limits.require_between("it", int(number), low, high)
        return int(number)

    return parse


def share(value: Any) -> float:
    if not 0 < real(value) < 1:
        raise InputError(f"{value!r} is not between 0 and 1")
    return float(real(value))


def one_of(*choices: str) -> Parser:
    def parse(value: Any) -> str:
        word = value.lower() if isinstance(value, str) else None  # reports write ECP5-25F
        if word not in choices:
            raise InputError(f"{value!r} is not one of {', '.join(choices)}")
        return word

    return parse


def or_words(parse: Parser, **words: Any) -> Parser:
    """`parse`, except for some words that stand for values of their own."""
    return lambda value: words[value] if isinstance(value, str) and value in words else parse(value)


def flag(value: Any) -> bool:
    if value not in (True, False):
        raise InputError(f"{value!r} is not True or False")
    return bool(value)


def flag_or_weights(value: Any) -> bool | tuple[float, ...]:
    return tuple(map(float, reals(value))) if isinstance(value, tuple) else flag(value)


def names(value: Any) -> tuple[str, ...]:
    if isinstance(value, str) or not hasattr(value, "__iter__"):
        value = str(value).split(",")
    return tuple(str(name).strip() for name in value)


def reals(value: Any) -> tuple[Fraction, ...]:
    """Comma-separated or nested numbers, flattened."""
    if isinstance(value, str):
        return tuple(map(real, value.split(",")))
    if not hasattr(value, "__iter__"):
        return (real(value),)
    return tuple(number for item in value for number in reals(item))


def widths(value: Any) -> tuple[int, ...]:
    return tuple(map(whole(2, limits.FORMAT_BITS), reals(value)))


def number_format(value: Any) -> Format:
    return value if isinstance(value, Format) else Format.parse(str(value))


def code(value: Any) -> Code:
    return value if isinstance(value, Code) else Code.parse(str(value))


@dataclass(frozen=True)
class Noise:
    """The chance, at each presentation, that an input or target is wrong, or an update reversed."""

    input: Fraction = Fraction(0)
    target: Fraction = Fraction(0)
    update: Fraction = Fraction(0)

    def __bool__(self) -> bool:
        return bool(self.input or self.target or self.update)


def noise(value: Any) -> Noise:
    """`0.05` for inputs and targets alike, or any of `input=P,target=P,update=P`."""
    text = str(value) if "=" in str(value) else f"input={value},target={value}"
    chances = {}
    for kind, _, chance in (part.partition("=") for part in text.split(",")):
        chances[one_of("input", "target", "update")(kind.strip())] = real(chance)
        if not 0 <= real(chance) <= 1:
            raise InputError(f"{chance!r} is not a probability from 0 to 1")
    return Noise(**chances)
