"""The data sets that have a name in place of a file."""

from importlib.metadata import distribution

import numpy as np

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

_FLOWER = [f"{part} {size} (cm)" for part in ("sepal", "petal") for size in ("length", "width")]
_WINE = [
    *("alcohol", "malic_acid", "ash", "alcalinity_of_ash", "magnesium", "total_phenols"),
    *("flavanoids", "nonflavanoid_phenols", "proanthocyanins", "color_intensity", "hue"),
    *("od280/od315_of_diluted_wines", "proline"),
]
_OF_A_NUCLEUS = [
    *("radius", "texture", "perimeter", "area", "smoothness", "compactness", "concavity"),
    *("concave points", "symmetry", "fractal dimension"),
]
_TUMOUR = [form.format(of) for form in ("mean {}", "{} error", "worst {}") for of in _OF_A_NUCLEUS]
_PIXELS = [f"pixel_{row}_{column}" for row in range(8) for column in range(8)]
_BUNDLED = {
    "iris": ("iris.csv", _FLOWER),
    "wine": ("wine_data.csv", _WINE),
    "digits": ("digits.csv.gz", _PIXELS),
    "breast_cancer": ("breast_cancer.csv", _TUMOUR),
}
"""scikit-learn's files, and their features. Importing it would take longer than most runs."""
NAMES = (*_CLASSICS, "spirals", *_BUNDLED, "diabetes")


def read(name: str) -> Table:
    if name in _BUNDLED:
        file, features = _BUNDLED[name]
        path = distribution("scikit-learn").locate_file(f"sklearn/datasets/data/{file}")
        rows = np.loadtxt(str(path), delimiter=",", skiprows=0 if name == "digits" else 1)
    elif name == "diabetes":
        from sklearn.datasets import load_diabetes  # which scales its file's values

        bundle = load_diabetes()
        features, rows = bundle.feature_names, np.column_stack([bundle.data, bundle.target])
    else:
        rows = _spirals() if name == "spirals" else np.array(_CLASSICS[name], np.float64)
        features = [f"x{n}" for n in range(1, rows.shape[1])]
    columns = Table.of([*features, "target"], list(rows.T)).columns
    return Table(columns, named=name in (*_BUNDLED, "diabetes"))


def _spirals(points: int = 500, turns: int = 2) -> np.ndarray:
    """Two arms that wind around each other, a class each, with a little noise."""
    radii = np.sqrt(np.linspace(0.01, 1, points))  # evenly spaced along an arm
    angles = 2 * np.pi * turns * radii
    arm = radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    x = np.vstack([arm, -arm]) + stream(0, "spirals").normal(0, 0.025, (2 * points, 2))
    return np.column_stack([x.round(3), np.repeat([0, 1], points)])
