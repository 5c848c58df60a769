"""The golden model's `fit` and `predict`, beside a scikit-learn pipeline that scales too."""

import itertools
from collections.abc import Iterator
from functools import partial

from sklearn.base import BaseEstimator
from sklearn.datasets import make_classification, make_regression
from sklearn.linear_model import Perceptron, SGDRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.figures import Figure, seconds
from tlu import TLUClassifier, TLURegressor

EPOCHS = 20
WIDE = 64
"""With fewer inputs, set-up and each row's fixed cost outweigh the arithmetic: no floor stands."""
SHAPES = [
    (300, 6, 2),
    (4_000, 9, 2),
    (100_000, 6, 2),
    (50_000, 6, 10),
    (50_000, 30, 2),
    (5_000, 64, 10),
    (10_000, 784, 2),
    (10_000, 784, 10),
]
OURS = {"simulator": "golden", "epochs": EPOCHS, "keep": "last"}
PEER = {"max_iter": EPOCHS, "tol": None}


def scaled(learner: BaseEstimator) -> Pipeline:
    return make_pipeline(StandardScaler(), learner)


def race(what: str, inputs: int, ours: partial, peer: partial) -> Figure:
    repeats = 3 if seconds(peer) > 0.1 else 30
    times = [seconds(job, repeats=repeats) for job in (ours, peer)]
    shown, floor = (f"{1000 * t:,.2f} ms" for t in times), 1 if inputs >= WIDE else None
    return Figure(what, *shown, times[1] / times[0], floor=floor, aim=2)


def fits(rows: int, inputs: int, classes: int) -> Iterator[Figure]:
    for separation, shuffle in itertools.product((2, 1), (False, True)):
        x, y = make_classification(
            rows, inputs, n_informative=min(inputs, 20), n_redundant=0, n_classes=classes,
            n_clusters_per_class=1, class_sep=separation, random_state=2027,
        )  # fmt: skip
        ours = TLUClassifier(shuffle=shuffle, **OURS)
        peer = scaled(Perceptron(shuffle=shuffle, **PEER))
        yield race("", inputs, partial(ours.fit, x, y), partial(peer.fit, x, y))


def measure() -> Iterator[Figure]:
    for rows, inputs, classes in SHAPES:
        worst, *_, best = sorted(fits(rows, inputs, classes), key=lambda figure: figure.value)
        what = f"`fit`, {rows:,} × {inputs}, {classes} classes (at best {best.value:.2g}x)"
        yield worst._replace(what=what)

    for rows, inputs in (4_000, 9), (100_000, 6), (50_000, 30), (10_000, 784):
        x, y = make_classification(rows, inputs, random_state=2027)
        ours, peer = TLUClassifier(**OURS).fit(x, y), scaled(Perceptron(**PEER)).fit(x, y)
        what = f"`predict`, {rows:,} × {inputs}"
        yield race(what, inputs, partial(ours.predict, x), partial(peer.predict, x))

    for rows, inputs in (4_000, 9), (50_000, 30):
        x, y = make_regression(rows, inputs, noise=5, random_state=2027)
        ours, peer = TLURegressor(**OURS), scaled(SGDRegressor(penalty=None, **PEER))
        what = f"regressor's `fit`, {rows:,} × {inputs}"
        yield race(what, inputs, partial(ours.fit, x, y), partial(peer.fit, x, y))
