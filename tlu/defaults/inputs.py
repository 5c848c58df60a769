"""How the data's values become a core's inputs: their scaling and their format."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Self

import numpy as np

from tlu.data import Dataset, Schema
from tlu.data.frames import frame_rows
from tlu.defaults import formats, least_squares, scaling
from tlu.defaults.columns import Columns, sample_rows
from tlu.defaults.formats import Base
from tlu.defaults.request import Request
from tlu.defaults.scaling import STANDARD
from tlu.defaults.summary import labelled_targets
from tlu.errors import InputError, OptionError, spelled
from tlu.golden_model.frame import frame_features
from tlu.golden_model.stages import slide
from tlu.machine import Array
from tlu.model.encoding import Scaling, quantize
from tlu.model.metrics import real
from tlu.options import TrainingOptions
from tlu.settings import CoreSettings, RawInput
from tlu.spec import Shape
from tlu.spec.formats import Format
from tlu.spec.stages import Frame, Window
from tlu.wording import counted, listed, quoted

MANY_INPUTS = 256
NARROW = Format(4, 0)
"""For tables on many inputs, where comparators and the row's register are most of the logic."""
FRAME_PLACES, MOST_CODE_BITS = 6, 16
"""Kernels take small differences between samples. With no data, codes keep up to so many bits."""
UNROUNDED_PLACES = 32
TOO_FEW_LEVELS, ENOUGH_LEVELS = 5, 10
"""The values that rounding leaves to the middle half of a column. In Q4.4 a normal one has 21."""
REACH_UNDER_PRODUCTS = 1.5
"""The delta rule's rate must suit the longest row, and powers make a far row much longer still."""
PLACES_UNMEASURED = 10
"""For a regression with too many weights, or too few rows, to measure what it needs."""


@dataclass(frozen=True)
class Inputs:
    format: Format
    scaling: Scaling | None = None
    raw_input: RawInput | None = None
    """the same scaling, where the core does it instead of the host"""
    why_wider: str | None = None
    """why the format has more than the usual 8 bits"""
    notes: tuple[str, ...] = ()
    frame: Frame | None = None

    @classmethod
    def of(cls, on_chip: RawInput | None, on_host: Scaling | None, into: Format) -> Self:
        return cls(into, Scaling.of_chip(on_chip) if on_chip else on_host, on_chip)

    @property
    def row_format(self) -> Format:
        """Of what the products, tables or weights get: a frame's counts, or else the inputs."""
        return self.frame.format if self.frame else self.format

    def frames(self, data: Dataset, length: int, rows: Array | None = None) -> Array:
        """The samples of those frames, one after another, in steps of `format`."""
        places = frame_rows(data, length)[slice(None) if rows is None else rows]
        return quantize(data.x[places.ravel()], self.format, self.scaling)[0]

    def windows(self, data: Dataset, window: int, rows: Array | None = None) -> Array:
        """The window, or the counts, that each of the labelled `rows` ends, in `row_format`."""
        if self.frame:
            samples = self.frames(data, self.frame.length, rows)
            return frame_features(self.frame, self.format.width, samples)
        x = data.x if rows is None or window > 1 else data.x[rows]
        raw, _ = quantize(x, self.format, self.scaling)
        return raw if window == 1 else _windows(raw, data, window, rows)

    def real_windows(self, data: Dataset, window: int, rows: Array | None = None) -> Array:
        return real(self.windows(data, window, rows), self.row_format.one)


