"""Hold-out error: the default beside logistic regression, and tables beside a random forest."""

import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.figures import Figure
from tlu import TLUClassifier, data

BUNDLED = ["iris", "wine", "digits", "breast_cancer"]
SMALL = ["sonar.csv", "ionosphere.csv", "data_banknote_authentication.arff"]
LARGER = ["letter", "pendigits", "phoneme", "satimage", "segment", "spambase", "vehicle"]
FILES = [*SMALL, *(f"larger/{name}.csv.gz" for name in LARGER)]
NOISY = ["Heart.csv", "voting_with_missing.arff", "winequality-red.csv", "heart_scale"]
"""Small sets with noisy labels."""

ADDED_ERROR = 0.002
"""So that a set which both nearly solve does not decide the mean."""

RACES = [
    (
        "default / logistic regression",
        TLUClassifier(simulator="golden"),
        make_pipeline(
            SimpleImputer(strategy="median"), StandardScaler(), LogisticRegression(max_iter=1000)
        ),
        {"floor": 1.0},
        {},
    ),
    (
        "`--tables 256` / random forest",
        TLUClassifier(simulator="golden", tables=256),
        RandomForestClassifier(random_state=0),
        {"floor": 0.8, "aim": 0.7},  # another wiring seed moves the ratio by about 0.01
        {"floor": 1.0},
    ),
]


def error(model: BaseEstimator, source: str) -> float:
    """The mean over stratified 70/30 splits, of which a small set needs more."""
    _, rows, _ = data.load(source)
    count = 30 if len(rows.x) < 1000 else 10 if len(rows.x) < 3000 else 3
    splits = StratifiedShuffleSplit(count, test_size=0.3, random_state=0)
    scores = cross_val_score(model, rows.x, rows.y[:, 0], cv=splits, error_score="raise")
    return 1 - np.mean(scores)


def compared(what: str, pairs: list[tuple[float, float]], **goals: float) -> Figure:
    ours, peer = (
        geometric_mean(np.add(errors, ADDED_ERROR)) for errors in zip(*pairs, strict=True)
    )
    shown = (f"{mean - ADDED_ERROR:.2%}" for mean in (ours, peer))
    return Figure(what, *shown, ours / peer, "", lower_is_better=True, **goals)


def measure() -> Iterator[Figure]:
    warnings.simplefilter("ignore")  # of test rows that are clipped
    folder = os.environ.get("TLU_TEST_DATA")
    sources = BUNDLED + [str(Path(folder, name)) for name in FILES] if folder else BUNDLED
    for race, ours, peer, goals, noisy_goals in RACES:
        pairs = [(error(ours, source), error(peer, source)) for source in sources]
        for source, pair in zip(sources, pairs, strict=True):
            yield compared(Path(source).name.partition(".")[0], [pair])
        yield compared(f"**{race}**, all {len(sources)}", pairs, **goals if folder else {})
        if folder:
            noisy = [str(Path(folder, name)) for name in NOISY]
            pairs = [(error(ours, source), error(peer, source)) for source in noisy]
            yield compared("heart (two forms), voting and wine quality", pairs, **noisy_goals)
