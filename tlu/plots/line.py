"""One unit on two features: its boundary is a line, at right angles to its weight vector."""

import numpy as np
from matplotlib.axes import Axes

from tlu.machine import Array
from tlu.model import Model
from tlu.plots.view import View
from tlu.report.text import beside

ARROW = 0.2
"""Its length, as a share of the picture's side."""
LONGEST_NAMES = 16
BEHIND_THE_ROWS = 2.5
"""The layer for words, which must hide no row."""


def is_drawn(model: Model, view: View) -> bool:
    spec = model.settings.spec
    straight = model.settings.degree == 1 and not spec.tables
    return straight and spec.units == 1 and not (spec.regression or view.hidden)


def equation(model: Model, view: View) -> str:
    """In the file's own units, as the axes are."""
    weights, bias = _weights(model, view)
    if not weights.any():
        return f"w = (0, 0), bias {_shown(model, bias)}: there is no line"
    names = [model.schema.feature_names[k] for k in view.shown]
    if len("".join(names)) > LONGEST_NAMES:
        names = ["x", "y"]
    first, second, constant = (_shown(model, w) for w in (*weights, bias))
    terms = f"{first}·{names[0]} {_signed(second)}·{names[1]} {_signed(constant)}"
    return f"{terms} = {float(model.settings.threshold):g}"


def draw_weight_vector(axes: Axes, model: Model, view: View) -> None:
    """From the middle of the line toward the side where the unit outputs 1."""
    weights, _ = _weights(model, view)
    if not weights.any():
        return
    ends = _ends(model, view)
    spans = view.high - view.low
    on_page = weights * spans  # which keeps the right angle, however the axes are stretched
    start = ends.mean(axis=0) if len(ends) else view.low + spans / 2
    end = start + ARROW * spans * on_page / np.linalg.norm(on_page)
    arrow = {"arrowstyle": "-|>", "color": "black", "lw": 1.5, "shrinkA": 0, "shrinkB": 0}
    axes.annotate("", end, start, arrowprops=arrow, annotation_clip=False, zorder=5)
    label = f"w = ({_shown(model, weights[0])}, {_shown(model, weights[1])})"
    axes.annotate(
        label,
        end,
        (0, 8 if on_page[1] >= 0 else -16),
        textcoords="offset points",
        ha="center",
        bbox={"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1},
        annotation_clip=False,
        zorder=BEHIND_THE_ROWS,
    )
    if not len(ends):
        remark = "The line is off the picture"
        top_left = (0.02, 0.98)
        axes.annotate(remark, top_left, xycoords="axes fraction", va="top", zorder=BEHIND_THE_ROWS)


def draw_earlier_line(axes: Axes, model: Model, view: View) -> None:
    axes.plot(*_ends(model, view).T, color="grey", linestyle="--", linewidth=1)


def _weights(model: Model, view: View) -> tuple[Array, float]:
    (weights,) = model.weights_in_user_units
    return weights[list(view.shown)], weights[-1]


def _ends(model: Model, view: View) -> Array:
    """The two points where the line leaves the picture, or none if it misses the picture."""
    weights, bias = _weights(model, view)
    (left, bottom), (right, top) = view.low, view.high
    corners = np.array([(left, bottom), (right, bottom), (right, top), (left, top)])
    excess = corners @ weights + bias - float(model.settings.threshold)
    ends = []
    for here, there in ((0, 1), (1, 2), (2, 3), (3, 0)):
        if (excess[here] > 0) != (excess[there] > 0):
            share = excess[here] / (excess[here] - excess[there])
            ends.append(corners[here] + share * (corners[there] - corners[here]))
    return np.reshape(ends, (-1, 2))


def _shown(model: Model, weight: float) -> str:
    largest = 0 if model.scaling else np.abs(model.weights).max()
    return beside(weight, largest, digits=4)


def _signed(number: str) -> str:
    return f"− {number[1:]}" if number.startswith("-") else f"+ {number}"
