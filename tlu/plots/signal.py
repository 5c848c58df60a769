"""A stretch of a signal, with the true and the predicted answer for each frame along it."""

import numpy as np
from matplotlib.patches import Patch

from tlu.data import Dataset
from tlu.data.frames import telling_stretch
from tlu.model import Model
from tlu.plots.charts import draw_progress
from tlu.plots.page import COLOURS, Picture
from tlu.report.scores import Progress
from tlu.training.inference import infer

MOST_CHANNELS = 8


def signal_picture(model: Model, progress: Progress | None, data: Dataset) -> Picture:
    picture = Picture((13 if progress else 9, 5.2), layout="constrained")
    grid, wide = picture.add_gridspec(6, 3), slice(2 if progress else 3)
    traces, answers = map(picture.add_subplot, (grid[:5, wide], grid[5, wide]))
    length = model.settings.spec.rows_per_result
    stretch = telling_stretch(data, length)
    assert stretch.y is not None
    inference, true = infer(model, stretch, "golden"), stretch.y[length - 1 :: length, 0]

    x = model.gaps.filled(stretch.x)[:, :MOST_CHANNELS]
    levels = -np.arange(x.shape[1])
    traces.plot((x - x.mean(axis=0)) / np.ptp(x, axis=0).clip(1e-300) + levels, "k", linewidth=0.4)
    traces.set_yticks(levels, model.schema.feature_names[:MOST_CHANNELS])
    traces.set(title=f"{len(true)} frames of {length:,} samples", xlim=(0, len(x)), xticks=[])

    edges = np.arange(len(true) + 1) * length
    answers.set(xlabel="sample", xlim=(0, len(x)))
    if model.schema.classes:
        both = np.array([inference.results.classes[:, 0], true], int)
        for level, classes in enumerate(both):
            colours = [COLOURS[k % len(COLOURS)] for k in classes]
            answers.bar(edges[:-1], 0.8, 0.9 * length, level - 0.4, align="edge", color=colours)
        answers.set_yticks([0, 1], ["predicted", "true"])
        labels = {k: model.schema.classes[0][k] for k in np.unique(both)}
        keys = [Patch(color=COLOURS[k % len(COLOURS)], label=name) for k, name in labels.items()]
    else:
        lines = {"true": true, "predicted": inference.nets[:, 0]}
        keys = [answers.stairs(y, edges, baseline=None, label=name) for name, y in lines.items()]
    answers.legend(handles=keys, frameon=False, ncols=6, loc="upper left", bbox_to_anchor=(0, -0.6))
    if progress:
        draw_progress(picture.add_subplot(grid[:, 2]), progress)
    return picture
