"""What each column of the training rows is like, once its wild cells are set aside."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tlu.machine import Array
from tlu.seeds import stream

SAMPLE_CELLS = 1 << 17
SAMPLE_ROWS = (256, 4096)
"""The fewest and the most rows that stand in for a long table."""
COLUMNS_AT_ONCE = 8
SPARSE_SHARE = 0.8
"""A column is sparse if this share of its cells hold one value."""
LEAST_GAP = 5
"""Wild cells lie further from all others than this many times the others' whole range."""
MEASURED_VALUES = 20
"""A column with so many different values holds measurements, and not codes."""


@dataclass(frozen=True, eq=False)
class Columns:
    """Each array has an entry per column."""

    means: Array
    deviations: Array
    lows: Array
    highs: Array
    wild_rows: dict[int, Array]
    """by column, the rows whose cells are left out of the figures above"""
    sample: Array
    """some cells of each column, sorted"""

    @classmethod
    def of(cls, x: Array, values: Array | None = None) -> Self:
        """`values` are a regression's targets, which tell a wild cell from a true extreme."""
        sample = np.sort(x[sample_rows(*x.shape)], axis=0)
        lower, medians, upper = _quantiles(sample, 0.15, 0.5, 0.85)
        wild_rows = {}
        # Values too huge for a float's arithmetic are refused later, by `Scaling`.
        with np.errstate(all="ignore"):
            means, deviations, lows, highs = _figures(x)
            widest_gaps = np.diff(sample, axis=0).max(axis=0, initial=0)
            rest = highs - lows - widest_gaps
            far_ends = highs - lows > LEAST_GAP * (upper - lower)
            in_two_parts = (widest_gaps > LEAST_GAP * rest) & (rest > 0)
            for k in np.flatnonzero(far_ends | in_two_parts).tolist():
                column = x[:, k].copy()
                wild = _wild_cells(column, medians[k], values)
                if wild.any():
                    means[k], deviations[k], lows[k], highs[k] = _figures(column[~wild, None])[:, 0]
                    wild_rows[k] = np.flatnonzero(wild)
        return cls(means, deviations, lows, highs, wild_rows, sample)

    @property
    def medians(self) -> Array:
        return self.sample[len(self.sample) // 2]

    @property
    def sparse(self) -> Array:
        return (self.sample == self.medians).mean(axis=0) >= SPARSE_SHARE

    def reach_from(self, centres: Array) -> Array:
        return np.maximum(self.highs - centres, centres - self.lows)

    def coarsest_steps(self, levels: int) -> Array:
        """The step that leaves the middle half of the cells so many levels, or all they have."""
        lower, medians, upper = _quantiles(self.sample, 0.25, 0.5, 0.75)
        gaps = np.diff(self.sample, axis=0)
        smallest_gaps = gaps.min(axis=0, where=gaps > 0, initial=np.inf)
        varied = (lower < medians) & (medians < upper)
        return np.where(varied, np.maximum((upper - lower) / levels, smallest_gaps), np.inf)


def sample_rows(rows: int, columns: int) -> Array:
    """Which rows to look at, where looking at them all would be slow."""
    wanted = int(np.clip(SAMPLE_CELLS // columns, *SAMPLE_ROWS))
    if rows <= wanted:
        return np.arange(rows)
    # Not every nth row, which could keep step with a pattern in the file.
    return np.sort(stream(0, "summary").choice(rows, wanted, replace=False))


def _quantiles(sample: Array, *shares: float) -> list[Array]:
    return [sample[int(share * len(sample))] for share in shares]


def _figures(x: Array) -> Array:
    """A line each for the columns' means, deviations, lows and highs."""
    figures = []
    # A few columns at a time, each lying together in memory, is quick and copies little.
    for first in range(0, x.shape[1], COLUMNS_AT_ONCE):
        some = x[:, first : first + COLUMNS_AT_ONCE].T.copy()
        figures.append([some.mean(axis=1), some.std(axis=1), some.min(axis=1), some.max(axis=1)])
    return np.hstack(figures)


def _wild_cells(column: Array, median: float, values: Array | None) -> Array:
    """A few cells beyond a wide gap, such as a placeholder of 9999 or a slipped decimal point.

    A rare flag has no others to be far from, and a long tail has no such gap.
    """
    distances = np.abs(column - median)
    ranked = np.sort(distances[distances > 0])
    outermost = ranked[-(len(ranked) // 2) :]
    for before_gap in outermost[:-1][outermost[1:] > LEAST_GAP * outermost[:-1]]:
        far = distances > before_gap
        others = column[~far]
        span = np.ptp(others)
        # The longer a tail is, the wider are the gaps that chance leaves in it.
        wide_gap = max(LEAST_GAP, span / others.std()) * span
        apart = distances[far].min() - before_gap > wide_gap
        kinds = len(np.unique(column[far]))
        few = far.sum() <= len(ranked) // 10 and kinds <= max(3, len(column) // 100)
        # One value can stand for many gaps in a column of measurements.
        one_placeholder = kinds == 1 and len(np.unique(others)) >= MEASURED_VALUES
        if apart and (few or one_placeholder) and not _targets_follow(far, values):
            return far
    return np.zeros(len(column), bool)


def _targets_follow(far: Array, values: Array | None) -> bool:
    """Whether most of the far rows have targets that no other row comes up to."""
    if values is None:
        return False
    beyond = (values[far] < values[~far].min(axis=0)) | (values[far] > values[~far].max(axis=0))
    return bool(beyond.any(axis=1).mean() > 0.5)
