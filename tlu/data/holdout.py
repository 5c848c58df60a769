"""Chooses the rows to hold out."""

from itertools import pairwise

import numpy as np

from tlu.data.schema import Dataset
from tlu.errors import InputError
from tlu.seeds import stream

_WINDOWS_PER_STRETCH = 4
"""Each cut costs a window's worth of labels, so a stretch is at least this many windows long."""


def held_out(labels: np.ndarray, fraction: float, seed: int) -> np.ndarray:
    """Mark that fraction of each label's rows, leaving it at least one row to train on."""
    strata = _strata(labels)
    sizes = np.bincount(strata)
    # Rounding the running total keeps both each share and their sum within a row of the ideal.
    quotas = np.diff(np.rint(sizes.cumsum() * float(fraction)), prepend=0).clip(max=sizes - 1)
    if not quotas.any():
        raise InputError(f"--holdout {fraction} of {len(strata):,} rows leaves none to test on")
    shuffled = np.lexsort((stream(seed, "holdout").random(len(strata)), strata))
    rank_in_stratum = np.arange(len(strata)) - np.repeat(sizes.cumsum() - sizes, sizes)
    held = np.empty(len(strata), bool)
    held[shuffled] = rank_in_stratum < np.repeat(quotas, sizes)
    return held


def held_out_stretches(
    labels: np.ndarray, labelled: np.ndarray, fraction: float, seed: int, window: int
) -> np.ndarray:
    """Mark about that fraction of each label's samples, in unbroken stretches.

    A label gives whole runs, in random order, and then one end of a run to make up its share.
    """
    # A sample with no label of its own belongs with the next label, whose window it leads up to.
    next_label = np.minimum(labelled.cumsum() - labelled, labelled.sum() - 1)
    strata = _strata(labels[labelled])[next_label]
    runs_of: dict[int, list[range]] = {}
    for run in _runs(strata, shortest=_WINDOWS_PER_STRETCH * window):
        commonest = int(np.bincount(strata[run.start : run.stop]).argmax())
        runs_of.setdefault(commonest, []).append(run)

    random = stream(seed, "holdout")
    held = np.zeros(len(strata), bool)
    for runs in runs_of.values():
        wanted = round(sum(map(len, runs)) * float(fraction))
        for index in random.permutation(len(runs)):
            run = runs[index]
            count = min(wanted, len(run))
            start = run.start if random.random() < 0.5 else run.stop - count
            held[start : start + count] = True
            wanted -= count

    usable = labelled & _ends_whole_window(held, window)
    if not usable[held].any():
        problem = "none to test on"
    elif set(strata[usable & ~held]) != set(strata):
        problem = "a label with none to train on"
    else:
        return held
    raise InputError(
        f"--holdout {fraction} of {len(held):,} rows, in windows of {window:,}, leaves {problem}"
    )


def split(rows: Dataset, held: np.ndarray, window: int | None) -> tuple[Dataset, Dataset]:
    """The training rows, which keep the notes, and the held-out rows."""
    usable = None if window is None else rows.labelled & _ends_whole_window(held, window)

    def part(chosen: np.ndarray, notes: tuple[str, ...]) -> Dataset:
        assert rows.y is not None
        labelled = None if usable is None else usable[chosen]
        return Dataset(rows.x[chosen], rows.y[chosen], notes, labelled)

    return part(~held, rows.notes), part(held, ())


def _strata(labels: np.ndarray) -> np.ndarray:
    """A number for each row, the same for rows with the same labels."""
    return np.unique(labels, axis=0, return_inverse=True)[1].ravel()


def _runs(strata: np.ndarray, *, shortest: int) -> list[range]:
    """The rows, cut where the label changes. A run that is too short joins the next."""
    cuts = [0]
    for change in (np.flatnonzero(np.diff(strata)) + 1).tolist():
        if change - cuts[-1] >= shortest:
            cuts.append(change)
    return [range(start, stop) for start, stop in pairwise([*cuts, len(strata)])]


def _ends_whole_window(held: np.ndarray, window: int) -> np.ndarray:
    """Which rows end a window that lies on one side of the split."""
    whole = np.ones(len(held), bool)
    for cut in np.flatnonzero(np.diff(held)) + 1:
        whole[cut : cut + window - 1] = False
    return whole
