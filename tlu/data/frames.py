"""Where the frames of a signal lie among its samples."""

from dataclasses import replace

import numpy as np

from tlu.data.schema import Dataset, Schema
from tlu.errors import OptionError
from tlu.wording import counted, quoted


def framed(schema: Schema, rows: Dataset, length: int) -> Dataset:
    """`rows`, with only the last sample of each frame `labelled`."""
    ends = _ends(rows, length, classes=rows.y if schema.classes else None)
    if not ends.any():
        raise OptionError("frame", "is longer than every stretch that has one label", length)
    notes = rows.notes
    short = (np.diff(rows.starts, append=len(rows.x)) < length).sum()
    if short and not schema.channels:
        notes += (f"padded {counted(short, 'recording')} to a frame, by repeating the last sample",)
    return replace(rows, labelled=ends, notes=notes)


def _ends(rows: Dataset, length: int, classes: np.ndarray | None = None) -> np.ndarray:
    """Frames start afresh at each recording, change of class, and gap in the labels."""
    count = len(rows.x)
    usable = np.ones(count, bool) if rows.labelled is None else rows.labelled
    changes = np.diff(usable) | (classes is not None and np.diff(classes, axis=0).any(axis=1))
    firsts = np.union1d(np.flatnonzero(changes) + 1, rows.starts)
    stops = np.append(firsts[1:], count)
    ends = (np.arange(count) - np.repeat(firsts, stops - firsts) + 1) % length == 0
    # A whole recording that is too short ends a frame too.
    is_recording = np.isin(firsts, rows.starts) & np.isin(stops, [*rows.starts, count])
    ends[stops[is_recording & (stops - firsts < length)] - 1] = True
    return np.asarray(ends & usable)


def require_enough(schema: Schema, rows: Dataset, held: np.ndarray, length: int) -> None:
    """Every class needs a frame to train on, and the `held` rows need one to test on."""
    assert rows.y is not None
    assert rows.labelled is not None
    for labels, found in zip(schema.classes, rows.y[rows.labelled & ~held].T, strict=False):
        for lacking in np.setdiff1d(np.arange(len(labels)), found):
            problem = f"is longer than every training stretch of {quoted(labels[lacking])}"
            raise OptionError("frame", problem, length)
    if held.any() and not rows.labelled[held].any():
        raise OptionError("holdout", "leaves no whole frame to test on")


def frame_rows(rows: Dataset, length: int) -> np.ndarray:
    """frames × samples: each sample's row. A too short recording repeats its last sample."""
    lasts = np.flatnonzero(_ends(rows, length) if rows.labelled is None else rows.labelled)
    starts = np.take(rows.starts, np.searchsorted(rows.starts, lasts, side="right") - 1)
    firsts = np.maximum(lasts - length + 1, starts)
    return np.minimum(firsts[:, None] + np.arange(length), lasts[:, None])


def end_to_end(rows: Dataset, frames: np.ndarray) -> Dataset:
    """Just these `frames`, which are lines of `frame_rows`, as one recording."""
    lasts = np.arange(1, frames.size + 1) % frames.shape[1] == 0
    y = None if rows.y is None else rows.y[frames.ravel()]
    return Dataset(rows.x[frames.ravel()], y, rows.notes, lasts)


def as_samples(schema: Schema, lines: Dataset) -> Dataset:
    """With a frame per line, each line is a recording. Blank cells at its end are no samples."""
    if not schema.channels:
        return lines
    x = lines.x.reshape(len(lines.x), -1, schema.channels)
    lengths = x.shape[1] - np.isnan(x[:, ::-1].astype(float)).all(axis=2).argmin(axis=1)
    samples = x[np.arange(x.shape[1]) < lengths[:, None]]
    y = None if lines.y is None else lines.y.repeat(lengths, axis=0)
    starts = tuple((lengths.cumsum() - lengths).tolist())
    return framed(schema, Dataset(samples, y, lines.notes, starts=starts), x.shape[1])


def telling_stretch(rows: Dataset, length: int, count: int = 32) -> Dataset:
    """About so many frames: the first few of each class, or just the first if labels are many."""
    assert rows.y is not None
    frames = frame_rows(rows, length)
    labels = rows.y[frames[:, -1], 0]
    if len(kinds := np.unique(labels)) > count:
        return end_to_end(rows, frames[:count])
    chosen = [np.flatnonzero(labels == kind)[: count // len(kinds)] for kind in kinds]
    return end_to_end(rows, frames[np.sort(np.concatenate(chosen))])


def look_like_samples(rows: Dataset) -> bool:
    """Whether the classes come in long runs, in which most columns follow their last few values."""
    assert rows.y is not None
    firsts = np.union1d(np.flatnonzero(np.diff(rows.y, axis=0).any(axis=1)) + 1, rows.starts)
    lengths = np.diff(firsts, append=len(rows.x))
    if np.median(lengths) < 32:
        return False
    longest = rows.x[firsts[lengths.argmax()] :][: lengths.max()]
    run = np.nan_to_num(longest[:4096].astype(float))
    run -= run.mean(axis=0)
    likeness = np.max([abs((run[lag:] * run[:-lag]).sum(axis=0)) for lag in (1, 2, 3)], axis=0)
    by_chance = 4 / np.sqrt(len(run))  # a correlation that independent rows stay under
    return bool((likeness > max(by_chance, 0.1) * (run**2).sum(axis=0)).mean() >= 0.5)
