"""On classes that overlap, the perceptron never settles. The delta rule finds its one minimum."""

import numpy as np
from sklearn.datasets import load_iris

from tlu import TLUClassifier

x, y = load_iris(return_X_y=True)
x, y = x[y > 0], y[y > 0]

for rule in ("perceptron", "delta"):
    options = {"rule": rule, "margin": None, "keep": "last", "epochs": 600}
    runs = np.array([TLUClassifier(seed=seed, **options).fit(x, y).coef_[0] for seed in range(5)])
    spread = np.linalg.norm(runs.std(axis=0)) / np.linalg.norm(runs.mean(axis=0))
    print(f"{rule}: five orders of the rows give weights that differ by {spread:.1%}")
