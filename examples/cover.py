"""Cover's curve: how often random labels on random points are separable, measured by training.

Training that ends short of convergence may have missed a thin gap, so it can only undercount.
"""

from math import comb

import numpy as np

from tlu import TLUClassifier

DIMENSIONS, TRIALS = 2, 60
random = np.random.default_rng(0)
formats = {"input_format": "Q4.12", "weight_format": "Q12.12"}
unit = TLUClassifier(textbook=True, simulator="cxxrtl", **formats)


def separable(points: int) -> bool:
    x, y = random.normal(size=(points, DIMENSIONS)), random.integers(0, 2, points)
    return len(set(y)) == 1 or unit.fit(x, y).stopped_ == "converged"


print("points  measured  formula")
for points in (3, 4, 6, 8):
    measured = np.mean([separable(points) for _ in range(TRIALS)])
    formula = 2 * sum(comb(points - 1, i) for i in range(DIMENSIONS + 1)) / 2**points
    print(f"{points:6}  {measured:8.2f}  {formula:7.2f}")
