"""Each bit is wrong one time in twenty, and so is each update's sign. It averages out."""

import itertools

from tlu import TLUClassifier

rows = list(itertools.product((0, 1), repeat=5))
majority = [sum(row) >= 3 for row in rows]

unit = TLUClassifier(
    noise="input=0.05,target=0.05,update=0.05", rule="delta", epochs=300, keep="last", decay=50
)
unit.fit(rows, majority)
print(f"wrong on {sum(unit.mistakes_[-50:]) / 50 / len(rows):.0%} of the noisy rows")
print(f"right on {unit.score(rows, majority):.0%} of the clean ones")
