"""`tlu verilog`"""

from pathlib import Path

import click

from tlu.cli.common import declared, output_file, say
from tlu.options import CoreOptions, ShapeOptions


@click.command("verilog")
@output_file("-o", "--output", required=True, help="The file to write.")
@declared("shape", ShapeOptions)
@declared("options", CoreOptions)
def command(output: Path, shape: ShapeOptions, options: CoreOptions) -> None:
    """Write the core as one Verilog file."""
    from tlu.files import write_atomically
    from tlu.hdl.verilog import FlatCore, to_verilog
    from tlu.training.core_only import core_for

    settings, _ = core_for(options, shape)
    write_atomically(output, to_verilog(FlatCore(settings)))
    say(f"Wrote {output}")
