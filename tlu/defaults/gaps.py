"""What counts as a missing value among numbers, and what takes its place."""

import math
import re

import numpy as np

from tlu.defaults.columns import FAR_GAP
from tlu.defaults.request import Request
from tlu.defaults.summary import Summary
from tlu.errors import spelled
from tlu.machine import Array
from tlu.model.encoding import Gaps, Placeholder, numbers_among
from tlu.wording import quoted

_NINES = re.compile(r"-?9{3,}(\.9+)?")


def choose_gaps(request: Request) -> tuple[Gaps, list[str]]:
    """Also gives a note on each placeholder that was guessed."""
    summary, saved = request.summary, request.saved
    if not (summary.schema and summary.data):
        return saved.gaps if saved else Gaps((0.0,) * request.shape.inputs), []
    if saved and saved.schema.missing == summary.schema.missing:
        return saved.gaps, []
    # A core that takes raw codes would see the nines themselves, and a detector must see them.
    sees_nines = request.shape.raw_input or summary.sizes.anomaly
    may_guess = bool(request.options.scale) and not sees_nines
    return find_gaps(summary, may_guess=may_guess)


def find_gaps(summary: Summary, *, may_guess: bool) -> tuple[Gaps, list[str]]:
    """A number's fill is its column's lower median, which is whole if the values are."""
    assert summary.schema
    assert summary.data
    schema, x, columns = summary.schema, np.asarray(summary.data.x, float), summary.columns
    names, given = schema.feature_names, numbers_among(schema.missing)
    fills = [fill for feature in schema.features for fill in feature.inputs_if_missing]
    del fills[len(names) :]  # with a frame per line, the later samples of the same channels
    numeric = [k for k, fill in enumerate(fills) if fill is None]
    marks = dict.fromkeys(numeric, given)
    lows, highs, notes = columns.lows.tolist(), columns.highs.tolist(), []
    # Sorting every long column would take longer than training. One with gaps is worth it.
    medians = columns.sample[(len(columns.sample) - 1) // 2].tolist()

    for k in numeric:
        if may_guess and not schema.missing and (nines := _far_nines(x[:, k], lows[k], highs[k])):
            marks[k] = [nines]
            notes.append(
                f"took {nines:g} in {quoted(names[k])} for a missing value; "
                f"with {spelled('missing', 'NA')} it is a reading"
            )
        fills[k] = medians[k]
        if marks[k] or math.isnan(lows[k]):
            readings = x[~(np.isnan(x[:, k]) | np.isin(x[:, k], marks[k])), k]
            fills[k] = float(np.quantile(readings, 0.5, method="lower")) if len(readings) else 0.0

    known = [fill or 0.0 for fill in fills]
    placeholders = (Placeholder(k, mark, mark, known[k]) for k in numeric for mark in marks[k])
    return Gaps(tuple(known), tuple(placeholders)), notes


def _far_nines(column: Array, low: float, high: float) -> float | None:
    """An end of the column such as 9999 or -999, if it lies far from all the other values."""
    if math.isnan(low):
        low, high = np.fmin.reduce(column), np.fmax.reduce(column)
    for end in (low, high):
        if _NINES.fullmatch(f"{end:.15g}"):
            others = column[(column != end) & ~np.isnan(column)]
            if len(others) and 0 < FAR_GAP * np.ptp(others) < np.abs(others - end).min():
                return float(end)
    return None
