"""The learning rule's constants: its targets, its rate, how that decays, and its margin."""

import math
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from tlu.defaults import formats
from tlu.defaults.inputs import Inputs
from tlu.defaults.magnitudes import Magnitudes
from tlu.defaults.plan import most_epochs
from tlu.defaults.request import Request
from tlu.defaults.scaling import STANDARD
from tlu.errors import OptionError, spelled
from tlu.options import parsing
from tlu.settings import CoreSettings
from tlu.spec import Shape
from tlu.spec.formats import Format
from tlu.spec.rule import LEVELS, RuleName

MARGIN_IN_STEPS = 4
TABLES_MANY_ROWS = 30_000
"""From here on, so many rows teach each table weight that a wide margin would saturate it."""
BALANCED_MARGIN = 4
"""A rare row comes round many times in a balanced epoch, so each visit must count for less."""
ROWS_PER_HALVING = 8000
MOST_ROWS_PER_HALVING = 1_000_000
DEFAULT_MAX_SHIFT = 8
TABLES_DECAY = 4
TABLES_MAX_SHIFT = 4
"""Each halving costs every weight a bit, and tables have many weights."""

Levels = tuple[Fraction, Fraction]


class Constants(NamedTuple):
    """The fields are those of `CoreSettings`."""

    rule: RuleName
    batch: int
    rate: Fraction
    margin: Fraction | None
    decay: int | None
    max_shift: int


def choose_constants(request: Request, sizes: Magnitudes) -> Constants:
    """An existing core's constants hold if its rule does. New rows may slow its delta rule."""
    options, shape, summary = request.options, request.shape, request.summary
    rule, batch, existing = request.rule, request.batch, request.existing
    same = existing if existing and existing.rule == rule else None
    must_suit_rows = (
        rule == "delta" and options.rate is None and not (same and request.unchangeable)
    )

    rate = options.rate if options.rate is not None else same.rate if same else Fraction(1)
    if must_suit_rows:
        # At the highest stable rate, tables would fit each row exactly, noise and all.
        rate = min(rate, sizes.stable_rate / (4 if shape.tables else 1))

    margin = same.margin if same else None
    if options.margin != "auto":
        margin = options.margin
    elif not same and rule == "perceptron" and (summary.for_training or shape.tables):
        # Tables learn badly without a margin, so they get one even with no training data.
        margin = _margin(shape, summary.rows, sizes) * rate
        if options.balance and not shape.tables:
            margin *= BALANCED_MARGIN

    decay = same.decay if same and options.max_shift != 0 else None
    if options.decay != "auto":
        decay = options.decay
    elif must_suit_rows and summary.for_training and options.max_shift != 0:
        decay = TABLES_DECAY if shape.tables else _decay(rate, batch, sizes, most_epochs(request))

    max_shift = options.max_shift
    if max_shift is None:
        usual = usual_max_shift(tables=bool(shape.tables))
        max_shift = (same.max_shift if same else 0) or (usual if decay else 0)
    return Constants(rule, batch, rate, margin, decay, max_shift)


def finer_margin(request: Request, constants: Constants, inputs: Inputs) -> Fraction | None:
    """Where the inputs needed more places, the usual margin may drown what those places hold."""
    more_places = inputs.format.places - STANDARD.places if inputs.why_wider else 0
    is_chosen = request.options.margin == "auto" and not (request.existing or request.shape.tables)
    if not (more_places and constants.margin and is_chosen) or inputs.frame:
        return None
    return constants.margin / 4**more_places  # a net grows with the square of the inputs' size


def choose_levels(request: Request) -> Levels:
    """The delta rule's targets. An exact run takes two numeric labels as they are written."""
    options, summary, unchangeable = request.options, request.summary, request.unchangeable
    classes = set(summary.schema.classes) if summary.schema else set()
    if not (request.rule == "delta" and options.exact and len(classes) == 1):
        return unchangeable.levels if unchangeable else LEVELS
    try:
        low, high = map(parsing.real, classes.pop())
    except ValueError:  # not two classes, or not numbers
        return LEVELS
    one = (options.weight_format or Format(2, formats.FINE_PLACES)).one
    levels = Fraction(round(low * one), one), Fraction(round(high * one), one)
    if unchangeable and levels != unchangeable.levels:
        raise OptionError("textbook", "would aim the delta rule at other targets than the core's")
    return levels


def choose_threshold(request: Request, levels: Levels) -> Fraction:
    options, existing = request.options, request.existing
    if options.threshold is not None:
        return options.threshold
    if existing and existing.levels == levels:
        return existing.threshold
    return (levels[0] + levels[1]) / 2


def choose_floor(request: Request) -> Fraction | None:
    """With `reject`, the floor starts at 0, and training finds it as it does the weights."""
    options, existing = request.options, request.existing
    if not options.reject:
        return existing.floor if existing and options.floor is None else options.floor
    if options.floor is not None:
        raise OptionError("reject", f"and {spelled('floor')} both set the floor")
    if not request.summary.data:
        raise OptionError("reject", f"needs rows to train on: give {spelled('floor')}")
    return Fraction(0)


def usual_max_shift(*, tables: bool) -> int:
    return TABLES_MAX_SHIFT if tables else DEFAULT_MAX_SHIFT


def with_shift(settings: CoreSettings) -> CoreSettings:
    """For a core on a bus: as many halvings of its rate as still let an input of 1 teach it."""
    steps = int(settings.rate * settings.weight_format.one)
    # Larger inputs can move a weight where an input of 1 cannot, but tables have no others.
    fewest = 0 if settings.tables else 1
    halvings = min(max(steps.bit_length() - 1, fewest), DEFAULT_MAX_SHIFT)
    return replace(settings, max_shift=settings.max_shift or halvings)


def _margin(shape: Shape, rows: int, sizes: Magnitudes) -> int:
    """A few times as far as one update at rate 1 moves its own row's net."""
    steps = MARGIN_IN_STEPS
    if shape.tables:
        steps = 8 if rows < TABLES_MANY_ROWS else 2
    units_moved = 2 if shape.outputs.joint else 1
    return steps * units_moved * sizes.typical_length


def _decay(rate: Fraction, batch: int, sizes: Magnitudes, epochs: int) -> int | None:
    """A constant rate leaves the delta rule jumping around its minimum, unless it sees all rows."""
    if batch >= sizes.rows:
        return None
    to_calm = math.ceil(ROWS_PER_HALVING * min(batch, 8) / sizes.rows)
    # All the later rates together travel as far as the first, which must therefore go half the way.
    rows_to_arrive = min(sizes.settling / float(rate) / 2, MOST_ROWS_PER_HALVING)
    to_arrive = min(math.ceil(rows_to_arrive / sizes.rows), epochs // 10)
    return max(2, to_calm, to_arrive)
