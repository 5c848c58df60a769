"""`tlu train`"""

from pathlib import Path
from typing import Any, NamedTuple

import click

from tlu.cli.arguments import Sectioned, declared, json_flag, output_file, require_distinct
from tlu.errors import InputError, MismatchError, spelled
from tlu.options import DataOptions, TrainingOptions
from tlu.report.printing import print_json


class Wanted(NamedTuple):
    """Where to train, and what to show and write beside the report."""

    repeats: int | None
    trace: bool
    clocks: bool
    vcd: Path | None
    plot: Path | None
    view: tuple[str, ...]
    save: Path | None
    port: str | None
    as_json: bool


@click.command(
    "train",
    cls=Sectioned,
    common="--target --holdout --test --textbook --tables --trace --plot --save",
    own="Running and showing",
)
@click.argument("sources", metavar="DATA...", nargs=-1, required=True)
@declared("chosen", DataOptions)
@declared("options", TrainingOptions)
@click.option(
    "--repeats",
    type=click.IntRange(1, 1000),
    metavar="N",
    help="With --holdout: train on N splits, and give their mean.",
)
@click.option("--trace", is_flag=True, help="Print each row's net, output and change of weights.")
@click.option("--clocks", is_flag=True, help="Print the pipeline, a line per clock.")
@output_file("--vcd", help="Write a waveform, and its best signals for GTKWave and Surfer.")
@output_file("--plot", help="Draw the learning curve and the boundary; a .gif shows it move.")
@click.option(
    "--view",
    metavar="COL,COL",
    callback=lambda context, option, names: tuple(names.split(",")) if names else (),
    help="The two features that --plot shows. Default: the most telling.",
)
@output_file("--save", metavar="MODEL", help="Save the model.")
@click.option("--port", metavar="DEVICE", help="Train on the board at this serial port.")
@json_flag
def command(
    sources: tuple[str, ...], chosen: DataOptions, options: TrainingOptions, **others: Any
) -> None:
    """Train the simulated hardware, and check it against the golden model.

    DATA is a file, several files, a folder of recordings, a classic (and, or, nand, xor,
    worked-example, homework, spirals), or one of scikit-learn's sets (iris, wine, digits,
    breast_cancer, diabetes).
    """
    from tlu.cli.train_run import train_once, train_splits

    wanted = Wanted(**others)
    files = {"--vcd": wanted.vcd, "--plot": wanted.plot}
    require_distinct([*sources, chosen.test], files | {"--save": wanted.save})
    require_distinct([options.model], files)
    _require_possible(wanted, chosen, options)
    try:
        (train_splits if wanted.repeats else train_once)(sources, chosen, options, wanted)
    except MismatchError as error:
        if wanted.as_json:
            print_json({"matches_golden_model": False, "mismatch": str(error)})
        raise


def _require_possible(wanted: Wanted, chosen: DataOptions, options: TrainingOptions) -> None:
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
    if wanted.repeats and not chosen.holdout:
        raise InputError("--repeats needs --holdout, such as --holdout 0.3")
