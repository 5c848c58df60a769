"""Whole commands, from the shell. Cold means with empty caches."""

import tempfile
from collections.abc import Iterator
from functools import partial

from benchmarks.figures import Figure, seconds, tlu

# command, and the most seconds that it may take cold and warm
COMMANDS = [
    ("--help", None, 0.3),
    ("train worked-example --textbook --trace", None, 1.5),
    ("train breast_cancer", 30, None),
    ("train digits --save {folder}/model.json", 30, 5),
    ("predict {folder}/model.json digits", None, None),
    ("census 5", 60, None),
    ("sweep wine", None, None),
    ("verilog --inputs 8 -o {folder}/core.v", None, None),
    ("verilog --inputs 784 --classes 10 -o {folder}/core.v", None, None),
    ("verify --inputs 8", None, None),
]


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        for template, *floors in COMMANDS:
            run = partial(tlu, template.format(folder=folder), cache=tempfile.mkdtemp(dir=folder))
            cold = seconds(run)
            warm = seconds(run, repeats=3 if cold < 30 else 1)
            name = f"`tlu {template.replace('{folder}/', '')}`"
            for state, taken, floor in zip(("cold", "warm"), (cold, warm), floors, strict=True):
                if floor or state == "warm" or cold > 2 * warm:
                    yield Figure(
                        f"{name}, {state}", "", "", taken, " s", floor, lower_is_better=True
                    )
