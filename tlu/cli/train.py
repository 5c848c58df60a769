"""`tlu train`"""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tlu.cli import progress
from tlu.cli.arguments import Sectioned, declared, json_flag, require_distinct
from tlu.cli.train_outputs import Outputs, output_options
from tlu.errors import InputError, MismatchError
from tlu.options import DataOptions, TrainingOptions
from tlu.report.printing import print_json, say

if TYPE_CHECKING:
    from tlu.training.inference import Inference
    from tlu.training.job import Job
    from tlu.training.session import Training


@click.command(
    "train",
    cls=Sectioned,
    common="--target --holdout --test --textbook --tables --trace --plot --save",
    own="Running and showing",
)
@click.argument("source", metavar="DATA")
@declared("chosen", DataOptions)
@click.option(
    "--repeats",
    type=click.IntRange(1, 1000),
    metavar="N",
    help="With --holdout: train on N splits, and give their mean.",
)
@declared("options", TrainingOptions)
@output_options
@click.option("--port", metavar="DEVICE", help="Train on the board at this serial port.")
@json_flag
def command(
    source: str,
    chosen: DataOptions,
    repeats: int | None,
    options: TrainingOptions,
    wanted: Outputs,
    port: str | None,
    as_json: bool,
) -> None:
    """Train the simulated hardware, and check it against the golden model.

    DATA is a file, a classic (and, or, nand, xor, worked-example, homework, spirals), or one of
    scikit-learn's sets (iris, wine, digits, breast_cancer, diabetes).
    """
    files = {"--vcd": wanted.vcd, "--plot": wanted.plot}
    require_distinct([source, chosen.test], files | {"--save": wanted.save})
    require_distinct([options.model], files)
    wanted.check(options, port=port, repeats=repeats)
    with _mismatch_as_json(as_json):
        if repeats:
            _train_splits(source, chosen, options, repeats, wanted.plot, as_json)
        else:
            _train_once(source, chosen, options, wanted, port, as_json)


def _train_once(
    source: str,
    chosen: DataOptions,
    options: TrainingOptions,
    wanted: Outputs,
    port: str | None,
    as_json: bool,
) -> None:
    from tlu.report.labels import with_class_names
    from tlu.training import session
    from tlu.training.inference import infer
    from tlu.training.job import Job

    job = Job.load(source, chosen, options)
    if wanted.plot:
        from tlu import plots

        plots.require_drawable(wanted.plot, job, wanted.view)
    filmed = wanted.plot and plots.is_animation(wanted.plot)
    with progress.bar(len(job.train.x), job.options.epochs) as on_rows:
        keep_weights = (lambda model: copy) if filmed else None
        watchers = session.Watchers(on_rows, keep_weights, wanted.trace, wanted.vcd)
        if port is not None:
            from tlu.training import board

            training = board.train(port, job, watchers)
        else:
            training = session.train(job.settle(), job.train, options.simulator, watchers)

    diverged = training.run.stopped == "diverged"
    if wanted.save and not diverged:
        from tlu import model_file

        model_file.save(training.model, wanted.save)
    tester = "golden" if port else training.simulator
    test = infer(training.model, job.test, tester) if job.test else None

    shown = replace(training, model=with_class_names(training.model, source))
    written = [wanted.vcd, *_signal_lists(wanted.vcd), wanted.plot, wanted.save]
    if wanted.plot:
        plots.draw_training(wanted.plot, shown, job.train, wanted.view)
    if as_json:
        _print_json(job, training, test, wanted)
    else:
        _print_report(source, job, shown, test, wanted)
        say(*(f"Wrote {path}" for path in written if path and not diverged))
    if diverged:
        raise InputError(training.divergence)


def _signal_lists(vcd: Path | None) -> list[Path]:
    if not vcd:
        return []
    from tlu.sim.signal_list import write_lists

    return write_lists(vcd)


def _print_report(
    source: str, job: "Job", training: "Training", test: "Inference | None", wanted: Outputs
) -> None:
    from tlu.report import summary
    from tlu.report.trace import Trace

    if wanted.trace:
        say(*Trace.of(training).lines(), "")
    if wanted.clocks:
        from tlu.report import clocks

        opening = training.run.opening
        say(*clocks.lines(clocks.timeline_of(opening), opening.settings), "")
    if training.run.stopped != "diverged":
        say(*summary.lines(source, job, training, test))


def _print_json(
    job: "Job", training: "Training", test: "Inference | None", wanted: Outputs
) -> None:
    from tlu.report import as_json
    from tlu.report.trace import Trace

    content = as_json.summarize(job, training, test)
    if wanted.trace:
        content["trace"] = list(Trace.of(training))
    if wanted.clocks:
        from tlu.report import clocks

        content |= clocks.records(clocks.timeline_of(training.run.opening))
    print_json(content)


def _train_splits(
    source: str,
    chosen: DataOptions,
    options: TrainingOptions,
    repeats: int,
    plot: Path | None,
    as_json: bool,
) -> None:
    from tlu.report import repeats as report
    from tlu.training.job import Job
    from tlu.training.repeats import train_split

    if not chosen.holdout:
        raise InputError("--repeats needs --holdout, such as --holdout 0.3")
    if plot:
        from tlu import plots

        plots.require_still(plot, "--repeats")
    splits, first_seed = [], options.seed or 0
    with progress.bar(0, None) as on_rows:
        for seed in range(first_seed, first_seed + repeats):
            job = Job.load(source, chosen, replace(options, seed=seed))
            splits.append(train_split(job, on_rows))
    if plot:
        plots.draw_splits(plot, splits)
    if as_json:
        print_json(report.summarize(splits))
    else:
        say(*report.lines(source, splits), *([f"Wrote {plot}"] if plot else []))


@contextmanager
def _mismatch_as_json(wanted: bool) -> Iterator[None]:
    try:
        yield
    except MismatchError as error:
        if wanted:
            print_json({"matches_golden_model": False, "mismatch": str(error)})
        raise
