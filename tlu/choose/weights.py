"""The weights: where they start, and the format that holds them as they grow."""

import math
from fractions import Fraction
from typing import Literal

from tlu.choose import formats
from tlu.choose.summary import Summary
from tlu.errors import InputError
from tlu.options import CoreOptions
from tlu.seeds import stream
from tlu.settings import CoreSettings, RawWeights
from tlu.spec import Rule
from tlu.spec.formats import Format, is_dyadic

RealWeights = list[list[Fraction]]

STEPS_IN_TABLES = 128
"""A perceptron's table weights count so many steps either way, which is 8 bits."""
SPARE_PLACES = 8
"""At the delta rule's slowest rate, an error of one part in 2**8 of the least still counts."""


def given_weights(options: CoreOptions, shape: CoreSettings) -> RealWeights | None:
    """What `--init` asks for."""
    units, size = shape.spec.units, shape.spec.weights_per_unit
    if options.init is None:
        return None
    if options.init == "random":
        hundredths = stream(options.seed or 0, "init").integers(-50, 51, (units, size))
        return [[Fraction(n, 100) for n in unit] for unit in hundredths.tolist()]
    if len(options.init) not in (size, units * size):
        order = "table after table" if shape.tables else "the bias last"
        each = f", or {units * size} for {units} units" if units > 1 else ""
        raise InputError(f"--init needs {size} values, {order}{each}; it has {len(options.init)}")
    values = list(options.init) * (units * size // len(options.init))
    return [values[unit * size : (unit + 1) * size] for unit in range(units)]


def start_weights(
    options: CoreOptions, shape: CoreSettings, previous: CoreSettings | None
) -> RealWeights | None:
    if not previous:
        return given_weights(options, shape)
    # Tables have many weights and few different ones, so each fraction is made once.
    step = previous.weight_format.step
    as_real = {raw: raw * step for raw in set().union(*previous.start_weights)}
    return [[as_real[raw] for raw in unit] for unit in previous.start_weights]


def to_raw(weights: RealWeights | None, held: Format) -> RawWeights | None:
    return tuple(tuple(round(w * held.one) for w in unit) for unit in weights) if weights else None


def perceptron_room(rule: Rule, inputs: Format) -> tuple[Fraction, int]:
    """How large a perceptron's weights usually get, and the binary places that hold its steps."""
    longest_step = rule.rate * formats.largest_input(inputs)
    # A bias may have to cross the whole margin on its own.
    largest = max(256 * longest_step, 4 * Fraction(rule.margin or 0))
    return largest, inputs.places + _places_of_rate(rule)


def exact_perceptron_room(
    rule: Rule,
    inputs: Format,
    degree: int,
    starts: list[Fraction],
    presentations: int,
    base: Literal[2, 10],
) -> tuple[Fraction, int]:
    """No run can go further than by its longest step on every row of every epoch."""
    reach = rule.rate * formats.largest_input(inputs) ** degree * presentations
    finest = rule.rate * inputs.step**degree / 2**rule.max_shift
    places = formats.exact_places([finest, *starts], base)
    if places is None:
        places = formats.bits_below_one(finest) + formats.FINE_PLACES // 2
    return max(map(abs, starts), default=Fraction(0)) + reach + 1, places


def tables_room(rule: Rule, summary: Summary) -> tuple[Fraction, int]:
    """Every table adds to the net, so no one weight has to be large."""
    if not rule.is_delta:
        return STEPS_IN_TABLES * rule.rate, _places_of_rate(rule)
    largest = 4 * summary.largest_target / math.isqrt(summary.typical_length)
    return largest, _places_of_error(rule, summary) + SPARE_PLACES // 2


def delta_room(rule: Rule, summary: Summary, *, exact: bool) -> tuple[Fraction, int]:
    largest = 64 * summary.largest_target / Fraction(summary.faintest_feature)
    if exact:
        return 1024 * largest, _places_of_error(rule, summary) + formats.FINE_PLACES
    return largest, _places_of_error(rule, summary) + SPARE_PLACES


def usual_room(
    rule: Rule, shape: CoreSettings, inputs: Format, summary: Summary
) -> tuple[Fraction, int]:
    """The largest weight to allow for, and the binary places."""
    if shape.tables:
        return tables_room(rule, summary)
    if rule.is_delta:
        return delta_room(rule, summary, exact=False)
    return perceptron_room(rule, inputs)


def format_for(
    room: tuple[Fraction, int],
    shape: CoreSettings,
    inputs: Format,
    targets: Format | None,
    base: Literal[2, 10] = 2,
) -> Format:
    """The narrowest with this `room`, in which a net can also equal any of the `targets`."""
    largest, places = room
    if targets:
        places = max(places, targets.places - (0 if shape.tables else inputs.places))
    # A little less, so that a power of two does not cost a bit of its own.
    return formats.holding("--weight-format", largest - Fraction(2, base**places), places, base)


def _places_of_rate(rule: Rule) -> int:
    places = formats.bits_below_one(rule.rate) + 4
    if is_dyadic(rule.rate):
        places = min(rule.rate.denominator.bit_length() - 1, places + 4)
    return places + rule.max_shift


def _places_of_error(rule: Rule, summary: Summary) -> int:
    return formats.bits_below_one(rule.rate * Fraction(summary.least_error) / 2**rule.max_shift)
