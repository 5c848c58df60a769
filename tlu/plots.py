"""Pictures: the learning curve, the decision boundary, and a sweep."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import matplotlib
import numpy as np
from matplotlib.animation import PillowWriter
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tlu.data import Dataset, Schema
from tlu.errors import InputError
from tlu.files import replacing
from tlu.golden_model import classes
from tlu.machine import Array
from tlu.model import Model
from tlu.spec.formats import Format
from tlu.training.loop import Epoch
from tlu.training.session import Training

if TYPE_CHECKING:
    from tlu.sweep import Sweep

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c6d31", "#555555")
MARKERS = "os^Dv"
MOST_FRAMES, MOST_POINTS, GRID = 40, 4000, 400

STYLE: Any = {
    "text.parse_math": False,  # a label with dollar signs stays text
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "savefig.dpi": 110,
}


def require_drawable(path: Path, schema: Schema | None) -> None:
    """Refuse a picture that could not be made, before the work that it is to show."""
    kind = path.suffix.lower().lstrip(".")
    if kind == "gif":
        if not (schema and _has_a_map(schema)):
            raise InputError(
                "--plot: a .gif shows a moving boundary, which needs two features (see --ignore), "
                "or one with --regress"
            )
    elif kind == "pgf" or kind not in FigureCanvasBase.get_supported_filetypes():
        raise InputError(f"--plot: {path.name} should end in .png, .svg, .pdf or .gif")


def draw_training(path: Path, training: Training, data: Dataset) -> None:
    model, history, kept = training.model, training.run.history, training.run.kept
    mapped = _has_a_map(model.schema)
    with _figure(path, (10, 4.5) if mapped else (6, 4.5)) as (figure, draft):

        def draw(epoch: Epoch, *, up_to: int) -> None:
            figure.clear()
            # Fixed margins keep the frames of an animation in register.
            figure.subplots_adjust(left=0.08 if mapped else 0.14, right=0.98, top=0.93, bottom=0.19)
            _curve(figure.add_subplot(1, 1 + mapped, 1 + mapped), history, up_to, kept)
            if mapped:
                axes = figure.add_subplot(1, 2, 1, title=f"After epoch {epoch.number}")
                _map(axes, model.with_weights(epoch.weights), data)

        if path.suffix.lower() != ".gif":
            draw(kept, up_to=len(history))
            figure.savefig(draft)
            return
        # Early epochs move the boundary most, so they get the most frames.
        numbers = np.unique(np.geomspace(1, len(history), MOST_FRAMES).round().astype(int))
        writer = PillowWriter(fps=4)
        with writer.saving(figure, draft, dpi=80):
            for number in numbers:
                draw(history[number - 1], up_to=number)
                writer.grab_frame()
            draw(kept, up_to=len(history))
            for _ in range(8):
                writer.grab_frame()


def draw_sweep(path: Path, sweep: "Sweep") -> None:
    scores = np.array(sweep.scores, float)
    size = 1.8 + 0.8 * scores.shape[1], 1.4 + 0.5 * scores.shape[0]
    with _figure(path, size) as (figure, draft):
        figure.set_layout_engine("constrained")
        axes = figure.add_subplot(xlabel="weights", ylabel="inputs")
        axes.set_title(
            f"Hold-out {sweep.measure}; boxed: the narrowest that loses nothing", size=10
        )
        colours = "RdYlGn_r" if sweep.measure == "rmse" else "RdYlGn"
        axes.imshow(scores, cmap=colours, alpha=0.55, aspect="auto")
        axes.set_xticks(range(scores.shape[1]), map(str, sweep.weight_formats))
        axes.set_yticks(range(scores.shape[0]), map(str, sweep.input_formats))
        for row, column in np.ndindex(scores.shape):
            best = (sweep.input_formats[row], sweep.weight_formats[column]) == sweep.narrowest
            box = {"facecolor": "white", "edgecolor": "black"} if best else None
            score = sweep.show(sweep.scores[row][column])
            axes.text(column, row, score, ha="center", va="center", bbox=box)
        figure.savefig(draft)


@contextmanager
def _figure(path: Path, size: tuple[float, float]) -> Iterator[tuple[Figure, Path]]:
    with matplotlib.rc_context(STYLE), replacing(path) as draft:
        yield Figure(size), draft


def _has_a_map(schema: Schema) -> bool:
    """Two features and classes fit on a page, and so do one feature and a value."""
    features = len(schema.feature_names)
    return features == 2 if schema.classes else features == len(schema.targets) == 1


def _curve(axes: Axes, history: list[Epoch], up_to: int, kept: Epoch) -> None:
    regression = kept.mistakes is None
    values = np.array([epoch.mse if regression else epoch.mistakes for epoch in history], float)
    numbers = np.arange(1, len(values) + 1)
    axes.plot(numbers, values, color="none")  # gives every frame the limits of the whole curve
    marker = "o" if len(values) < 40 else ""
    axes.plot(numbers[:up_to], values[:up_to], color=COLOURS[0], marker=marker, ms=4)
    if kept.number <= up_to:
        axes.plot(
            kept.number, values[kept.number - 1], "o", color=COLOURS[1], label="kept", clip_on=False
        )
        axes.legend(frameon=False)
    axes.set(title="Learning curve", xlabel="epoch", ylabel="MSE" if regression else "mistakes")
    axes.set_ylim(bottom=0)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_locator(MaxNLocator(integer=not regression))


def _map(axes: Axes, model: Model, data: Dataset) -> None:
    assert data.y is not None
    every = -(-len(data.x) // MOST_POINTS)
    x, y, names = data.x[::every].astype(float), data.y[::every], model.schema.feature_names
    padding = 0.15 * np.where(np.ptp(x, axis=0) > 0, np.ptp(x, axis=0), 1)
    spans = np.linspace(x.min(axis=0) - padding, x.max(axis=0) + padding, GRID)
    if model.settings.spec.regression:
        axes.scatter(x, y.astype(float), s=16, color=COLOURS[0], alpha=0.6)
        axes.plot(spans, model.nets(spans), color="black")
    else:
        _regions(axes, model, spans, x, y)
    axes.set(xlabel=names[0], ylabel=(*names, *model.schema.target_names)[1])


def _regions(axes: Axes, model: Model, spans: Array, x: Array, y: Array) -> None:
    across, up = np.meshgrid(*spans.T)
    nets = model.nets(np.column_stack([across.ravel(), up.ravel()]))
    # These nets lie between the core's steps, so they are judged with a far finer one.
    fine = replace(model.settings, weight_format=Format(128, 64), init=None)
    chosen = classes.decide(fine.spec, nets * fine.spec.net_one)

    # With several nodes, each combination of their outputs is a region and a kind of point.
    kinds, members = np.unique(np.vstack([y, chosen]), axis=0, return_inverse=True)
    points, regions = members[: len(y)], members[len(y) :]
    colours = to_rgba_array(COLOURS)[np.arange(len(kinds)) % len(COLOURS)]
    axes.pcolorfast(
        spans[[0, -1], 0], spans[[0, -1], 1], colours[regions.reshape(up.shape)], alpha=0.15
    )

    edges = [(regions == k) - 0.5 for k in range(len(kinds))]
    for edge in nets.T - float(fine.threshold) if fine.classes == 2 else edges:
        if edge.min() < 0 < edge.max():
            axes.contour(across, up, edge.reshape(up.shape), [0], colors="black", linewidths=1)

    style: dict[str, Any] = {"s": 70 if len(x) < 20 else 22, "edgecolor": "white", "lw": 0.5}
    dots = {}
    for k in np.unique(points):
        own, marker = x[points == k], MARKERS[k % len(MARKERS)]
        label = ", ".join(model.labels(kinds[k]))
        dots[label] = axes.scatter(own[:, 0], own[:, 1], color=colours[k], marker=marker, **style)
    if len(dots) <= 10:
        axes.figure.legend(dots.values(), dots, loc="lower left", ncols=10, frameon=False)
