"""A measured figure, and the ways of taking one."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from tlu import model_file
from tlu.model import Model


class Figure(NamedTuple):
    what: str
    ours: str
    peer: str = ""
    value: float | None = None
    """what `floor` and `aim` apply to"""
    unit: str = "x"
    floor: float | None = None
    aim: float | None = None
    lower_is_better: bool = False
    digits: int = 3

    def reaches(self, goal: float | None) -> bool:
        if goal is None or self.value is None:
            return True
        return self.value <= goal if self.lower_is_better else self.value >= goal

    def __str__(self) -> str:
        result = (
            "" if self.value is None else f"{float(f'{self.value:.{self.digits}g}'):,g}{self.unit}"
        )
        goals = [
            ""
            if goal is None
            else f"{goal:,g}{self.unit}" + " **missed**" * (not self.reaches(goal))
            for goal in (self.floor, self.aim)
        ]
        return "| " + " | ".join([self.what, self.ours, self.peer, result, *goals]) + " |"


HEADER = "| what | tlu | peer | result | floor | aim |\n|---|---|---|---|---|---|"


def seconds(job: Callable[[], object], *, repeats: int = 1) -> float:
    """The least wall time of some runs, since everything else on a machine only adds to it."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def tlu(command: str, *, cache: str | None = None) -> str:
    """Run the command as a user would. A new `cache` folder makes it start cold."""
    caches = {"TLU_CACHE_DIR": cache, "NUMBA_CACHE_DIR": cache} if cache else {}
    words = [sys.executable, "-m", "tlu", *command.split()]
    return subprocess.check_output(words, env=os.environ | caches, text=True)


def timed_run(command: str) -> tuple[dict[str, Any], float]:
    start = time.perf_counter()
    output = tlu(f"{command} --json")
    return json.loads(output), time.perf_counter() - start


def trained(job: str) -> Model:
    """What `tlu train` makes of a data set and options."""
    with tempfile.TemporaryDirectory() as folder:
        tlu(f"train {job} --simulator golden --save {folder}/model.json")
        return model_file.load(f"{folder}/model.json")
