"""A new scaling for a model whose stream of rows has left the range that it was scaled to."""

from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from tlu.data import Dataset
from tlu.defaults import formats, least_squares, weights
from tlu.defaults.columns import Columns
from tlu.defaults.inputs import inputs_of, scaled_inputs
from tlu.defaults.presets import with_preset
from tlu.defaults.scaling import STANDARD
from tlu.defaults.shape import shape_of
from tlu.model import Model
from tlu.model.encoding import Scaling
from tlu.options import TrainingOptions
from tlu.spec.formats import Format

MOST_SPREAD = 3
"""Recent rows have left a column's range if they lie this many deviations out, on average."""


class Rescaled(NamedTuple):
    unconverted: Model
    """with the new scaling and the old weights"""
    converted: Model | None = None
    """with weights that give the same nets as before. Tables have none"""
    moved: bool = False
    """False if the far cells were only wild ones, and no scale has changed"""


def follow_range(
    model: Model, options: TrainingOptions, recent: Dataset, new: Dataset
) -> Rescaled | None:
    """`None` if the `new` rows, the last of the `recent` ones, suit the model as it is."""
    settings, options = model.settings, with_preset(options)
    held = settings.input_format
    old = inputs_of(model, held).scaling
    if not (old and options.scale):
        return None
    means, deviations = np.array(old.means), np.array(old.deviations)
    limit = _reach_of(held)
    if (np.abs(new.x - means) <= min(limit, _reach_of(STANDARD)) * deviations).all():
        return None

    fresh = scaled_inputs(options, shape_of(settings), settings.rule, model.schema, recent)
    assert fresh.scaling
    columns = Columns.of(recent.x, without_outliers=bool(model.schema.classes))
    spread = np.hypot(columns.means - means, columns.deviations)
    moved = (columns.reach_from(means) > limit * deviations) | (spread > MOST_SPREAD * deviations)
    scaling = Scaling.of(
        np.where(moved, fresh.scaling.means, means),
        np.where(moved, np.maximum(fresh.scaling.deviations, deviations), deviations),
    )
    if not moved.any():
        return Rescaled(_with_scaling(model, scaling, held))
    if settings.tables:  # whose thresholds count steps of this format
        return Rescaled(_with_scaling(model, scaling, held), moved=True)

    wider = options.input_format or formats.covering(held, fresh.format)
    unconverted = _with_scaling(model, scaling, wider)
    if settings.rule == "delta" and options.rate is None:
        # The rate was lowered to suit rows that are no longer so long, and is chosen anew.
        unconverted = replace(unconverted, settings=replace(unconverted.settings, rate=Fraction(1)))
    return Rescaled(unconverted, _converted(model, unconverted, options), moved=True)


def _reach_of(held: Format) -> float:
    return float(-held.lowest * held.step)


def _with_scaling(model: Model, scaling: Scaling, held: Format) -> Model:
    raw = model.settings.raw_input
    settings = replace(
        model.settings, input_format=held, raw_input=raw and scaling.on_chip(raw.code)
    )
    return replace(model, settings=settings, scaling=None if raw else scaling)


def _converted(model: Model, rescaled: Model, options: TrainingOptions) -> Model | None:
    """`rescaled`, with weights and formats that keep what `model` has learned, if any can."""
    offsets, gains = model.standardization
    new_offsets, new_gains = rescaled.standardization
    real = model.weights_before((offsets - new_offsets) * new_gains, gains / new_gains)
    settings = rescaled.settings
    inputs, held = settings.input_format, settings.weight_format
    needed = formats.holding("--weight-format", formats.magnitude(real), held.places)
    if options.weight_format and needed.width > held.width:
        return None
    if not options.input_format:  # the old range must still have as many steps
        places = model.settings.input_format.places + round(np.log2((gains / new_gains).max()))
        places = max(inputs.places, min(places, least_squares.MOST_PLACES))
        inputs = Format(inputs.width - inputs.places + places, places)
    held = formats.covering(held, needed)
    init = weights.to_raw([list(map(Fraction, unit)) for unit in real.tolist()], held)
    settings = replace(settings, input_format=inputs, weight_format=held, init=init)
    return replace(rescaled, settings=settings)
