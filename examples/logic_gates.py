"""AND, OR and NAND, learned by the simulated hardware exactly as on paper."""

from tlu import TLUClassifier

ROWS = [[0, 0], [0, 1], [1, 0], [1, 1]]
GATES = {"AND": [0, 0, 0, 1], "OR": [0, 1, 1, 1], "NAND": [1, 1, 1, 0]}

for name, outputs in GATES.items():
    unit = TLUClassifier(textbook=True).fit(ROWS, outputs)
    (w1, w2), bias = unit.coef_[0], unit.intercept_[0]
    print(f"{name}: {w1:g}·x1 {w2:+g}·x2 {bias:+g} > 0, after mistakes {unit.mistakes_}")
