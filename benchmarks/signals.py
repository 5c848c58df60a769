"""`--frame` beside aeon's MiniRocket, on the recordings under `TLU_TEST_DATA`.

Both get the same frames. Each accuracy is a mean over seeds, with 256 kernels and with 1,024.
"""

import os
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean

from benchmarks.c_code import CALLS, OURS, flash_and_ram
from benchmarks.figures import Figure, seconds
from tlu import TLUClassifier
from tlu.data import Dataset
from tlu.data.frames import frame_rows
from tlu.defaults.summary import labelled_targets
from tlu.export.c import c_model
from tlu.machine import Array
from tlu.model import Model
from tlu.options import DataOptions, TrainingOptions
from tlu.spec.formats import Code
from tlu.training import session
from tlu.training.inference import infer
from tlu.training.job import Job

SEEDS = range(3)
CODES = Code(16, signed=True)
FLOORS = {256: 84.5, 1024: 86}
TUNED_ON = {"activity", "Adiac", "CBF", "CricketX", "GesturePebbleZ1"}


def jobs(folder: Path) -> Iterator[tuple[str, Job]]:
    def job(train: Path, test: Path, frame: int | str, group: str | None = None) -> Job:
        options = TrainingOptions(frame=frame, raw_input=None if frame == "row" else CODES)
        return Job.load(str(train), DataOptions(test=str(test), group=group), options)

    activity = (folder / f"activity_{side}.csv.gz" for side in ("train", "test"))
    yield "activity", job(*activity, 128, "subject")
    yield "bearings", job(folder / "bearings/train", folder / "bearings/test", 1024)
    for train in sorted(folder.glob("ucr/*_TRAIN.tsv.gz")):
        name = train.name.partition("_")[0]
        yield name, job(train, train.with_name(f"{name}_TEST.tsv.gz"), "row")


def trained(job: Job, kernels: int = 256, seed: int = 0) -> Model:
    job = replace(job, options=replace(job.options, kernels=kernels, wiring_seed=seed))
    return session.train(job.settle(), job.train, "golden", evaluate=False).model


def accuracy(job: Job, kernels: int) -> float:
    models = (trained(job, kernels, seed) for seed in SEEDS)
    return 100 * fmean(infer(model, job.test, "golden").evaluation.accuracy for model in models)


def as_arrays(rows: Dataset, length: int) -> tuple[Array, Array]:
    return rows.x[frame_rows(rows, length)].swapaxes(1, 2).copy(), labelled_targets(rows)[:, 0]


def measure() -> Iterator[Figure]:
    if not (folder := os.environ.get("TLU_TEST_DATA")) or not find_spec("aeon"):
        yield Figure("skipped: it needs `TLU_TEST_DATA` and the extra `minirocket`", "")
        return
    from aeon.classification.convolution_based import MiniRocketClassifier

    warnings.simplefilter("ignore")  # of test samples that are clipped
    scores = {}
    for name, job in jobs(Path(folder, "signals")):
        model = trained(job)
        train, test = (
            as_arrays(rows, model.settings.frame.length) for rows in (job.train, job.test)
        )
        peers = [MiniRocketClassifier(random_state=seed).fit(*train) for seed in SEEDS]
        peer = 100 * fmean(each.score(*test) for each in peers)
        scores[name] = {kernels: accuracy(job, kernels) for kernels in FLOORS} | {"peer": peer}
        ours = ", ".join(f"{scores[name][kernels]:.1f}%" for kernels in FLOORS)
        what = name + " (tuned on)" * (name in TUNED_ON)
        yield Figure(what, ours, f"{peer:.1f}%")
        if name == "activity":
            yield Figure("activity, 256 kernels", "", "", scores[name][256], "%", floor=95)
            fit = TLUClassifier(frame=128, raw_input="s16", simulator="golden").fit
            times = [seconds(partial(each, *train), repeats=2) for each in (fit, peers[0].fit)]
            yield Figure(
                "activity's `fit`", *(f"{t:.1f} s" for t in times), times[1] / times[0], floor=1
            )
            flash, ram = flash_and_ram(
                c_model(model.settings, model) + OURS.replace("CALL", CALLS["learn"])
            )
            yield Figure("activity's C on RV32IMC", f"{flash:,} bytes of flash, {ram:,} of RAM")

    peer = f"{fmean(each['peer'] for each in scores.values()):.1f}%"
    for kernels, floor in FLOORS.items():
        mean = fmean(each[kernels] for each in scores.values())
        what = f"**mean of {len(scores)} sets, {kernels:,} kernels**"
        yield Figure(what, f"{mean:.1f}%", peer, mean, "%", floor=floor, aim=89)
