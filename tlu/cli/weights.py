"""`tlu weights`"""

from pathlib import Path

import click

from tlu.cli.arguments import Sectioned, declared, output_file, require_distinct
from tlu.options import CoreOptions, ShapeOptions
from tlu.report.printing import say


@click.command("weights", cls=Sectioned)
@click.argument("source", metavar="WORDS", type=click.Path(path_type=Path))
@output_file("-o", "--output", required=True, metavar="MODEL", help="The model file to write.")
@click.option("--binary", is_flag=True, help="WORDS holds little-endian bytes, not text.")
@declared("shape", ShapeOptions)
@declared("options", CoreOptions)
def command(
    source: Path, output: Path, binary: bool, shape: ShapeOptions, options: CoreOptions
) -> None:
    """Make a model of weights that were read from a core.

    WORDS lists them as 32-bit numbers, unit after unit, in the order of INDEX. Give the --model
    and core options that `tlu verilog` was given.
    """
    from tlu import model_file
    from tlu.defaults import core_for
    from tlu.export.weight_words import from_words, model_of, read_words

    require_distinct([source], {"-o": output})
    settings, original = core_for(options, shape)
    weights = from_words(settings, read_words(source, binary=binary))
    model_file.save(model_of(settings.starting_from(weights), options, original), output)
    say(f"Wrote {output}")
