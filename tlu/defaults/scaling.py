"""Where each column's zero lies, and how much of it counts as 1."""

import numpy as np

from tlu.defaults.columns import Columns
from tlu.model.encoding import Scaling
from tlu.spec.formats import Format

STANDARD = Format(8, 4)
"""Q4.4: eight deviations either way, in sixteenths."""
SPARSE_REACH = 4
"""The size that a sparse column's rare values are scaled to, at most."""
NEW_ROWS_REACH = 10
"""A regression follows a new row this many times the training range beyond either end of it."""


def standardize(columns: Columns, *, whole_centres: bool, most_reach: float | None) -> Scaling:
    """To mean 0 and deviation 1, but for columns that this would stretch too far.

    A core that scales codes can only subtract `whole_centres`.
    """
    varied = columns.highs > columns.lows
    deviations = np.where(varied, columns.deviations, 1)
    # A flag that is set in one row of a thousand lies 30 deviations out.
    rare = columns.sparse & (columns.reach_from(columns.means) > SPARSE_REACH * deviations)
    centres = np.where(rare | ~varied, columns.medians, columns.means)
    centres = np.rint(centres) if whole_centres else centres
    reach = columns.reach_from(centres)
    deviations = np.where(rare, reach / SPARSE_REACH, deviations)
    Scaling.of(centres, deviations)  # refuses what floats cannot scale

    if most_reach is None:
        # Halving a column costs little, so a tail must be longer than that to get more bits.
        most_reach = float(STANDARD.highest * STANDARD.step) * 0.99
        while (reach / deviations).max() > 2 * most_reach:
            most_reach *= 2
    return Scaling.of(centres, np.maximum(deviations, reach / most_reach))


def fill_format(columns: Columns, into: Format) -> Scaling:
    """Each column's lowest and highest values become the format's."""
    steps = (columns.highs - columns.lows) / (into.highest - into.lowest)
    steps[steps == 0] = 1
    return Scaling.of(columns.lows - into.lowest * steps, steps * into.one)
