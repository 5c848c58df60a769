"""Cover's curve: the share of labellings that a line can separate, measured by training on each.

It is the same for any points with no three on a line, so these are the corners of an octagon.
"""

import itertools
from math import comb

from tlu import TLUClassifier

CORNERS = [(1, 2), (-1, -2), (2, -1), (-2, 1), (2, 1), (-2, -1), (1, -2), (-1, 2)]
DIMENSIONS = 2
unit = TLUClassifier(textbook=True, simulator="cxxrtl", input_format="Q4.0", weight_format="Q12.0")


def separable(labels: tuple[int, ...]) -> bool:
    points = CORNERS[: len(labels)]
    return len(set(labels)) == 1 or unit.fit(points, labels).stopped_ == "converged"


print("points  labellings  learned  formula  share")
for points in range(2, len(CORNERS) + 1):
    learned = sum(map(separable, itertools.product((0, 1), repeat=points)))
    formula = 2 * sum(comb(points - 1, i) for i in range(DIMENSIONS + 1))
    print(f"{points:6}  {2**points:10}  {learned:7}  {formula:7}  {learned / 2**points:5.2f}")
