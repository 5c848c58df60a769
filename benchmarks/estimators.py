"""The golden model's whole `fit`, scaling included, beside scikit-learn for the same epochs."""

import itertools
from collections.abc import Iterator
from functools import partial

from sklearn.datasets import make_classification, make_regression
from sklearn.linear_model import Perceptron, SGDRegressor

from benchmarks.figures import Figure, seconds
from tlu import TLUClassifier, TLURegressor

EPOCHS = 20
LARGE = 100_000
"""Below so many values, the time is mostly a few milliseconds of set-up."""
SHAPES = [
    (300, 6, 2),
    (300, 13, 3),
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


def race(what: str, ours: partial, peer: partial, **goals: float) -> Figure:
    repeats = 3 if seconds(peer) > 0.1 else 30
    times = [seconds(job, repeats=repeats) for job in (ours, peer)]
    return Figure(what, *(f"{1000 * t:,.2f} ms" for t in times), times[1] / times[0], **goals)


def fits(rows: int, inputs: int, classes: int) -> Iterator[Figure]:
    for separation, shuffle in itertools.product((2, 1), (False, True)):
        x, y = make_classification(
            rows, inputs, n_informative=min(inputs, 20), n_redundant=0, n_classes=classes,
            n_clusters_per_class=1, class_sep=separation, random_state=2027,
        )  # fmt: skip
        ours, peer = TLUClassifier(shuffle=shuffle, **OURS), Perceptron(shuffle=shuffle, **PEER)
        goals = {"floor": 1.5} if rows * inputs >= LARGE else {}
        yield race("", partial(ours.fit, x, y), partial(peer.fit, x, y), **goals)


def measure() -> Iterator[Figure]:
    for rows, inputs, classes in SHAPES:
        worst, *_, best = sorted(fits(rows, inputs, classes), key=lambda figure: figure.value)
        what = f"`fit`, {rows:,} × {inputs}, {classes} classes (at best {best.value:.2g}x)"
        yield worst._replace(what=what)

    for rows, inputs in (300, 6), (100_000, 6), (10_000, 784):
        x, y = make_classification(rows, inputs, random_state=2027)
        ours, peer = TLUClassifier(**OURS).fit(x, y), Perceptron(**PEER).fit(x, y)
        what = f"`predict`, {rows:,} × {inputs}"
        yield race(what, partial(ours.predict, x), partial(peer.predict, x))

    for rows, inputs in (300, 6), (50_000, 30):
        x, y = make_regression(rows, inputs, noise=5, random_state=2027)
        ours, peer = TLURegressor(**OURS), SGDRegressor(penalty=None, **PEER)
        what = f"regressor's `fit`, {rows:,} × {inputs}"
        yield race(what, partial(ours.fit, x, y), partial(peer.fit, x, y))
