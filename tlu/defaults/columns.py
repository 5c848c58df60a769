"""What each column of the training rows is like."""

from dataclasses import dataclass, field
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
FAR_GAP = 5
"""A far value lies further from all others than this many times the others' whole range."""
MEASURED_VALUES = 20
"""A column with so many different values holds measurements, and not codes."""


@dataclass(frozen=True, eq=False)
class Columns:
    """Each array has an entry per column."""

    means: Array
    deviations: Array
    lows: Array
    highs: Array
    sample: Array
    """some cells of each column, sorted"""
    outliers: dict[int, Array] = field(default_factory=dict)
    """by column, the far values that are left out of the first four figures"""

    @classmethod
    def of(cls, x: Array) -> Self:
        """The figures of a column with a NaN are NaN."""
        x = np.asarray(x, float)
        means, deviations, lows, highs = _figures(x)
        sample = np.sort(x[sample_rows(*x.shape)].T, axis=1).T
        return cls(means, deviations, lows, highs, sample)

    def without_outliers(self, x: Array, classes: Array | None = None) -> Self:
        """Far values stay in if their sizes tell `classes` apart, which clipping would undo."""
        lower, medians, upper = _quantiles(self.sample, 0.15, 0.5, 0.85)
        spans, widest_gaps = self.highs - self.lows, np.diff(self.sample, axis=0).max(0, initial=0)
        rest = np.minimum(upper - lower, spans - widest_gaps)
        figures, outliers = np.array([self.means, self.deviations, self.lows, self.highs]), {}
        for k in np.flatnonzero(spans > FAR_GAP * rest).tolist():
            column = x[:, k].astype(float)
            far = _outliers(column, medians[k])
            if far.any() and (
                classes is None or not _sizes_matter(column[far] - medians[k], classes[far])
            ):
                figures[:, k], outliers[k] = _figures(column[~far, None])[:, 0], column[far]
        means, deviations, lows, highs = figures
        return type(self)(means, deviations, lows, highs, self.sample, outliers)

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


@np.errstate(all="ignore")  # values too huge for a float's arithmetic are refused by `Scaling`
def _figures(x: Array) -> Array:
    """A line each for the columns' means, deviations, lows and highs."""
    figures = []
    # A few columns at a time, each lying together in memory, is quick and copies little.
    for first in range(0, x.shape[1], COLUMNS_AT_ONCE):
        some = x[:, first : first + COLUMNS_AT_ONCE].T.copy()
        means, lows, highs = some.mean(axis=1), some.min(axis=1), some.max(axis=1)
        some -= means[:, None]
        figures.append([means, np.sqrt(np.square(some, out=some).mean(axis=1)), lows, highs])
    return np.hstack(figures)


@np.errstate(all="ignore")
def _outliers(column: Array, median: float) -> Array:
    """Marks cells beyond a wide gap: a few glitches, or the one code of a railed sensor.

    In the column's deviation, one such cell would squeeze all the others into a few steps. A rare
    flag has no others to be far from, and a long tail has no such gap.
    """
    distances = np.abs(column - median)
    ranked = np.sort(distances[distances > 0])
    outermost = ranked[-(len(ranked) // 2 + 1) :]
    for before_gap in outermost[:-1][outermost[1:] > FAR_GAP * outermost[:-1]]:
        far = distances > before_gap
        span = np.ptp(column[~far])
        # The longer a tail is, the wider are the gaps that chance leaves in it.
        wide_gap = max(FAR_GAP, span / column[~far].std()) * span
        railed = np.ptp(column[far]) == 0 and len(np.unique(column[~far])) >= MEASURED_VALUES
        few = far.sum() <= len(ranked) // 10
        if (few or railed) and distances[far].min() - before_gap > wide_gap:
            return far
    return np.zeros(len(column), bool)


def _sizes_matter(far: Array, classes: Array) -> bool:
    """Whether, in order of size, far values on one side come in long runs of one class each."""
    for side in (far < 0, far > 0):
        in_order = classes[side][np.argsort(far[side], kind="stable")]
        changes = np.diff(in_order, axis=0).any(axis=1).sum()
        if 0 < 4 * changes < len(in_order) and np.ptp(far[side]):
            return True
    return False
