"""The learning rule and its constants: the rate, how that decays, and the margin."""

import math
from dataclasses import replace
from fractions import Fraction

from tlu.defaults.summary import Summary
from tlu.options import CoreOptions
from tlu.settings import CoreSettings
from tlu.spec import Rule
from tlu.spec.rule import RuleName

MARGIN_IN_STEPS = 4
TABLES_MARGIN_IN_STEPS = 2
ROWS_PER_HALVING = 8000
MOST_ROWS_PER_HALVING = 1_000_000
DEFAULT_MAX_SHIFT = 8
TABLES_DECAY = 4
TABLES_MAX_SHIFT = 4
"""Each halving costs every weight a bit, and tables have many weights."""


def choose_rule_name(
    options: CoreOptions, previous: CoreSettings | None, *, regress: bool
) -> RuleName:
    return options.rule or (previous.rule if previous else "delta" if regress else "perceptron")


def choose_rule(
    options: CoreOptions,
    given: Rule,
    shape: CoreSettings,
    summary: Summary,
    *,
    joint: bool,
    epochs: int,
    previous: Rule | None = None,
) -> Rule:
    """`given`, with its constants filled in. Those of a `previous` rule hold where they can."""
    if previous and previous.name != given.name:
        previous = None

    rate = previous.rate if previous else Fraction(1)
    if options.rate is not None:
        rate = options.rate
    elif given.is_delta:
        # At the highest stable rate, tables would fit each row exactly, noise and all.
        rate = min(rate, summary.stable_rate / (4 if shape.tables else 1))

    if options.margin != "auto":
        margin = options.margin
    elif previous:
        margin = previous.margin
    else:
        margin = None if given.is_delta else _margin(shape, summary, joint=joint) * rate

    if options.decay != "auto":
        decay = options.decay
    elif given.is_delta and options.rate is None and options.max_shift != 0:
        decay = TABLES_DECAY if shape.tables else _decay(rate, given.batch, summary, epochs)
    else:
        decay = previous.decay if previous and options.max_shift != 0 else None

    max_shift = options.max_shift
    if max_shift is None:
        usual = usual_max_shift(tables=bool(shape.tables))
        max_shift = (previous.max_shift if previous else 0) or (usual if decay else 0)
    return replace(given, rate=rate, margin=margin, decay=decay, max_shift=max_shift)


def usual_max_shift(*, tables: bool) -> int:
    return TABLES_MAX_SHIFT if tables else DEFAULT_MAX_SHIFT


def with_shift(settings: CoreSettings) -> CoreSettings:
    """For a core on a bus: as many halvings of its rate as still let an input of 1 teach it."""
    steps = int(settings.rate * settings.weight_format.one)
    # Larger inputs can move a weight where an input of 1 cannot, but tables have no others.
    fewest = 0 if settings.tables else 1
    halvings = min(max(steps.bit_length() - 1, fewest), DEFAULT_MAX_SHIFT)
    return replace(settings, max_shift=settings.max_shift or halvings)


def _margin(shape: CoreSettings, summary: Summary, *, joint: bool) -> int:
    """A few times as far as one update at rate 1 moves its own row."""
    steps = TABLES_MARGIN_IN_STEPS if shape.tables else MARGIN_IN_STEPS
    units_moved = 2 if joint else 1
    return steps * units_moved * summary.typical_length


def _decay(rate: Fraction, batch: int, summary: Summary, epochs: int) -> int | None:
    """A constant rate leaves the delta rule jumping around its minimum, unless it sees all rows."""
    if batch >= summary.rows:
        return None
    to_calm = math.ceil(ROWS_PER_HALVING * min(batch, 8) / summary.rows)
    # All the later rates together travel as far as the first, which must therefore go half the way.
    rows_to_arrive = min(summary.settling / float(rate) / 2, MOST_ROWS_PER_HALVING)
    to_arrive = min(math.ceil(rows_to_arrive / summary.rows), epochs // 10)
    return max(2, to_calm, to_arrive)
