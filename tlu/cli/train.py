"""`tlu train`"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from tlu.cli.arguments import declared, json_flag, output_file, require_distinct
from tlu.cli.printing import print_json, say
from tlu.errors import InputError, MismatchError
from tlu.options import DataOptions, TrainingOptions


@click.command("train")
@click.argument("source", metavar="DATA")
@declared("chosen", DataOptions)
@declared("options", TrainingOptions)
@click.option("--trace", is_flag=True, help="Print each row's net, output and change of weights.")
@output_file("--vcd", help="Write a waveform.")
@output_file("--plot", help="Draw the learning curve and the boundary; a .gif shows it move.")
@output_file("--save", metavar="MODEL", help="Save the model.")
@click.option("--port", metavar="DEVICE", help="Train on the board at this serial port.")
@json_flag
def command(
    source: str,
    chosen: DataOptions,
    options: TrainingOptions,
    trace: bool,
    vcd: Path | None,
    plot: Path | None,
    save: Path | None,
    port: str | None,
    as_json: bool,
) -> None:
    """Train the simulated hardware, and check it against the golden model.

    DATA is a file, a classic (and, or, nand, xor, worked-example, homework, spirals), or one of
    scikit-learn's sets (iris, wine, digits, breast_cancer, diabetes).
    """
    from tlu.cli import progress, train_json, train_report, train_trace
    from tlu.training import session
    from tlu.training.inference import infer
    from tlu.training.job import Job

    require_distinct([source, chosen.test], {"--vcd": vcd, "--plot": plot, "--save": save})
    require_distinct([options.model], {"--vcd": vcd, "--plot": plot})
    job = Job.load(source, chosen, options)
    if plot:
        from tlu import plots

        plots.require_drawable(plot, job.schema)
    with _mismatch_as_json(as_json), progress.bar(len(job.train.x), job.options.epochs) as on_rows:
        watchers = session.Watchers(on_rows=on_rows, trace=trace, history=bool(plot), vcd=vcd)
        if port is not None:
            from tlu.training import board

            training = board.train(port, job, watchers)
        else:
            training = session.train(
                job.options, job.schema, job.train, previous=job.previous, watchers=watchers
            )

    diverged = training.run.stopped == "diverged"
    if save and not diverged:
        from tlu import model_file

        model_file.save(training.model, save)
    tester = "golden" if port else training.simulator
    test = infer(training.model, job.test, tester) if job.test else None
    if plot:
        plots.draw_training(plot, training, job.train)

    if as_json:
        content = train_json.summarize(job, training, test)
        print_json(content | ({"trace": train_trace.records(training)} if trace else {}))
    else:
        if trace:
            say(*train_trace.lines(training), "")
        if not diverged:
            say(*train_report.lines(source, job, training, test))
            say(*(f"Wrote {path}" for path in (vcd, plot, save) if path))
    if diverged:
        raise InputError(training.divergence)


@contextmanager
def _mismatch_as_json(wanted: bool) -> Iterator[None]:
    try:
        yield
    except MismatchError as error:
        if wanted:
            print_json({"matches_golden_model": False, "mismatch": str(error)})
        raise
