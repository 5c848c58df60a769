"""The rows, and where a model's weights put the boundary between their classes."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array

from tlu.data import Dataset
from tlu.golden_model import classes
from tlu.machine import Array
from tlu.model import Model
from tlu.model.metrics import wrong_rows
from tlu.plots import line
from tlu.plots.page import COLOURS
from tlu.plots.view import FEW_ROWS, View
from tlu.spec.formats import Format
from tlu.training.inference import infer
from tlu.wording import counted

MARKERS = "os^Dv"
GRID, COARSE_GRID, MOST_FEATURES_ON_GRID = 300, 120, 40
MOST_IN_LEGEND = 10


def draw_boundary(axes: Axes, model: Model, view: View) -> None:
    names = [model.schema.feature_names[k] for k in view.shown]
    spans = np.linspace(
        view.low, view.high, GRID if view.x.shape[1] <= MOST_FEATURES_ON_GRID else COARSE_GRID
    )
    if model.settings.spec.regression:
        axes.scatter(view.x, view.y.astype(float), s=16, color=COLOURS[0], alpha=0.6)
        axes.autoscale_view()
        axes.plot(spans, model.nets(spans), color="black", scaley=False)
        axes.set(xlabel=names[0], ylabel=model.schema.target_names[0])
        return
    _regions(axes, model, view, spans)
    axes.set(xlabel=names[0], ylabel=names[1], xlim=spans[[0, -1], 0], ylim=spans[[0, -1], 1])
    axes.set_box_aspect(1)
    if line.is_drawn(model, view):
        line.draw_weight_vector(axes, model, view)


def caption(model: Model, view: View) -> str:
    if view.hidden:
        return f"{counted(view.hidden, 'other feature')} estimated from these two"
    return line.equation(model, view) if line.is_drawn(model, view) else ""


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
    """What gets a colour, and which of those each row and each point of the plane is."""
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
