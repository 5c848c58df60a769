"""The data sets that have a name in place of a file."""

from collections.abc import Iterable
from importlib.metadata import distribution

import numpy as np

from tlu.data.column import Column
from tlu.data.table import Table
from tlu.seeds import stream

_CLASSICS: dict[str, list[list[float]]] = {
    "and": [[0, 0, 0], [0, 1, 0], [1, 0, 0], [1, 1, 1]],
    "or": [[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 1]],
    "nand": [[0, 0, 1], [0, 1, 1], [1, 0, 1], [1, 1, 0]],
    "xor": [[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]],
    "worked-example": [[0, 0, 1, 0], [1, 1, 1, 1], [1, 0, 1, 1], [0, 1, 1, 0]],
    "homework": [[1, 0, 1, 0], [1, 0.5, 0, 0], [1, -0.4, 1, 1], [0, 1, 0.5, 1]],
}
NAMES = (*_CLASSICS, "spirals", "iris", "wine", "digits", "breast_cancer", "diabetes")


def read_builtin(name: str) -> Table:
    if name in _CLASSICS:
        rows = np.array(_CLASSICS[name], np.float64)
        return _table((f"x{n}" for n in range(1, rows.shape[1])), rows, named=False)

    if name == "spirals":
        return _table(["x1", "x2"], _spirals(), named=False)

    if name == "digits":
        # The slowest set to train is spared the second that importing scikit-learn takes.
        file = distribution("scikit-learn").locate_file("sklearn/datasets/data/digits.csv.gz")
        pixels = (f"pixel_{row}_{column}" for row in range(8) for column in range(8))
        return _table(pixels, np.loadtxt(str(file), delimiter=","), named=True)

    from sklearn import datasets

    bundle = getattr(datasets, f"load_{name}")()
    return _table(bundle.feature_names, np.column_stack([bundle.data, bundle.target]), named=True)


def _spirals(points: int = 500, turns: int = 2) -> np.ndarray:
    """Two arms that wind around each other, a class each, with a little noise."""
    radii = np.sqrt(np.linspace(0.01, 1, points))  # evenly spaced along an arm
    angles = 2 * np.pi * turns * radii
    arm = radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    x = np.vstack([arm, -arm]) + stream(0, "spirals").normal(0, 0.025, (2 * points, 2))
    return np.column_stack([x.round(3), np.repeat([0, 1], points)])


def _table(features: Iterable[str], rows: np.ndarray, *, named: bool) -> Table:
    lines = np.arange(1, len(rows) + 1)
    names = [*map(str, features), "target"]
    return Table(
        tuple(Column(name, at, rows[:, at], lines) for at, name in enumerate(names)), named
    )
