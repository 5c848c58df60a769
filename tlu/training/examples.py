"""The rows that a core learns from, which may be presented in any order."""

from typing import NamedTuple

import numpy as np

from tlu.data import Dataset
from tlu.golden_model.stages import slide
from tlu.machine import Rows
from tlu.model import Model
from tlu.settings import CoreSettings
from tlu.spec.stages import Window


class Examples(NamedTuple):
    core: CoreSettings
    """the model's, without its delay line"""
    rows: Rows
    clipped: int
    as_given: bool
    """whether these are just the data's rows, on the model's own core"""


def examples_for(model: Model, data: Dataset) -> Examples:
    settings = model.settings
    rows, clipped = model.rows(data)
    if settings.window == 1 and data.labelled is None:
        return Examples(settings, rows, clipped, as_given=True)

    # After a reset the earlier samples are zero once scaled, which for codes is their offsets.
    zero = settings.raw_input.offsets if settings.raw_input else [0] * settings.inputs
    earlier = np.tile(np.array(zero, rows.x.dtype), (settings.window - 1, 1))
    windows, _ = slide(Window(settings.window), rows.x, earlier)
    labelled = slice(None) if data.labelled is None else data.labelled
    rows = Rows(windows[labelled], rows.target[labelled])
    return Examples(settings.without_delay_line(), rows, clipped, as_given=False)
