"""The core for `tlu build`: what `tlu train` would choose, though there is no data yet."""

from dataclasses import replace

import numpy as np

from tlu.data import Dataset, Schema
from tlu.options import CoreOptions, ShapeOptions, TrainingOptions
from tlu.settings import CoreSettings
from tlu.training.configure import Configuration
from tlu.training.core_only import core_for

STAND_IN_ROWS = 128
DECIDED = ("rate", "margin", "decay", "max_shift", "weight_format", "target_format")


def core_for_board(options: CoreOptions, shape: ShapeOptions, rows: int) -> CoreSettings:
    """For a board that will hold up to `rows` rows."""
    if options.batch == "all":
        options = replace(options, batch=rows)
    if options.model:
        return core_for(options, shape)[0]
    plain, _ = core_for(CoreOptions(target_format=options.target_format), shape)
    # With `resample`, the rate is stable even for a batch of nothing but the longest row.
    training = TrainingOptions(**options.given(), resample=True)
    training = replace(training, raw_input=None, target_format=plain.target_format)
    configuration = Configuration(training, *_hardest_data(plain))
    decided = {name: getattr(configuration, name) for name in DECIDED}
    return core_for(replace(options, **decided), shape)[0]


def _hardest_data(settings: CoreSettings) -> tuple[Schema, Dataset]:
    """Two rows in 128 that differ from the rest lie 8 deviations out, at the ends of Q4.4."""
    ends = np.zeros((STAND_IN_ROWS, 1))
    ends[:2] = [[1], [-1]]
    held = settings.target_format
    y = ends * float(held.highest * held.step) if held else ends.clip(0)
    schema = Schema.numeric(
        map(str, range(settings.inputs)),
        map(str, range(settings.nodes)),
        [map(str, range(settings.classes)) for _ in range(0 if held else settings.nodes)],
        named=False,
    )
    return schema, Dataset(ends.repeat(settings.inputs, 1), y.repeat(settings.nodes, 1))
