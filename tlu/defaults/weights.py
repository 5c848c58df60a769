"""The weights: where they start, and the format that holds them as they grow."""

import math
from fractions import Fraction
from typing import Literal, NamedTuple

from tlu.defaults import formats
from tlu.defaults.summary import Summary
from tlu.errors import InputError
from tlu.machine import Array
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


class Room(NamedTuple):
    """What a weight format must hold."""

    largest: Fraction
    places: int

    def widened(self, bits: int) -> "Room":
        return Room(self.largest * 2**bits, self.places)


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


def sharing_the_mean(shape: CoreSettings, targets: Array) -> RealWeights:
    """Tables have no bias, so a place that no row has taught must add its part of the mean."""
    spec = shape.spec
    shares = targets.astype(float).mean(axis=0) / spec.features.size
    return [[Fraction(share)] * spec.weights_per_unit for share in shares.tolist()]


def to_raw(weights: RealWeights | None, held: Format) -> RawWeights | None:
    return tuple(tuple(round(w * held.one) for w in unit) for unit in weights) if weights else None


def usual_room(
    rule: Rule, shape: CoreSettings, inputs: Format, summary: Summary, *, joint: bool
) -> Room:
    """How large weights usually get, and the binary places that hold their steps."""
    if shape.tables and rule.is_delta:
        # Every table adds to the net, so no one weight has to be large.
        largest = 4 * summary.largest_target / math.isqrt(summary.typical_length)
        return Room(largest, _places_of_error(rule, summary) + SPARE_PLACES // 2)
    if shape.tables:
        return Room(STEPS_IN_TABLES * rule.rate, _places_of_rate(rule))
    if rule.is_delta:
        return Room(summary.largest_weight, _places_of_error(rule, summary) + SPARE_PLACES)
    longest_step = rule.rate * formats.largest_input(inputs)
    # A bias may have to cross the whole margin on its own. Under the joint rule two units
    # share the margin, and only the difference between their biases counts.
    largest = max(256 * longest_step, (1 if joint else 4) * Fraction(rule.margin or 0))
    return Room(largest, inputs.places + _places_of_rate(rule))


def exact_room(
    rule: Rule,
    shape: CoreSettings,
    inputs: Format,
    summary: Summary,
    starts: RealWeights | None,
    epochs: int,
    base: Literal[2, 10],
) -> Room:
    """So much that a perceptron never rounds or saturates, and the delta rule hardly does."""
    if rule.is_delta:
        largest = 1024 * summary.largest_weight
        return Room(largest, _places_of_error(rule, summary) + formats.FINE_PLACES)
    # No run can go further than by its longest step on every row of every epoch.
    steps = summary.rows * max(epochs, 1)
    reach = rule.rate * formats.largest_input(inputs) ** shape.degree * steps
    finest = rule.rate * inputs.step**shape.degree / 2**rule.max_shift
    places = formats.exact_places([finest, *(w for unit in starts or () for w in unit)], base)
    if places is None:
        places = formats.bits_below_one(finest) + formats.FINE_PLACES // 2
    return Room(_largest(starts) + reach + 1, places)


def with_starts(room: Room, shape: CoreSettings, starts: RealWeights | None) -> Room:
    """Table weights are meant to saturate. Others must be able to grow from where they start."""
    growth = 1 if shape.tables else 2
    return Room(max(room.largest, growth * _largest(starts)), room.places)


def format_for(
    room: Room,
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


def _largest(weights: RealWeights | None) -> Fraction:
    return max((abs(w) for unit in weights or () for w in unit), default=Fraction(0))


def _places_of_rate(rule: Rule) -> int:
    places = formats.bits_below_one(rule.rate) + 4
    if is_dyadic(rule.rate):
        places = min(rule.rate.denominator.bit_length() - 1, places + 4)
    return places + rule.max_shift


def _places_of_error(rule: Rule, summary: Summary) -> int:
    return formats.bits_below_one(rule.rate * Fraction(summary.least_error) / 2**rule.max_shift)