def choose_inputs(request: Request, base: Base) -> Inputs:
    """A saved model's weights depend on its scaling. A board leaves the scaling to the host."""
    options, shape, summary = request.options, request.shape, request.summary
    saved, unchangeable = request.saved, request.unchangeable
    if options.input_format and saved:
        _require_usable(options.input_format, saved.settings)
    decimal = unchangeable and unchangeable.weight_format.base == 10
    if decimal and bool(options.input_format) != bool(options.weight_format):
        both = f"{spelled('input_format')} and {spelled('weight_format')}"
        raise InputError(f"this model is decimal: give both {both}")

    fixed = options.input_format or (unchangeable.input_format if unchangeable else None)
    if saved:
        earlier = saved.settings.input_format
        if not (fixed or shape.tables or shape.frame or options.scale):
            fixed = formats.no_narrower(_unscaled_format(request, base), earlier)
        return Inputs.of(saved.settings.raw_input, saved.scaling, fixed or earlier)
    if unchangeable and unchangeable.raw_input:
        return Inputs.of(unchangeable.raw_input, None, fixed or unchangeable.input_format)
    if not (summary.schema and summary.data):
        if shape.frame and shape.raw_input and not fixed:
            bits = min(max(shape.raw_input.width, STANDARD.width), MOST_CODE_BITS)
            fixed = Format(bits, bits - STANDARD.width + STANDARD.places)
        return _full_scale(shape, fixed or STANDARD)
    if options.scale:
        return scaled_inputs(request, fixed)
    code, count = shape.raw_input, shape.inputs
    unit_gain = RawInput(code, (0,) * count, (Fraction(1),) * count) if code else None
    return Inputs(fixed or _unscaled_format(request, base), None, unit_gain)


def scaled_inputs(request: Request, into: Format | None) -> Inputs:
    """Scaled so that 8 bits hold them, and given more only where 8 would lose something."""
    options, shape, summary = request.options, request.shape, request.summary
    assert summary.schema
    assert summary.data
    schema, data, columns = summary.schema, summary.data, summary.columns
    usual = columns.without_outliers(data.x, None if shape.regress else data.y)
    notes = [_outlier_note(schema, k, usual, clipped=not shape.regress) for k in usual.outliers]
    columns = columns if shape.regress else usual  # a fitted line needs a far value's exact size
    if into in (None, NARROW) and _can_be_narrow(options, shape, columns):
        return Inputs(NARROW, scaling.fill_format(columns, NARROW))

    products = request.rule == "delta" and shape.degree > 1 and options.rate is None
    most_reach = REACH_UNDER_PRODUCTS if products and not shape.frame else None
    chosen = scaling.standardize(
        columns, whole_centres=bool(shape.raw_input), most_reach=most_reach
    )

    why_wider = None
    if into:
        notes += _crowding_notes(schema, columns, chosen, into)
    elif options.exact:
        into = Format(formats.FINE_PLACES + 16, formats.FINE_PLACES)
    else:
        whole_bits, for_range = _whole_bits(shape, schema, columns, chosen)
        places, for_places = _places(shape, schema, data, columns, chosen, whole_bits)
        into = Format(whole_bits + places, places)
        if reasons := " and ".join(filter(None, [for_range, for_places])):
            why_wider = f"Inputs have {into.width} bits, not {STANDARD.width}, {reasons}."
    raw_input = chosen.on_chip(shape.raw_input) if shape.raw_input else None
    return Inputs(into, chosen, raw_input, why_wider, tuple(notes))


def _require_usable(asked: Format, saved: CoreSettings) -> None:
    if (saved.tables or saved.frame) and asked.step != saved.input_format.step:
        problem = f"has another step than {saved.input_format}, which the model's thresholds count"
        raise OptionError("input_format", problem, asked)


def _unscaled_format(request: Request, base: Base) -> Format:
    data = request.summary.data
    assert data
    if not request.options.exact:
        return formats.resolving_format("input_format", data.x, STANDARD.places)
    # The delta rule's rate is rounded to as many bits as the inputs have.
    least = formats.FINE_PLACES if request.rule == "delta" else 0
    return formats.exact_format("input_format", data.x, base, least)


def _full_scale(shape: Shape, into: Format) -> Inputs:
    """With no data to go by, the codes' whole range becomes the input format's."""
    if not (code := shape.raw_input):
        return Inputs(into)
    middle = (code.lowest + code.highest + 1) // 2
    gain = into.step * Fraction(2) ** (into.width - code.width)
    return Inputs.of(RawInput(code, (middle,) * shape.inputs, (gain,) * shape.inputs), None, into)


def _can_be_narrow(options: TrainingOptions, shape: Shape, columns: Columns) -> bool:
    """Whether sixteen even levels do for each column, as they do for pixels."""
    free = not (shape.raw_input or options.exact)
    if not (free and shape.tables and shape.width > MANY_INPUTS) or shape.frame or columns.outliers:
        return False
    steps = (columns.highs - columns.lows) / (NARROW.highest - NARROW.lowest)
    return bool((steps <= columns.coarsest_steps(2)).all())


