"""A run as a picture or a film: the boundary on the left, the learning curve on the right."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.animation import PillowWriter

from tlu.data import Dataset
from tlu.errors import InputError
from tlu.files import replacing
from tlu.machine import Array
from tlu.model import Model
from tlu.plots.boundary import Line, draw_boundary
from tlu.plots.charts import draw_progress
from tlu.plots.page import Picture, is_animation, require_still, styled
from tlu.plots.signal import signal_picture
from tlu.plots.view import View, chosen_features, why_no_view
from tlu.report.scores import Progress
from tlu.report.text import number
from tlu.training.job import Job
from tlu.training.session import Training

MOST_UPDATES_FILMED, MOST_EPOCHS_FILMED = 60, 40
SECONDS_AT_THE_END = 2


class Frame(NamedTuple):
    model: Model
    title: str
    epochs_done: int | None = None
    """`None` in the last frame"""
    cause: Array | None = None
    """the row that moved the weights"""
    before: Model | None = None


def require_drawable(path: Path, job: Job, features: Sequence[str]) -> None:
    """Refuse a picture that could not be made, before the work that it is to show."""
    obstacle = why_no_view(job.schema, job.options)
    chosen_features(job.schema, obstacle, features)
    if obstacle or not is_animation(path):
        require_still(path, obstacle or "")


def picture_of(
    model: Model,
    progress: Progress | None,
    data: Dataset | None,
    features: Sequence[str | int] = (),
) -> Picture:
    """The boundary if there are rows to show it among, and the curve if there is one."""
    view = _view(model, data, features) if data else None
    if data and model.settings.frame:
        with styled():
            return signal_picture(model, progress, data)
    if not (view or progress):
        obstacle = why_no_view(model.schema, model.settings)
        raise InputError(f"a loaded model has no learning curve, and {obstacle} has no boundary")
    with styled():
        picture = _blank(view, progress)
        _draw(picture, _last_frame(model, progress), view, progress)
    return picture


def draw_training(path: Path, training: Training, data: Dataset, features: Sequence[str]) -> None:
    model, progress = training.model, Progress.of(training.run)
    with styled(), replacing(path) as draft:
        if not is_animation(path):
            picture_of(model, progress, data, features).savefig(draft)
            return
        view = _view(model, data, features)
        updates = _update_frames(training, data)
        frames = [Frame(model.with_weights(training.run.opening.start_weights), "At the start", 0)]
        frames += _epoch_frames(training) if updates is None else updates
        picture, writer = _blank(view, progress), PillowWriter(fps=4 if updates is None else 1)
        with writer.saving(picture, draft, dpi=80):
            for frame in [*frames, _last_frame(model, progress)]:
                _draw(picture, frame, view, progress)
                writer.grab_frame()
            for _ in range(SECONDS_AT_THE_END * writer.fps):
                writer.grab_frame()


def _view(model: Model, data: Dataset, features: Sequence[str | int]) -> View | None:
    obstacle = why_no_view(model.schema, model.settings)
    shown = chosen_features(model.schema, obstacle, features)
    return None if obstacle else View.of(model, data, shown)


def _last_frame(model: Model, progress: Progress | None) -> Frame:
    if not progress:
        return Frame(model, "The model")
    return Frame(model, f"After epoch {progress.kept}" if progress.kept else "At the start")


def _update_frames(training: Training, data: Dataset) -> list[Frame] | None:
    """A frame for each change of the weights, unless the run is too long for that."""
    model, run = training.model, training.run
    changes = run.counters.updates // model.settings.batch
    if not run.opening.is_whole_run or changes > MOST_UPDATES_FILMED:
        return None
    x = model.gaps.filled(data.x if data.labelled is None else data.x[data.labelled])
    # Noise, and a board, present rows that are not the file's in the file's order.
    rows_are_known = training.simulator != "board" and run.opening.has_same_rows_throughout
    frames: list[Frame] = []
    for step in run.opening.steps():
        if (step.after == step.before).all():
            continue
        title, cause = f"Epoch {step.epoch}, update {len(frames) + 1}", None
        if rows_are_known and model.settings.batch == 1:
            row = int(step.turn["row"])
            cause = x[row].astype(float)
            title += f": row {row + 1}"
            if len(cause) <= 2:
                title += f", at ({', '.join(map(number, cause))})"
        after, before = model.with_weights(step.after), model.with_weights(step.before)
        frames.append(Frame(after, title, step.epoch - 1, cause, before))
    return frames


def _epoch_frames(training: Training) -> Iterator[Frame]:
    """Early epochs move the boundary most, so they get the most frames."""
    history = training.run.history[1:]
    for k in np.unique(np.geomspace(1, len(history), MOST_EPOCHS_FILMED).round().astype(int)):
        yield Frame(training.model.with_weights(history[k - 1]), f"After epoch {k}", k)


def _blank(view: View | None, progress: Progress | None) -> Picture:
    return Picture((10, 5.2) if view and progress else (6, 5.2))


def _draw(picture: Picture, frame: Frame, view: View | None, progress: Progress | None) -> None:
    picture.clear()
    panels = bool(view) + bool(progress)
    # Fixed margins keep the frames of a film in register.
    picture.subplots_adjust(left=0.16 / panels, right=0.97, top=0.89, bottom=0.17, wspace=0.22)
    if progress:
        draw_progress(picture.add_subplot(1, panels, panels), progress, frame.epochs_done)
    if not view:
        return
    axes = picture.add_subplot(1, panels, 1)
    draw_boundary(axes, frame.model, view, frame.title)
    if frame.before and (earlier := Line.of(frame.before, view)):
        axes.plot(*earlier.ends().T, color="grey", linestyle="--", linewidth=1)
    if frame.cause is not None and len(view.shown) == 2:
        ring = frame.cause[list(view.shown)]
        axes.plot(*ring, "o", markersize=18, color="black", fillstyle="none", zorder=4)
