"""`tlu c`"""

from pathlib import Path

import click

from tlu.cli.arguments import Sectioned, as_typed, declared, output_file, require_distinct
from tlu.files import write_atomically
from tlu.options import BuildOptions, CoreOptions, FrozenOptions, ShapeOptions
from tlu.report.printing import say


@click.command("c", cls=Sectioned)
@output_file("-o", "--output", required=True, help="The file to write, such as model.h.")
@click.option("--name", metavar="NAME", default="tlu", help="Starts every name. Default: tlu.")
@declared("freezing", FrozenOptions, without=("nets",))
@declared("shape", ShapeOptions)
@declared("options", CoreOptions, without=BuildOptions.names())
def command(
    output: Path, name: str, freezing: FrozenOptions, shape: ShapeOptions, options: CoreOptions
) -> None:
    """Write the model as one C header.

    It classifies and goes on learning in integers, bit for bit as the core does.
    With --frozen it only classifies, and its weights stay in flash.
    """
    from tlu.defaults import core_for
    from tlu.export.c import c_model

    require_distinct([options.model], {"-o": output})
    settings, model = core_for(options, shape, freezing)
    write_atomically(output, c_model(settings, model, name=name, command=as_typed()))
    if output.is_file():
        say(f"Wrote {output}")