def _whole_bits(
    shape: Shape, schema: Schema, columns: Columns, by: Scaling
) -> tuple[int, str | None]:
    """The bits before the point, and why, if they are more than usual."""
    means, deviations = np.array(by.means), np.array(by.deviations)
    reach = columns.reach_from(means)
    longest = schema.feature_names[int((reach / deviations).argmax())]
    why = f"to hold the long tail of {quoted(longest)}"
    # Past the last threshold tables give the same answer, but a fitted line goes on.
    if not (schema.classes or shape.tables or shape.frame):
        reach = reach + scaling.NEW_ROWS_REACH * (columns.highs - columns.lows)
        why = f"to follow new rows to {scaling.NEW_ROWS_REACH} times the training range"
    if code := shape.raw_input:
        reach = np.minimum(reach, np.maximum(code.highest - means, means - code.lowest))
    usual = STANDARD.width - STANDARD.places
    needed = int((reach / deviations).max() * 1.015).bit_length() + 1
    return (needed, why) if needed > usual else (usual, None)


def _places(
    shape: Shape, schema: Schema, data: Dataset, columns: Columns, by: Scaling, whole_bits: int
) -> tuple[int, str | None]:
    """The bits after the point, and why, if they are more than usual."""
    places, why = STANDARD.places, None
    if (columns.coarsest_steps(TOO_FEW_LEVELS) / by.deviations).min() < STANDARD.step:
        steps = columns.coarsest_steps(ENOUGH_LEVELS) / by.deviations
        places = min(formats.bits_below_one(steps.min()), least_squares.MOST_PLACES)
        why = f"to keep the usual values of {quoted(schema.feature_names[steps.argmin()])} apart"
    if shape.frame:
        return max(places, FRAME_PLACES), "to keep small differences between samples"
    unrounded = Inputs(Format(whole_bits + UNROUNDED_PLACES, UNROUNDED_PLACES), by)
    measured = _places_to_fit(shape, data, unrounded, places)
    if measured > places:
        kept = "small differences that decide the class" if schema.classes else "the fit's accuracy"
        return measured, f"to keep {kept}"
    return places, why


def _places_to_fit(shape: Shape, data: Dataset, unrounded: Inputs, least: int) -> int:
    """Columns that are fine enough alone may not be together, as when two nearly cancel."""
    targets = labelled_targets(data)
    weights = shape.width + 1 if shape.tables else shape.active_weights
    rows = sample_rows(len(targets), weights)
    if not least_squares.can_fit(len(rows), weights):
        return max(least, PLACES_UNMEASURED) if shape.regress and not shape.tables else least
    inputs = unrounded.real_windows(data, shape.window, rows)
    if shape.regress:
        values = targets[rows].astype(float)
        return least_squares.places_for_values(inputs, values, shape.degree, least)
    return max(
        least_squares.places_for_classes(inputs, node, shape.degree, least)
        for node in targets[rows].T
    )


def _windows(samples: Array, data: Dataset, window: int, rows: Array | None) -> Array:
    windows, _ = slide(Window(window), samples)
    windows = windows if data.labelled is None else windows[data.labelled]
    return windows if rows is None else windows[rows]


def _outlier_note(schema: Schema, k: int, columns: Columns, *, clipped: bool) -> str:
    far = columns.outliers[k]
    fate = "Far values do not set the scale, and are clipped on their own side."
    if not clipped:
        cure = spelled("missing", f"{far[0]:g}")
        fate = f"The fit follows far values too, unless {cure} marks them."
    return (
        f"{quoted(schema.feature_names[k])} has {counted(len(far), 'far value')}, such as "
        f"{far[0]:g}, where all others are from {columns.lows[k]:g} to {columns.highs[k]:g}. "
        f"{fate}"
    )


def _crowding_notes(schema: Schema, columns: Columns, by: Scaling, into: Format) -> list[str]:
    steps = columns.coarsest_steps(1) / by.deviations
    crowded = [schema.feature_names[k] for k in np.flatnonzero(steps < float(into.step))]
    if not crowded:
        return []
    return [f"In {into}, most rows of {listed(crowded)} round to about one value."]
