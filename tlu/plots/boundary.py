"""The rows, and where a model's weights put the boundary between their classes."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array

from tlu.data import Dataset
from tlu.golden_model import classes
from tlu.machine import Array
from tlu.model import Model
from tlu.model.metrics import wrong_rows
from tlu.plots.page import COLOURS
from tlu.plots.view import FEW_ROWS, View
from tlu.report.text import beside
from tlu.spec.formats import Format
from tlu.training.inference import infer
from tlu.wording import counted

MARKERS = "os^Dv"
GRID, COARSE_GRID, MOST_FEATURES_ON_GRID = 300, 120, 40
MOST_IN_LEGEND = 10
ARROW = 0.2
"""The weight vector's length, as a share of the picture's side."""
LONGEST_NAMES = 16
BEHIND_THE_ROWS = 2.5
"""The layer for words, which must hide no row."""


def draw_boundary(axes: Axes, model: Model, view: View, title: str) -> None:
    line = Line.of(model, view)
    if view.hidden:
        title += f"\n{counted(view.hidden, 'other feature')} estimated from these two"
    axes.set_title(f"{title}\n{line.equation()}" if line else title)
    names = [model.schema.feature_names[k] for k in view.shown]
    steps = GRID if view.x.shape[1] <= MOST_FEATURES_ON_GRID else COARSE_GRID
    spans = np.linspace(view.low, view.high, steps)
    if model.settings.spec.regression:
        axes.scatter(view.x, view.y.astype(float), s=16, color=COLOURS[0], alpha=0.6)
        axes.autoscale_view()
        axes.plot(spans, model.nets(spans), color="black", scaley=False)
        axes.set(xlabel=names[0], ylabel=model.schema.target_names[0])
        return
    _regions(axes, model, view, spans)
    axes.set(xlabel=names[0], ylabel=names[1], xlim=spans[[0, -1], 0], ylim=spans[[0, -1], 1])
    axes.set_box_aspect(1)
    if line:
        line.draw_weight_vector(axes)


def _regions(axes: Axes, model: Model, view: View, spans: Array) -> None:
    across, up = np.meshgrid(*spans.T)
    nets = view.nets(model, np.column_stack([across.ravel(), up.ravel()]))
    # These nets lie between the core's steps, so they are judged with a far finer one.
    fine = replace(model.settings, weight_format=Format(128, 64), init=None, floor=None)
    chosen = classes.decide(fine.spec, nets * fine.spec.net_one)

    kinds, points, regions = _kinds(model, view.y, chosen)
    colours = to_rgba_array(COLOURS)[np.arange(len(kinds)) % len(COLOURS)]
    axes.pcolorfast(
        spans[[0, -1], 0], spans[[0, -1], 1], colours[regions.reshape(up.shape)], alpha=0.15
    )
    edges = [(regions == k) - 0.5 for k in np.unique(regions)]
    thickness = 0.5 if model.settings.tables else 1.2
    for edge in nets.T - float(fine.threshold) if fine.spec.outputs.binary else edges:
        if edge.min() < 0 < edge.max():
            axes.contour(across, up, edge.reshape(up.shape), [0], colors="k", linewidths=thickness)

    if model.settings.floor:
        scores = classes.scores(fine.spec, nets * fine.spec.net_one) / fine.spec.net_one
        unknown = scores.astype(float).reshape(up.shape) < float(model.settings.floor)
        axes.contourf(across, up, unknown, [0.5, 1.5], colors="grey", alpha=0.4)

    size = 70 if len(view.x) < FEW_ROWS else 22 if len(view.x) < 500 else 10
    style: dict[str, Any] = {"s": size, "edgecolor": "white", "lw": 0.4, "zorder": 3}
    dots = {}
    for k in np.unique(points):
        own, marker = view.points[points == k], MARKERS[k % len(MARKERS)]
        label = ", ".join(model.labels(kinds[k]))
        dots[label] = axes.scatter(*own.T, color=colours[k], marker=marker, **style)
    if len(dots) > MOST_IN_LEGEND:
        dots.clear()
    # Seen in two of its features, a row may lie on the wrong side and still be right.
    if view.hidden and (wrong := _really_wrong(model, view)).any():
        across, up = view.points[wrong].T
        dots["wrong"] = axes.scatter(across, up, s=size, c="black", marker="x", zorder=4, lw=1)
    legend: dict[str, Any] = {"ncols": len(dots) or 1, "markerscale": (50 / size) ** 0.5}
    axes.figure.legend(dots.values(), dots, loc="lower left", frameon=False, **legend)


def _kinds(model: Model, targets: Array, chosen: Array) -> tuple[Array, Array, Array]:
    """What gets a colour, and then the index among those kinds of each row, and of each point."""
    if model.settings.nodes == 1:
        return np.arange(model.settings.classes)[:, None], targets[:, 0], chosen[:, 0]
    # With several nodes, it is each combination of their outputs. The rows' own come first, so
    # that they keep their colours from frame to frame.
    everything = np.vstack([targets, chosen])
    kinds, firsts, members = np.unique(everything, axis=0, return_index=True, return_inverse=True)
    order = firsts.argsort()
    members = order.argsort()[members]
    return kinds[order], members[: len(targets)], members[len(targets) :]


def _really_wrong(model: Model, view: View) -> Array:
    return wrong_rows(infer(model, Dataset(view.x, None), "golden").results.classes, view.y)


class Line:
    """The boundary of one unit on two features. It is at right angles to the weight vector."""

    def __init__(self, model: Model, view: View) -> None:
        (weights,) = model.weights_in_user_units
        self._model, self._view = model, view
        self._weights, self._bias = weights[list(view.shown)], weights[-1]

    @classmethod
    def of(cls, model: Model, view: View) -> Self | None:
        """`None` if the model's boundary is not one straight line in this view."""
        spec = model.settings.spec
        straight = model.settings.degree == 1 and not spec.tables
        is_line = straight and spec.units == 1 and not (spec.regression or view.hidden)
        return cls(model, view) if is_line else None

    def equation(self) -> str:
        """In the file's own units, as the axes are."""
        first, second, bias = map(self._shown, (*self._weights, self._bias))
        if not self._weights.any():
            return f"w = (0, 0), bias {bias}: there is no line"
        names = [self._model.schema.feature_names[k] for k in self._view.shown]
        if len("".join(names)) > LONGEST_NAMES:
            names = ["x", "y"]
        terms = f"{first}·{names[0]} {_signed(second)}·{names[1]} {_signed(bias)}"
        return f"{terms} = {float(self._model.settings.threshold):g}"

    def draw_weight_vector(self, axes: Axes) -> None:
        """From the middle of the line toward the side where the unit outputs 1."""
        weights, view, ends = self._weights, self._view, self.ends()
        if not weights.any():
            return
        spans = view.high - view.low
        on_page = weights * spans  # which keeps the right angle, however the axes are stretched
        start = ends.mean(axis=0) if len(ends) else view.low + spans / 2
        end = start + ARROW * spans * on_page / np.linalg.norm(on_page)
        arrow = {"arrowstyle": "-|>", "color": "black", "lw": 1.5, "shrinkA": 0, "shrinkB": 0}
        axes.annotate("", end, start, arrowprops=arrow, annotation_clip=False, zorder=5)
        label = f"w = ({self._shown(weights[0])}, {self._shown(weights[1])})"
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
            axes.annotate(
                remark, top_left, xycoords="axes fraction", va="top", zorder=BEHIND_THE_ROWS
            )

    def ends(self) -> Array:
        """The two points where the line leaves the picture, or none if it misses the picture."""
        (left, bottom), (right, top) = self._view.low, self._view.high
        corners = np.array([(left, bottom), (right, bottom), (right, top), (left, top)])
        excess = corners @ self._weights + self._bias - float(self._model.settings.threshold)
        ends = []
        for here, there in ((0, 1), (1, 2), (2, 3), (3, 0)):
            if (excess[here] > 0) != (excess[there] > 0):
                share = excess[here] / (excess[here] - excess[there])
                ends.append(corners[here] + share * (corners[there] - corners[here]))
        return np.reshape(ends, (-1, 2))

    def _shown(self, weight: float) -> str:
        largest = 0 if self._model.scaling else np.abs(self._model.weights).max()
        return beside(weight, largest, digits=4)


def _signed(number: str) -> str:
    return f"− {number[1:]}" if number.startswith("-") else f"+ {number}"
