"""Chooses rows to test on that are as new to the model as later rows will be."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from tlu.data.column import Column
from tlu.data.readers import is_builtin
from tlu.data.schema import Dataset
from tlu.data.table import Table
from tlu.errors import OptionError, spelled
from tlu.options import DataOptions
from tlu.seeds import stream
from tlu.wording import counted, listed

_STRETCHES = 4
"""How many stretches a class of a series gives, if it has the rows for them."""
_WINDOWS_PER_STRETCH = 4
"""Each cut costs a window's worth of labels, so a stretch is at least this many windows long."""
_FEWEST_ROWS, _MOST_ROWS = 30, 2000
"""How many rows it takes to tell a series, and how many are plenty."""
_FAR_MORE_ALIKE = 0.5
"""Neighbours differ by less than this share of what other rows do."""
_LATER = 8
_CORRELATED = 0.7


def strata_of(y: np.ndarray, labelled: np.ndarray) -> np.ndarray:
    """A number for each row, the same for rows with the same labels."""
    # A sample with no label of its own belongs with the next label, whose window it leads up to.
    next_label = np.minimum(labelled.cumsum() - labelled, labelled.sum() - 1)
    strata = np.zeros(labelled.sum(), np.int64)
    for target in y[labelled].T:
        strata = np.unique(strata * (target.max() + 1) + target, return_inverse=True)[1]
    return strata[next_label]


def choose(
    table: Table,
    measured: Sequence[Column],
    strata: np.ndarray,
    group: Column | None,
    options: DataOptions,
    seed: int,
) -> np.ndarray:
    """Mark the rows to hold out: whole groups or files, stretches of a series, or random rows."""
    assert options.holdout
    fraction, notes = float(options.holdout), table.notes
    if group:
        held = whole_groups(group.indices(group.labels), strata, fraction, seed)
        groups = f"{counted(len(group.labels), 'group')} in {group}"
        if not held.any():
            raise OptionError("holdout", f"of the {groups} leaves none to test on", fraction)
        names = group.rows(held).labels
        notes.append(f"held out {len(names):,} of the {groups}: {listed(names)}")
        return held
    if files := table.places.files:
        held = whole_groups(table.places.file_of_row, strata, fraction, seed, at_least=1)
        # With too few files, a class would lack a test or lose far more than its share.
        if set(strata[held].tolist()) == set(strata[~held].tolist()) and held.mean() < 2 * fraction:
            count = len(np.unique(table.places.file_of_row[held]))
            notes.append(f"held out {count:,} of the {len(files):,} files, each one whole")
            return held
    # The points of `spirals` lie in order along its arms, but no built-in set is a series.
    may_guess = options.series is None and not is_builtin(table.sources[0])
    if table.hints.window or options.series or (may_guess and table.sampling):
        notes.append("held out unbroken stretches of the series")
    elif may_guess and is_series(measured, strata):
        notes.append(
            "held out unbroken stretches, since neighbouring rows are alike, as in a series; "
            f"{spelled('series', False)} takes rows at random"
        )
    else:
        return _lowest(stream(seed, "holdout").random(len(strata)), strata, fraction)
    return stretches(strata, table.starts(None), fraction, seed, table.hints.window or 1)


def whole_groups(
    groups: np.ndarray, strata: np.ndarray, fraction: float, seed: int, at_least: int = 0
) -> np.ndarray:
    """Mark that share of the groups. Groups that have one class are drawn class by class."""
    _, first_rows, groups = np.unique(groups, return_index=True, return_inverse=True)
    kinds = strata[first_rows] + 1
    kinds[groups[strata != strata[first_rows][groups]]] = 0  # the groups with several classes
    return _lowest(stream(seed, "holdout").random(len(kinds)), kinds, fraction, at_least)[groups]


