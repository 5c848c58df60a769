"""Compares what the firmware printed with the golden model, which does the same with no reset."""

import sys
from pathlib import Path

import numpy as np
from motor import DELAY, ROWS, STATES, TAUGHT, readings

from tlu import model_file
from tlu.export.weight_words import to_words
from tlu.golden_model import GoldenModel
from tlu.machine import Rows, in_order

folder = Path(sys.argv[1])
model = model_file.load(folder / "motor.json")
golden = GoldenModel(model.settings)
codes, states = readings(drifted=True)
assert model.schema.classes == (tuple(STATES),), "the firmware numbers the states in this order"


def present(row, *, learn):
    one = Rows(codes[[row]], states[[row], None])
    return golden.run(one, in_order(1, learn=learn)).classes.item()


def watch(first, end):
    classes = ""
    for row in range(first, end):
        classes += str(present(row, learn=False))
        if row - DELAY >= TAUGHT:
            present(row - DELAY, learn=True)
    return classes


def weights():
    words = to_words(model.settings, golden.read_weights().tolist())
    return " ".join(f"{word:#010x}" for word in words)


unchanging = [present(row, learn=False) for row in range(TAUGHT, ROWS)]
expected = {"weights after the reset": weights()}
for row in range(TAUGHT):
    present(row, learn=True)
expected["classes before the reset"] = before = watch(TAUGHT, ROWS // 2)
expected["weights saved"] = expected["weights restored"] = weights()
expected["classes after the reset"] = after = watch(ROWS // 2, ROWS)
expected["weights at the end"] = weights()
assert expected["weights saved"] != expected["weights after the reset"], "nothing was learned"

console = (folder / "console.txt").read_text().splitlines()
for title, values in expected.items():
    if f"{title}: {values}" not in console:
        sys.exit(f"FAIL: the golden model has\n{title}: {values}")

right = np.mean(np.array(list(before + after), int) == states[TAUGHT:])
print("PASS: every class and weight that the firmware printed is the golden model's")
right_unchanging = np.mean(unchanging == states[TAUGHT:])
print(f"{right:.1%} of the rows were right; without learning, {right_unchanging:.1%}")
