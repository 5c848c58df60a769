"""No line separates XOR. The quadric machine, which also sees x², xy and y², draws a conic."""

from tlu import TLUClassifier

ROWS, XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]

for degree in (1, 2):
    unit = TLUClassifier(textbook=True, degree=degree).fit(ROWS, XOR)
    print(f"degree {degree}: {unit.stopped_}, accuracy {unit.score(ROWS, XOR):.0%}")
