"""Rows as a core gets them: one stream to be scored, or examples to learn in any order."""

from typing import NamedTuple

import numpy as np

from tlu.data import Dataset
from tlu.data.frames import frame_rows
from tlu.golden_model.stages import Stages, slide
from tlu.machine import Array, Rows
from tlu.model import Model
from tlu.settings import CoreSettings
from tlu.spec.stages import Window


class Examples(NamedTuple):
    core: CoreSettings
    """the model's, without its window or its frame"""
    rows: Rows
    clipped: int
    as_given: bool
    """whether these are just the data's rows, on the model's own core"""


def examples_for(model: Model, data: Dataset) -> Examples:
    settings = model.settings
    rows, clipped = model.rows(data)
    if settings.window == 1 and data.labelled is None:
        return Examples(settings, rows, clipped, as_given=True)
    samples, places = as_one_stream(settings, rows.x, data)
    labelled = slice(None) if data.labelled is None else data.labelled
    if settings.frame:
        x, _ = Stages(settings.spec).apply(samples, up_to=settings.frame)
    else:
        x = slide(Window(settings.window), samples)[0][places][labelled]
    rows = Rows(x, rows.target[labelled])
    return Examples(settings.without_delay_line(), rows, clipped, as_given=False)


def as_one_stream(settings: CoreSettings, x: Array, data: Dataset) -> tuple[Array, Array | slice]:
    """The recordings one after another, and the place of each row of `x` among those samples.

    Before each recording come enough blank samples to empty the window, as a reset does. With a
    frame, the stream has only whole frames, and each of its results counts.
    """
    if settings.frame:
        return x[frame_rows(data, settings.frame.length).ravel()], slice(None)
    if not (blanks := settings.window - 1):
        return x, slice(None)
    rows = np.arange(len(x))
    places = rows + blanks * np.searchsorted(data.starts, rows, side="right")
    # A blank sample is zero once scaled, which for codes is their offsets.
    blank = settings.raw_input.offsets if settings.raw_input else [0] * settings.inputs
    samples = np.tile(np.array(blank, x.dtype), (places[-1] + 1, 1))
    samples[places] = x
    return samples, places
