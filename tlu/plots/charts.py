"""Charts of scores: from epoch to epoch, and from one word length to another."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from tlu.plots.page import COLOURS, saved
from tlu.report.scores import Progress
from tlu.training.repeats import Split, mean_curves
from tlu.wording import counted

if TYPE_CHECKING:
    from tlu.training.word_lengths import Sweep

MOST_MARKED = 40


def draw_progress(axes: Axes, progress: Progress, up_to: int | None = None) -> None:
    """The curve as far as epoch `up_to`, on axes that have room for all of it."""
    for colour, (name, values) in zip(COLOURS[::2], progress.series.items(), strict=False):
        epochs = np.arange(1, len(values) + 1)
        axes.plot(epochs, values, color="none")
        marker = "o" if len(values) < MOST_MARKED else ""
        axes.plot(epochs[:up_to], values[:up_to], color=colour, marker=marker, ms=4, label=name)
    first = next(iter(progress.series.values()))
    if up_to is None and first:
        kept = progress.kept, first[progress.kept - 1]
        axes.plot(*kept, "o", color=COLOURS[1], label="kept", clip_on=False)
    axes.legend(frameon=False, loc="upper right", ncols=3, columnspacing=1)
    counts = "SSE" not in progress.series
    axes.set(title="Learning curve", xlabel="epoch", ylabel="rows" if counts else "SSE")
    axes.set_ylim(0, 1.15 * axes.get_ylim()[1])
    axes.xaxis.set_major_locator(_ticks(whole=True))
    axes.yaxis.set_major_locator(_ticks(whole=counts))


def draw_splits(path: Path, splits: Sequence[Split]) -> None:
    """The error on the training and the test rows: faint for each split, and bold for the mean."""
    regression = splits[0].training.model.settings.spec.regression
    means = mean_curves(splits)
    with saved(path, (7, 4.5)) as axes:
        axes.set(title=f"Mean of {counted(len(splits), 'split')}", xlabel="epoch")
        for k, rows in enumerate(means._fields):
            *each, mean = (
                curves[k] if regression else 1 - curves[k]
                for curves in (*(split.curves for split in splits), means)
            )
            for errors in each:
                axes.plot(errors, color=COLOURS[k], alpha=0.2, linewidth=1)
            axes.plot(mean, color=COLOURS[k], linewidth=2.5, label=f"{rows} rows")
        axes.set_ylabel("RMSE" if regression else "rows wrong")
        # The start weights are so bad that they would flatten the rest.
        worst = max(np.asarray(curve.get_ydata())[1:].max(initial=0) for curve in axes.lines)
        axes.set_ylim(0, 1.5 * worst or None)
        axes.legend(frameon=False)
        axes.xaxis.set_major_locator(_ticks(whole=True))
        if not regression:
            axes.yaxis.set_major_formatter(PercentFormatter(1))


def draw_sweep(path: Path, sweep: "Sweep") -> None:
    """A sweep's scores, as a map of input widths against weight widths."""
    scores = np.array(sweep.scores, float)
    size = 1.8 + 0.8 * scores.shape[1], 1.4 + 0.5 * scores.shape[0]
    with saved(path, size) as axes:
        axes.set(xlabel="weights", ylabel="inputs")
        title = f"Hold-out {sweep.measure}; boxed: the narrowest that loses nothing"
        axes.set_title(title, size=10)
        colours = "RdYlGn_r" if sweep.measure == "rmse" else "RdYlGn"
        axes.imshow(scores, cmap=colours, alpha=0.55, aspect="auto")
        axes.set_xticks(range(scores.shape[1]), map(str, sweep.weight_formats))
        axes.set_yticks(range(scores.shape[0]), map(str, sweep.input_formats))
        for row, column in np.ndindex(scores.shape):
            best = (sweep.input_formats[row], sweep.weight_formats[column]) == sweep.narrowest
            box = {"facecolor": "white", "edgecolor": "black"} if best else None
            score = sweep.show(sweep.scores[row][column])
            axes.text(column, row, score, ha="center", va="center", bbox=box)


def _ticks(*, whole: bool) -> MaxNLocator:
    return MaxNLocator(integer=whole, min_n_ticks=1, steps=[1, 2, 5, 10])
