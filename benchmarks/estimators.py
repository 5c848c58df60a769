"""The golden model's whole `fit`, scaling included, beside scikit-learn for the same epochs."""

from collections.abc import Iterator
from functools import partial

from sklearn.datasets import make_classification, make_regression
from sklearn.linear_model import Perceptron, SGDRegressor

from benchmarks.figures import Figure, seconds
from tlu import TLUClassifier, TLURegressor

EPOCHS = 20
SHAPES = [
    (300, 6, 2),
    (300, 13, 3),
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
    return Figure(what, *(f"{1000 * t:,.1f} ms" for t in times), times[1] / times[0], **goals)


def measure() -> Iterator[Figure]:
    for rows, inputs, classes in SHAPES:
        x, y = make_classification(
            rows, inputs, n_informative=min(inputs, 20), n_redundant=0, n_classes=classes,
            n_clusters_per_class=1, class_sep=2, random_state=1,
        )  # fmt: skip
        for shuffle in (False, True) if classes == 2 else (False,):
            ours, peer = TLUClassifier(shuffle=shuffle, **OURS), Perceptron(shuffle=shuffle, **PEER)
            what = f"`fit`, {rows:,} × {inputs}, {classes} classes" + ", shuffled" * shuffle
            yield race(what, partial(ours.fit, x, y), partial(peer.fit, x, y), floor=2, aim=5)
    yield race("`predict`, the last of those", partial(ours.predict, x), partial(peer.predict, x))

    x, y = make_regression(50_000, 30, noise=5, random_state=1)
    ours, peer = TLURegressor(**OURS), SGDRegressor(penalty=None, **PEER)
    yield race("regressor's `fit`, 50,000 × 30", partial(ours.fit, x, y), partial(peer.fit, x, y))
