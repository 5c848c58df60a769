"""`tlu weights`"""

from pathlib import Path

import click

from tlu.cli.arguments import Sectioned, declared, output_file, require_distinct
from tlu.options import CoreOptions, ShapeOptions
from tlu.report.printing import say


@click.command("weights", cls=Sectioned)
@click.argument("source", metavar="FILE", type=click.Path(path_type=Path))
@output_file("-o", "--output", required=True, metavar="MODEL", help="The model file to write.")
@click.option("--binary", is_flag=True, help="The numbers are little-endian bytes, not text.")
@declared("shape", ShapeOptions)
@declared("options", CoreOptions)
def command(
    source: Path, output: Path, binary: bool, shape: ShapeOptions, options: CoreOptions
) -> None:
    """Make a model of weights that were read from a core.

    FILE holds the bytes of tlu_save, or lists the weights as 32-bit numbers, unit after unit, in
    the order of INDEX. Give the --model and core options that `tlu verilog` or `tlu c` was given.
    """
    from tlu import model_file
    from tlu.defaults import core_for
    from tlu.export.weights import MAGIC, SavedBytes, from_words, model_of, read_words

    require_distinct([source], {"-o": output})
    settings, original = core_for(options, shape)
    content = source.read_bytes()
    if content.startswith(MAGIC):
        settings = SavedBytes(settings, original).read(content)
    else:
        words = read_words(content, source, binary=binary)
        settings = settings.starting_from(from_words(settings, words))
    model_file.save(model_of(settings, options, original), output)
    say(f"Wrote {output}")
