"""Hebb's rule beside a nearest centroid, and `TLUDetector` beside an isolation forest.

The recordings and most of the tabular sets are those under `TLU_TEST_DATA`.
"""

import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
import polars as pl
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.neighbors import NearestCentroid

from benchmarks.accuracy import BUNDLED, FILES, NOISY
from benchmarks.figures import Figure
from tlu import TLUClassifier, TLUDetector, data
from tlu.machine import Array

FRAME, SEEDS, SHARE = 52, range(3), 0.05
GOLDEN = {"simulator": "golden"}


class Muscles(NamedTuple):
    """Frames × electrodes × samples, and for each frame whose it is, from when, and of what."""

    frames: Array
    person: Array
    session: Array
    gesture: Array

    @classmethod
    def read(cls, path: Path) -> "Muscles":
        table = pl.read_csv(path)
        labels = table.select("person", "session", "gesture")
        runs = labels.select(pl.struct(pl.all()).rle_id()).to_series().to_numpy()
        firsts = np.unique(runs, return_index=True)[1]
        stops = [*firsts[1:], len(runs)]
        starts = np.concatenate(
            [np.arange(a, b - FRAME + 1, FRAME) for a, b in zip(firsts, stops, strict=True)]
        )
        samples = table.drop(labels.columns).to_numpy()[starts[:, None] + np.arange(FRAME)]
        return cls(samples.swapaxes(1, 2), *(column.to_numpy()[starts] for column in labels))


def log_rms(frames: Array) -> Array:
    return np.log(np.mean(frames.astype(float) ** 2, axis=2)) / 2


def new_user(muscles: Muscles, person: int, seed: int) -> Iterator[tuple[str, float, float]]:
    """The wiring is from the other people, the weights from one session, the test from the rest."""
    frames, gesture, own = muscles.frames, muscles.gesture, muscles.person == person
    first, later = own & (muscles.session == 1), own & (muscles.session > 1)
    ours = TLUClassifier(rule="hebb", frame=FRAME, wiring_seed=seed, **GOLDEN)
    ours.fit(frames[~own], gesture[~own])
    for name, count in (("5 frames a gesture", 5), ("the first session", None)):
        lessons = [np.flatnonzero(first & (gesture == each))[:count] for each in ours.classes_]
        ours.forget()
        for lesson in lessons:
            ours.partial_fit(frames[lesson], gesture[lesson])
        taught = np.concatenate(lessons)
        peer = NearestCentroid().fit(log_rms(frames[taught]), gesture[taught])
        test, right = frames[later], gesture[later]
        yield f"accuracy after {name}", ours.score(test, right), peer.score(log_rms(test), right)

    # No unit depends on another's rows, so leaving one out is the same as never teaching it.
    closeness = -np.linalg.norm(log_rms(test)[:, None] - peer.centroids_, axis=2)
    for k, left_out in enumerate(ours.classes_):
        both = ours.decision_function(test), closeness
        scores = (np.delete(each, k, axis=1).max(axis=1) for each in both)
        yield (
            "AUC for a gesture never taught",
            *(roc_auc_score(right != left_out, s) for s in scores),
        )


def gestures(muscles: Muscles) -> Iterator[Figure]:
    people = np.unique(muscles.person)
    runs = [run for who in people for seed in SEEDS for run in new_user(muscles, who, seed)]
    names = dict.fromkeys(name for name, _, _ in runs)
    for name, floor in zip(names, (0.88, 0.965, 0.95), strict=True):
        ours, peer = np.mean([pair for of, *pair in runs if of == name], axis=0)
        yield Figure(f"muscles: {name}", f"{ours:.3f}", f"{peer:.3f}", ours, "", floor=floor)

    shares, dead = [], []
    for person in people:
        own = muscles.frames[muscles.person == person]
        # Every fourth stretch of 19 frames, which is about one holding of a gesture.
        is_new = np.arange(len(own)) // 19 % 4 == 3
        detector = TLUDetector(frame=FRAME, reject=SHARE, **GOLDEN).fit(own[~is_new])
        shares.append(np.mean(detector.predict(own[is_new]) == -1))
        flat = np.array([np.full(own.shape[1:], level) for level in (-128, -1, 0, 127)])
        dead += list(TLUDetector(frame=FRAME, **GOLDEN).fit(own).predict(flat) == -1)
    yield rejected("muscles: new frames", shares)
    yield Figure("muscles: flat or railed frames unknown", "", "", 100 * fmean(dead), "%", 100)


def rejected(what: str, shares: list[float]) -> Figure:
    spread = f"{min(shares):.1%} to {max(shares):.1%}"
    return Figure(f"{what} unknown at `reject={SHARE}`", spread, "", 100 * fmean(shares), "%", 2)


def unseen_class(source: str) -> Array:
    """Each class in turn is left out of training. The means of both AUCs, and of the share."""
    _, rows, _ = data.load(source)
    x = np.where(np.isnan(rows.x), np.nanmedian(rows.x, axis=0), rows.x)
    x, new, y, new_y = train_test_split(x, rows.y[:, 0], test_size=0.3, random_state=0)
    runs = []
    for label in np.unique(new_y):
        normal, is_normal = x[y != label], new_y != label
        ours = TLUDetector(reject=SHARE, **GOLDEN).fit(normal)
        peer = IsolationForest(random_state=0).fit(normal)
        margins = ours.decision_function(new), peer.decision_function(new)
        aucs = [roc_auc_score(is_normal, each) for each in margins]
        runs.append([*aucs, np.mean(margins[0][is_normal] < 0)])
    return np.mean(runs, axis=0)


def measure() -> Iterator[Figure]:
    warnings.simplefilter("ignore")  # of test rows that are clipped
    folder = os.environ.get("TLU_TEST_DATA")
    sources = BUNDLED + [str(Path(folder, name)) for name in FILES + NOISY if folder]
    runs = list(map(unseen_class, sources))
    for source, (ours, peer, share) in zip(sources, runs, strict=True):
        name = Path(source).name.partition(".")[0]
        yield Figure(
            f"{name}: AUC, and normal rows unknown", f"{ours:.3f}, {share:.1%}", f"{peer:.3f}"
        )
    ours, peer, _ = np.mean(runs, axis=0)
    what = f"**`TLUDetector` / `IsolationForest`**, mean AUC of {len(runs)} sets"
    yield Figure(what, f"{ours:.3f}", f"{peer:.3f}", ours / peer, "", floor=1 if folder else None)
    yield rejected("new normal rows", [share for _, _, share in runs])
    if folder:
        yield from gestures(Muscles.read(Path(folder, "signals/muscles.csv.gz")))
