"""The weights: where they start, and the format that holds them as they grow."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple, Self

from tlu.defaults import formats
from tlu.defaults.formats import PLAIN_WEIGHTS, Base
from tlu.defaults.magnitudes import Magnitudes
from tlu.defaults.plan import most_epochs
from tlu.defaults.request import Request
from tlu.defaults.rule import Constants
from tlu.defaults.summary import labelled_targets
from tlu.errors import OptionError
from tlu.seeds import stream
from tlu.settings import RawWeights
from tlu.spec import Shape
from tlu.spec.formats import Format, is_dyadic

STEPS_IN_TABLES = 128
"""A perceptron's table weights count so many steps either way, which is 8 bits."""
HEBB_WEIGHTS = Format(3, 0)
"""They stop at 3, so a class that has many rows does not outweigh one that has few."""
STEPS_FOR_COUNTS = 2048
SPARE_PLACES = 8
"""At the delta rule's slowest rate, an error of one part in 2**8 of the least still counts."""


class Start(NamedTuple):
    """Exact start weights, before they have a format: each is a count times `step`."""

    counts: RawWeights
    step: Fraction

    @classmethod
    def of(cls, units: Sequence[Sequence[Fraction]], repeats: int = 1) -> Self:
        one = math.lcm(*(weight.denominator for unit in units for weight in unit))
        counts = (tuple(int(weight * one) for weight in unit) * repeats for unit in units)
        return cls(tuple(counts), Fraction(1, one))

    @property
    def largest(self) -> Fraction:
        return max(max(map(max, self.counts)), -min(map(min, self.counts))) * self.step

    def in_steps_of(self, weights: Format) -> RawWeights:
        # Tables have many weights and few different ones, so each is rounded once.
        rounded = {n: round(n * self.step * weights.one) for n in set().union(*self.counts)}
        return tuple(tuple(map(rounded.__getitem__, unit)) for unit in self.counts)

    def rounding_notes(self, weights: Format) -> list[str]:
        spacing = (self.step * weights.one).denominator
        moved = sum(count % spacing > 0 for unit in self.counts for count in unit)
        by = f"by up to {float(weights.step / 2):g}"
        return [f"{moved:,} of the start weights were rounded to {weights}, {by}"] if moved else []