def stretches(
    strata: np.ndarray, starts: Sequence[int], fraction: float, seed: int, length: int = 1
) -> np.ndarray:
    """Mark a few unbroken stretches of each class, which suit windows or frames of `length` rows.

    A class's rows are divided into equal sections, and each gives the rows around the same point.
    """
    shortest = _WINDOWS_PER_STRETCH * length if length > 1 else 1
    runs = _runs(strata, starts, shortest)
    run_lengths = np.diff(runs, append=len(strata))
    if length > 1:  # a window needs the rows before it, whatever their labels
        commonest = [np.bincount(strata[a:b]).argmax() for a, b in pairwise([*runs, len(strata)])]
        strata = np.repeat(commonest, run_lengths)
    random = stream(seed, "holdout")
    class_rows = np.bincount(strata)[strata]
    sections = np.clip(class_rows * fraction // shortest, 1, _STRETCHES)
    place = _ranks(np.arange(len(strata)), strata) / class_rows * sections % 1
    distance = abs(place - random.uniform(fraction / 2, 1 - fraction / 2))
    # A run that fits in its class's share stays whole: one of its rows speaks for all of them.
    speaker = np.repeat(runs + random.integers(run_lengths), run_lengths)
    fits = np.repeat(run_lengths, run_lengths) <= class_rows * fraction
    return _lowest(np.where(fits, distance[speaker], distance), strata, fraction)


def stretch_numbers(strata: np.ndarray, count: int) -> np.ndarray:
    """Each row's stretch, when its class is cut into `count` stretches or into single rows."""
    sizes = np.bincount(strata)[strata]
    return np.asarray(_ranks(np.arange(len(strata)), strata) * np.minimum(count, sizes) // sizes)


def is_series(columns: Sequence[Column], strata: np.ndarray) -> bool:
    """Whether, in most columns, neighbours are far more alike than other rows of their class."""
    random = stream(0, "series")
    in_order = np.argsort(strata, kind="stable")
    shuffled = np.lexsort((random.random(len(strata)), strata))
    has_followers = strata[in_order[:-_LATER]] == strata[in_order[_LATER:]]
    at = random.permutation(np.flatnonzero(has_followers))[:_MOST_ROWS]
    numbers = [column.numbers for column in columns if not (column.nominal or column.words.any())]
    if len(at) < _FEWEST_ROWS or not numbers:
        return False

    # Steps are measured in ranks, so that a few far values decide nothing.
    rows = np.array([in_order[at], in_order[at + 1], in_order[at + _LATER], shuffled[at]])
    ranks = np.stack([np.searchsorted(np.sort(x[rows], axis=None), x[rows]) for x in numbers], 1)
    to_next, _, to_any = steps = ranks[1:] - ranks[0]  # each is columns × rows
    next_size, later_size, any_size = abs(steps).mean(axis=2)

    # Sorting makes neighbours alike too: in the key, and in the columns that go with the key.
    # But there, unlike in a signal that drifts, a later row is hardly further off than the next.
    keys = _sort_keys(to_next)
    directions = to_any / np.linalg.norm(to_any, axis=1, keepdims=True).clip(min=1)
    goes_with_key = (abs(directions @ directions[keys].T) > _CORRELATED).any(axis=1)
    is_sorted = keys | (goes_with_key & (next_size > _FAR_MORE_ALIKE * later_size))
    alike = (next_size < _FAR_MORE_ALIKE * any_size)[~is_sorted]
    return bool(2 * alike.sum() > len(alike))


def usable(
    table: Table,
    held: np.ndarray,
    labelled: np.ndarray,
    strata: np.ndarray,
    group: Column | None,
    fraction: float,
) -> np.ndarray:
    """The labelled rows whose window no cut between training and test rows runs through."""
    window, starts, rows = table.hints.window or 1, table.starts(group), np.arange(len(held))
    last_cut = np.maximum.accumulate(rows * np.diff(held, prepend=held[0]))
    last_start = np.repeat(starts, np.diff(starts, append=len(held)))
    whole = labelled & ((last_cut <= last_start) | (rows - last_cut >= window - 1))
    of = f"of {counted(len(held), 'row')}" + (f", in windows of {window:,}," if window > 1 else "")
    if not whole[held].any():
        raise OptionError("holdout", f"{of} leaves none to test on", fraction)
    if not np.isin(strata, strata[whole & ~held]).all():
        raise OptionError("holdout", f"{of} leaves a label with none to train on", fraction)
    return whole


def part(rows: Dataset, chosen: np.ndarray) -> Dataset:
    """The chosen rows. Among successive samples, each stretch of them gets a start."""
    assert rows.y is not None
    kept = np.flatnonzero(chosen)
    breaks = np.diff(np.searchsorted(rows.starts, kept, side="right")) > 0
    labelled = None
    if rows.labelled is not None:
        labelled, breaks = rows.labelled[kept], breaks | (np.diff(kept) > 1)
    starts = (0, *(np.flatnonzero(breaks) + 1).tolist())
    return replace(rows, x=rows.x[kept], y=rows.y[kept], labelled=labelled, starts=starts)


def _lowest(keys: np.ndarray, strata: np.ndarray, fraction: float, at_least: int = 0) -> np.ndarray:
    """Mark that share of each stratum, by lowest key, and leave it at least one to train on."""
    sizes = np.bincount(strata)
    # Rounding the running total keeps both each share and their sum within a row of the ideal.
    quotas = np.diff(np.rint(sizes.cumsum() * fraction), prepend=0).clip(at_least, sizes - 1)
    return _ranks(keys, strata) < quotas[strata]


def _ranks(keys: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Each row's place in its stratum, in the order of the keys."""
    sizes = np.bincount(strata)
    ranks = np.empty(len(strata), np.int64)
    ranks[np.lexsort((keys, strata))] = np.arange(len(strata))
    return ranks - (sizes.cumsum() - sizes)[strata]


def _runs(strata: np.ndarray, starts: Sequence[int], shortest: int) -> np.ndarray:
    """The rows at which a label or a recording begins. A run that is too short joins the next."""
    runs = [0]
    for change in np.union1d(np.flatnonzero(np.diff(strata)) + 1, starts).tolist():
        if change - runs[-1] >= shortest:
            runs.append(change)
    return np.array(runs)


def _sort_keys(steps: np.ndarray) -> np.ndarray:
    """Which columns the rows are sorted by, given columns × steps from one row to the next."""
    keys = np.zeros(len(steps), bool)
    tied = steps
    # A further key is in order among the rows that the keys before it leave tied.
    while tied.shape[1] >= steps.shape[1] / 4:
        in_order = (tied >= 0).all(axis=1) | (tied <= 0).all(axis=1)
        if not (in_order & ~keys).any():
            break
        keys |= in_order
        tied = tied[:, ~tied[keys].any(axis=0)]
    return keys
