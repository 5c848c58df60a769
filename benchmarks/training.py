"""Rows per second in default training on real data: Fmax, over the run's own clocks per row."""

import json
import os
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from benchmarks.figures import Figure, tlu
from benchmarks.placement import placed_core
from tlu import model_file
from tlu.settings import CoreSettings


class Job(NamedTuple):
    name: str
    arguments: str
    busy_floor: float | None = None
    """for the share of clocks in which a folded core's multipliers work"""
    speed_floor: float | None = None
    """in millions of rows a second"""


BANKNOTES = "{data}/data_banknote_authentication.arff"
MNIST = "{data}/larger/mnist_train.csv.gz"
JOBS = [
    Job("iris", "iris"),
    Job("banknotes", BANKNOTES),
    Job("banknotes, `--optimize speed`", f"{BANKNOTES} --optimize speed"),
    Job("breast_cancer, `--lanes 8`", "breast_cancer --lanes 8", busy_floor=0.5),
    Job("digits, `--lanes 8`", "digits --lanes 8", busy_floor=0.8),
    Job("MNIST's first epoch", f"{MNIST} --epochs 1", busy_floor=0.8),
    Job(
        "MNIST's first epoch, `--tables 640 --table-bits 4`",
        f"{MNIST} --epochs 1 --tables 640 --table-bits 4",
        speed_floor=0.8,
    ),
]


def figures(job: Job, arguments: str) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        run = json.loads(tlu(f"train {arguments} --simulator cxxrtl --save {folder}/m.json --json"))
        settings = model_file.load(f"{folder}/m.json").settings.starting_from(None)
    rows = run["samples"] * run["epochs"]
    clocks, ours = run["cycles"] / rows, placed_core(settings)
    speed = ours.megahertz / clocks
    what = f"**{job.name}**: {run['updates'] / rows:.0%} update, {clocks:.2f} clocks per row"
    yield Figure(what, str(ours), _one_clock(settings), speed, " M rows/s", job.speed_floor)
    if job.busy_floor:
        weights, lanes = settings.spec.units * settings.spec.weights_per_unit, settings.build.lanes
        what = f"{weights:,} weights ÷ ({lanes} lanes × clocks per row)"
        yield Figure(what, "", "", weights / lanes / clocks, "", job.busy_floor, aim=0.95, digits=2)


def _one_clock(settings: CoreSettings) -> str:
    """The peer, where the part has enough multipliers for one."""
    if settings.build.weights_in_ram:
        return ""
    return str(placed_core(replace(settings, optimize=None, pipeline=1)))


def measure() -> Iterator[Figure]:
    folder = os.environ.get("TLU_TEST_DATA")
    for job in JOBS:
        if folder or "{data}" not in job.arguments:
            yield from figures(job, job.arguments.format(data=folder))
