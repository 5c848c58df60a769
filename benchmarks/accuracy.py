"""Hold-out error under default settings, beside scikit-learn's scaled perceptron."""

import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from sklearn.linear_model import Perceptron
from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.figures import Figure
from tlu import TLUClassifier, data
from tlu.estimators import ClippingWarning

BUNDLED = ["iris", "wine", "digits", "breast_cancer"]
FILES = ["sonar.csv", "ionosphere.csv", "data_banknote_authentication.arff"]
UNSEEN = ["Heart.csv", "voting_with_missing.arff", "winequality-red.csv", "heart_scale"]
"""Sets that the defaults were not chosen on."""


def errors(source: str, seed: int, count: int = 10) -> tuple[float, float]:
    _, rows, _ = data.load(source)
    splits = StratifiedShuffleSplit(count, test_size=0.3, random_state=seed)
    ours, peer = (
        1 - np.mean(cross_val_score(model, rows.x, rows.y[:, 0], cv=splits))
        for model in (
            TLUClassifier(simulator="golden"),
            make_pipeline(StandardScaler(), Perceptron()),
        )
    )
    return ours, peer


def overall(what: str, pairs: list[tuple[float, float]], floor: float | None) -> Figure:
    ours, peer = map(geometric_mean, zip(*pairs, strict=True))
    return Figure(what, f"{ours:.2%}", f"{peer:.2%}", ours / peer, "", floor, lower_is_better=True)


def measure() -> Iterator[Figure]:
    warnings.simplefilter("ignore", ClippingWarning)
    folder = os.environ.get("TLU_TEST_DATA")
    sources = BUNDLED + [str(Path(folder, name)) for name in FILES] if folder else BUNDLED
    floor = 0.7 if folder else None
    pairs = [errors(source, seed=0) for source in sources]
    for source, pair in zip(sources, pairs, strict=True):
        yield overall(Path(source).stem, [pair], None)
    yield overall(f"geometric mean of the {len(sources)}", pairs, floor)
    for seed in (101, 202, 303):
        yield overall(f"the same, split by seed {seed}", [errors(s, seed) for s in sources], floor)
    yield overall("the same, over 100 splits", [errors(s, 404, 100) for s in sources], floor)
    if folder:
        unseen = [errors(str(Path(folder, name)), seed=0) for name in UNSEEN]
        yield overall("heart (two forms), voting and wine quality", unseen, None)