def choose_start(request: Request) -> Start | None:
    """`None` stands for zeros."""
    options, shape, summary = request.options, request.shape, request.summary
    saved, board = request.saved, request.board
    units, size = shape.units, shape.weights_per_unit
    if saved:
        return Start(saved.settings.start_weights, saved.settings.weight_format.step)
    if options.init == "random":
        hundredths = stream(options.seed or 0, "init").integers(-50, 51, (units, size))
        return Start.of([[Fraction(n, 100) for n in unit] for unit in hundredths.tolist()])
    if options.init is not None:
        if len(options.init) not in (size, units * size):
            order = "table after table" if shape.tables else "the bias last"
            each = f", or {units * size} for {units} units" if units > 1 else ""
            problem = f"needs {size} values, {order}{each}; it has {len(options.init)}"
            raise OptionError("init", problem)
        values = options.init * (units * size // len(options.init))
        return Start.of([values[unit * size : (unit + 1) * size] for unit in range(units)])
    if board:
        return Start(board.init, board.weight_format.step) if board.init else None
    if shape.tables and shape.regress and summary.data:
        # Tables have no bias, so a place that no row has taught must add its part of the mean.
        shares = labelled_targets(summary.data).astype(float).mean(axis=0) / shape.tables
        return Start.of([[Fraction(share)] for share in shares.tolist()], repeats=size)
    return None


class Room(NamedTuple):
    """What a weight format must hold."""

    largest: Fraction
    places: int


def choose_weight_format(
    request: Request,
    rule: Constants,
    sizes: Magnitudes,
    start: Start | None,
    inputs: Format,
    targets: Format | None,
    base: Base,
) -> Format:
    options, shape, existing = request.options, request.shape, request.existing
    if options.weight_format:
        return options.weight_format
    if request.unchangeable:
        return request.unchangeable.weight_format
    if rule.rule == "hebb":
        return existing.weight_format if existing else HEBB_WEIGHTS
    # Codes that nobody has centred need more room than Q8.8 to learn for long under a margin.
    if not (request.summary.for_training or shape.tables or (shape.raw_input and rule.margin)):
        # A rate that is chosen here brings the places that its small steps need.
        more = formats.bits_below_one(rule.rate) if options.rate is None else 0
        largest, places = -PLAIN_WEIGHTS.lowest * PLAIN_WEIGHTS.step, PLAIN_WEIGHTS.places + more
    else:
        start = start or Start(((0,),), Fraction(1))
        if options.exact and not shape.tables:
            largest, places = _exact_room(request, rule, sizes, inputs, start, base)
        else:
            largest, places = _usual_room(shape, rule, sizes, inputs)
        # Table weights are meant to saturate. Others must be able to grow from where they start.
        largest = max(largest, start.largest * (1 if shape.tables else 2))
    if targets:  # which a net must be able to equal
        places = max(places, targets.places - (0 if shape.tables else inputs.places))
    # A little less, so that a power of two does not cost a bit of its own.
    needed = formats.holding("weight_format", largest - Fraction(2, base**places), places, base)
    return formats.no_narrower(needed, existing.weight_format if existing else None)


def _usual_room(shape: Shape, rule: Constants, sizes: Magnitudes, inputs: Format) -> Room:
    """How large weights usually get, and the binary places that hold their steps."""
    if shape.tables and rule.rule == "delta":
        # Every table adds to the net, so no one weight has to be large.
        largest = 4 * sizes.largest_target / math.isqrt(shape.tables)
        return Room(largest, _places_of_error(rule, sizes) + SPARE_PLACES // 2)
    if shape.tables:
        return Room(STEPS_IN_TABLES * rule.rate, _places_of_rate(rule))
    if rule.rule == "delta":
        return Room(sizes.largest_weight, _places_of_error(rule, sizes) + SPARE_PLACES)
    if shape.frame:  # whose many counts are centred, and share the margin between them
        return Room(STEPS_FOR_COUNTS * rule.rate, inputs.places + _places_of_rate(rule))
    longest_step = rule.rate * _largest_input(inputs)
    # A bias may have to cross the whole margin on its own. Under the joint rule two units
    # share the margin, and only the difference between their biases counts.
    widest_bias = (1 if shape.outputs.joint else 4) * Fraction(rule.margin or 0)
    return Room(max(256 * longest_step, widest_bias), inputs.places + _places_of_rate(rule))


def _exact_room(
    request: Request, rule: Constants, sizes: Magnitudes, inputs: Format, start: Start, base: Base
) -> Room:
    """So much that a perceptron never rounds or saturates, and the delta rule hardly does."""
    shape, epochs = request.shape, most_epochs(request)
    if rule.rule == "delta":
        places = _places_of_error(rule, sizes) + formats.FINE_PLACES
        return Room(1024 * sizes.largest_weight, places)
    # No run can go further than by its longest step on every row of every epoch.
    reach = rule.rate * _largest_input(inputs) ** shape.degree * sizes.rows * max(epochs, 1)
    finest = rule.rate * inputs.step**shape.degree / 2**rule.max_shift
    exact = formats.exact_places([finest, start.step], base)
    if exact is None:
        exact = formats.bits_below_one(finest) + formats.FINE_PLACES // 2
    return Room(start.largest + reach + 1, exact)


def _largest_input(inputs: Format) -> Fraction:
    """The largest size in this format, or the bias's 1 if that is more."""
    return Fraction(max(inputs.one, -inputs.lowest), inputs.one)


def _places_of_rate(rule: Constants) -> int:
    places = formats.bits_below_one(rule.rate) + 4
    if is_dyadic(rule.rate):
        places = min(rule.rate.denominator.bit_length() - 1, places + 4)
    return places + rule.max_shift


def _places_of_error(rule: Constants, sizes: Magnitudes) -> int:
    return formats.bits_below_one(rule.rate * Fraction(sizes.least_error) / 2**rule.max_shift)
