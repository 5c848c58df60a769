"""A sweep's scores, as a map of input widths against weight widths."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tlu.plots.page import saved

if TYPE_CHECKING:
    from tlu.training.word_lengths import Sweep


def draw_sweep(path: Path, sweep: "Sweep") -> None:
    scores = np.array(sweep.scores, float)
    size = 1.8 + 0.8 * scores.shape[1], 1.4 + 0.5 * scores.shape[0]
    with saved(path, size) as figure:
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
