"""What the delta rule aims at: the format of values to fit, or two levels for classes."""

from fractions import Fraction

from tlu.data import Dataset, Schema
from tlu.defaults import formats
from tlu.defaults.inputs import labelled_targets
from tlu.errors import InputError
from tlu.options import TrainingOptions, parsing
from tlu.settings import CoreSettings
from tlu.spec.formats import Format
from tlu.spec.rule import LEVELS

TARGET_PLACES = 12
"""below the targets' deviation"""


def choose_target_format(
    options: TrainingOptions,
    shape: CoreSettings,
    schema: Schema,
    data: Dataset,
    inputs: Format,
    before: CoreSettings | None,
) -> Format | None:
    if schema.classes and options.target_format:
        raise InputError("--target-format goes with --regress")
    if schema.classes or options.target_format:
        return options.target_format
    if options.exact:
        held = formats.exact_format("--target-format", labelled_targets(data), 2)
    else:
        held = formats.resolving_format("--target-format", labelled_targets(data), TARGET_PLACES)
    if given := options.weight_format:  # the net must be able to equal a target
        net_places = given.places + (0 if shape.tables else inputs.places * shape.degree)
        places = min(held.places, net_places)
        held = Format(max(2, held.width - held.places + places), places)
    return formats.no_narrower(held, before.target_format if before else None)


def choose_levels(options: TrainingOptions, schema: Schema) -> tuple[Fraction, Fraction]:
    """The delta rule's targets. An exact run takes two numeric labels as they are written."""
    if not options.exact or len(set(schema.classes)) != 1:
        return LEVELS
    try:
        low, high = map(parsing.real, schema.classes[0])
    except ValueError:  # not two classes, or not numbers
        return LEVELS
    one = (options.weight_format or Format(2, formats.FINE_PLACES)).one
    return Fraction(round(low * one), one), Fraction(round(high * one), one)
