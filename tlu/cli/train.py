"""`tlu train`: load the data, settle the core, train it, test it, and report."""

from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path

import click

from tlu.cli import progress
from tlu.cli.arguments import Subcommand, require_distinct, writable
from tlu.errors import InputError, MismatchError, spelled
from tlu.options import DataOptions, TrainingOptions
from tlu.options.declaring import Options, option, switch
from tlu.options.parsing import names, whole
from tlu.report.text import print_json, say


@dataclass(kw_only=True, eq=False, repr=False)
class RunOptions(Options):
    section = "Running and showing"
    repeats: int | None = option(
        whole(1, 1000), "N", "With --holdout: train on N splits, and give their mean."
    )
    trace: bool = switch("Print each row's net, output and change of weights.")
    clocks: bool = switch("Print the pipeline, a line per clock.")
    vcd: Path | None = option(
        writable, "FILE", "Write a waveform, and its best signals for GTKWave and Surfer."
    )
    plot: Path | None = option(
        writable, "FILE", "Draw the learning curve and the boundary; a .gif shows it move."
    )
    view: tuple[str, ...] = option(
        names, "COL,COL", "The two features that --plot shows. Default: the most telling.", ()
    )
    save: Path | None = option(writable, "MODEL", "Save the model.")
    port: str | None = option(str, "DEVICE", "Train on the board at this serial port.")
    json: bool = switch("Print one JSON object.")


@click.command(
    cls=Subcommand,
    common="target holdout test tables textbook trace plot save",
    own=RunOptions.section,
)
@click.argument("sources", metavar="DATA...", nargs=-1, required=True)
def train(
    sources: tuple[str, ...], chosen: DataOptions, options: TrainingOptions, wanted: RunOptions
) -> None:
    """Train the simulated hardware, and check it against the golden model.

    DATA is a file, several files, a folder of recordings, a classic (and, or, nand, xor,
    worked-example, homework, spirals), or one of scikit-learn's sets (iris, wine, digits,
    breast_cancer, diabetes).
    """
    files = {"--vcd": wanted.vcd, "--plot": wanted.plot}
    require_distinct([*sources, chosen.test], files | {"--save": wanted.save})
    require_distinct([options.model], files)
    _require_possible(wanted, chosen, options)
    try:
        (train_splits if wanted.repeats else train_once)(sources, chosen, options, wanted)
    except MismatchError as error:
        if wanted.json:
            print_json({"matches_golden_model": False, "mismatch": str(error)})
        raise


def _require_possible(wanted: RunOptions, chosen: DataOptions, options: TrainingOptions) -> None:
    if wanted.view and not wanted.plot:
        raise InputError("--view chooses the features of a --plot: give that too")
    if wanted.vcd and wanted.vcd.suffix in (".gtkw", ".sucl"):
        raise InputError(f"--vcd: {wanted.vcd} is the name of its list of signals; end it in .vcd")
    if wanted.clocks and (wanted.port or options.simulator == "golden"):
        other = "--port" if wanted.port else "--simulator golden"
        raise InputError(f"--clocks watches simulated hardware, so it cannot go with {other}")
    for name in ("trace", "clocks", "vcd", "view", "save", "port"):
        if wanted.repeats and getattr(wanted, name):
            problem = "is for one run, so it cannot go with --repeats; --seed picks one split"
            raise InputError(f"{spelled(name)} {problem}")
    if wanted.repeats and chosen.anomaly:
        raise InputError("--repeats compares accuracies, so it cannot go with --anomaly")
    if wanted.repeats and not chosen.holdout:
        raise InputError("--repeats needs --holdout, such as --holdout 0.3")


def train_once(
    sources: tuple[str, ...], chosen: DataOptions, options: TrainingOptions, wanted: RunOptions
) -> None:
    from tlu.defaults.summary import labelled_targets
    from tlu.report import as_json, summary
    from tlu.report.trace import Trace
    from tlu.training import session
    from tlu.training.inference import infer
    from tlu.training.job import Job

    job = Job.load(sources, chosen, options)
    if wanted.plot:
        from tlu.plots.page import is_animation
        from tlu.plots.training import draw_training, require_drawable

        require_drawable(wanted.plot, job, wanted.view)
    filmed = wanted.plot and is_animation(wanted.plot)
    with progress.bar(len(labelled_targets(job.train)), job.options.epochs) as on_rows:
        keep_weights = (lambda model: copy) if filmed else None
        watchers = session.Watchers(on_rows, keep_weights, wanted.trace, wanted.vcd)
        if wanted.port is None:
            training = session.train(job.settle(), job.train, options.simulator, watchers)
        else:
            from tlu.training import board

            training = board.train(wanted.port, job, watchers)

    diverged = training.run.stopped == "diverged"
    if wanted.save and not diverged:
        from tlu import model_file

        model_file.save(training.model, wanted.save)
    tester = "golden" if wanted.port else training.simulator
    test = infer(training.model, job.test, tester) if job.test else None

    shown = replace(training, model=summary.with_class_names(training.model, job.source))
    written = [wanted.vcd, wanted.plot, wanted.save]
    if wanted.vcd:
        from tlu.sim.signal_list import write_lists

        written[1:1] = write_lists(wanted.vcd)
    if wanted.plot:
        drawn = job.test if job.test and shown.model.settings.frame else job.train
        draw_training(wanted.plot, shown, drawn, wanted.view)
    if wanted.clocks:
        from tlu.report import clocks

        timeline = clocks.timeline_of(training.run.opening)

    if wanted.json:
        content = as_json.summarize(job, training, test)
        content |= {"trace": list(Trace.of(training))} if wanted.trace else {}
        print_json(content | (clocks.records(timeline) if wanted.clocks else {}))
    else:
        if wanted.trace:
            say(*Trace.of(shown).lines(), "")
        if wanted.clocks:
            say(*clocks.lines(timeline, training.run.opening.settings), "")
        if not diverged:
            say(*summary.lines(job, shown, test))
            say(*(f"Wrote {path}" for path in written if path))
    if diverged:
        raise InputError(training.divergence)


def train_splits(
    sources: tuple[str, ...], chosen: DataOptions, options: TrainingOptions, wanted: RunOptions
) -> None:
    from tlu.report import repeats
    from tlu.training.job import Job
    from tlu.training.repeats import train_split

    if wanted.plot:
        from tlu.plots import charts, page

        page.require_still(wanted.plot, "--repeats")
    first_seed = options.seed or 0
    seeds = range(first_seed, first_seed + (wanted.repeats or 1))
    with progress.bar(0, None) as on_rows:
        jobs = (Job.load(sources, chosen, replace(options, seed=seed)) for seed in seeds)
        splits = [train_split(job, on_rows) for job in jobs]
    if wanted.plot:
        charts.draw_splits(wanted.plot, splits)
    if wanted.json:
        print_json(repeats.summarize(splits))
    else:
        say(*repeats.lines(splits), *([f"Wrote {wanted.plot}"] if wanted.plot else []))
