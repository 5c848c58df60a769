"""A new scaling for a stream whose rows have left the range that its first ones had."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from tlu.data import Dataset
from tlu.defaults import Summary, formats, least_squares
from tlu.defaults.gaps import find_gaps
from tlu.defaults.inputs import Inputs, scaled_inputs
from tlu.defaults.request import Request
from tlu.defaults.scaling import STANDARD
from tlu.defaults.weights import Start
from tlu.model import Model
from tlu.model.encoding import Scaling
from tlu.options import TrainingOptions
from tlu.spec.formats import Format
from tlu.training.inference import infer

MOST_SPREAD = 3
"""Recent rows have left a column's range if they lie this many deviations out, on average."""


def follow_range(
    model: Model, typed: TrainingOptions, recent: Dataset, new: Dataset, *, keep_nets: bool
) -> Model:
    """`model` itself, unless the `new` rows, the last of the `recent` ones, need a new scaling."""
    settings, options = model.settings, typed.with_preset()
    old = Inputs.of(settings.raw_input, model.scaling, settings.input_format).scaling
    if not (old and options.scale):
        return model
    means, deviations = np.array(old.means), np.array(old.deviations)
    limit = min(_reach_of(settings.input_format), _reach_of(STANDARD))
    if (np.abs(model.gaps.filled(new.x) - means) <= limit * deviations).all():
        return model

    summary = Summary.of(model.schema, recent)
    if not model.gaps.placeholders:
        model = replace(model, gaps=find_gaps(summary, may_guess=not settings.raw_input)[0])
    summary = summary.filled(model.gaps)
    columns = summary.columns.without_outliers(
        model.gaps.filled(recent.x)
    )  # one odd row moves nothing
    moved = columns.reach_from(means) > _reach_of(settings.input_format) * deviations
    moved |= np.hypot(columns.means - means, columns.deviations) > MOST_SPREAD * deviations
    if not moved.any():
        return model

    fresh = scaled_inputs(Request(options, summary, model), options.input_format)
    assert fresh.scaling
    scaling = Scaling.of(
        np.where(moved, fresh.scaling.means, means),
        np.where(moved, np.maximum(fresh.scaling.deviations, deviations), deviations),
    )
    raw = settings.raw_input
    settings = replace(settings, raw_input=raw and scaling.on_chip(raw.code))
    if not (options.input_format or settings.tables):  # whose thresholds count the format's steps
        settings = replace(
            settings, input_format=formats.covering(settings.input_format, fresh.format)
        )
    if settings.rule == "delta" and options.rate is None and not settings.tables:
        # The rate was lowered to suit rows that are no longer so long, and is chosen anew.
        settings = replace(settings, rate=Fraction(1))
    rescaled = replace(model, settings=settings, scaling=None if raw else scaling)
    converted = keep_nets and not settings.tables and _with_same_nets(model, rescaled, options)
    if not converted:
        return rescaled

    def loss(candidate: Model) -> float:
        evaluation = infer(candidate, recent, "golden").evaluation
        return evaluation.mistakes if model.schema.classes else evaluation.errors.mse

    # A weight that was mere noise in the old range is huge in the new, and slow to unlearn.
    return min(converted, rescaled, key=loss)


def _reach_of(inputs: Format) -> float:
    return float(-inputs.lowest * inputs.step)


def _with_same_nets(model: Model, rescaled: Model, options: TrainingOptions) -> Model | None:
    """`rescaled`, with weights and formats that keep what `model` has learned, if any can."""
    offsets, gains = model.standardization
    new_offsets, new_gains = rescaled.standardization
    real = model.weights_before((offsets - new_offsets) * new_gains, gains / new_gains)
    settings = rescaled.settings
    inputs, weights = settings.input_format, settings.weight_format
    needed = formats.holding("weight_format", formats.magnitude(real), weights.places)
    if options.weight_format and needed.width > weights.width:
        return None
    if not options.input_format:  # the old range must still have as many steps
        places = model.settings.input_format.places + round(np.log2((gains / new_gains).max()))
        places = max(inputs.places, min(places, least_squares.MOST_PLACES))
        inputs = Format(inputs.width - inputs.places + places, places)
    weights = formats.covering(weights, needed)
    init = Start.of([list(map(Fraction, unit)) for unit in real.tolist()]).in_steps_of(weights)
    settings = replace(settings, input_format=inputs, weight_format=weights, init=init)
    return replace(rescaled, settings=settings)
