"""Compares what the firmware printed with the golden model, which does the same with no reset."""

import sys
from pathlib import Path

import numpy as np
from motor import DELAY, ROWS, STATES, TAUGHT, readings

from tlu import model_file
from tlu.export.weights import SavedBytes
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
    return model.with_weights(golden.read_weights()).settings.init


def understood(line):
    """A line of the console, with its saved bytes as weights."""
    title, _, values = line.partition(": ")
    if title.startswith("weights"):
        return title, SavedBytes(model.settings, model).read(bytes.fromhex(values)).init
    return title, values


unchanging = [present(row, learn=False) for row in range(TAUGHT, ROWS)]
trained = weights()
for row in range(TAUGHT):
    present(row, learn=True)
before, saved = watch(TAUGHT, ROWS // 2), weights()
after = watch(ROWS // 2, ROWS)
assert saved != trained, "nothing was learned"
expected = [
    ("weights at the start", trained),
    ("classes before the reset", before),
    ("weights saved", saved),
    ("weights at the start", trained),
    ("weights restored", saved),
    ("classes after the reset", after),
    ("weights at the end", weights()),
]

console = (folder / "console.txt").read_text().splitlines()
for line, (title, values) in zip(console, expected, strict=False):
    if understood(line) != (title, values):
        sys.exit(f"FAIL: the golden model has\n{title}: {values}")
assert len(console) >= len(expected), "the firmware stopped early"

right = np.mean(np.array(list(before + after), int) == states[TAUGHT:])
print("PASS: every class and weight that the firmware printed is the golden model's")
right_unchanging = np.mean(unchanging == states[TAUGHT:])
print(f"{right:.1%} of the rows were right; without learning, {right_unchanging:.1%}")
