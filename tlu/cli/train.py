"""`tlu train`"""

from typing import Any

import click

from tlu.cli.arguments import Sectioned, declared, json_flag, output_file
from tlu.options import DataOptions, TrainingOptions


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
    from tlu.cli.train_run import Wanted, run

    run(sources, chosen, options, Wanted(**others))
