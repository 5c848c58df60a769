"""`tlu build`"""

import shlex
from pathlib import Path

import click

from tlu import limits
from tlu.build.parts import BOARDS
from tlu.cli import progress
from tlu.cli.arguments import Sectioned, declared, output_file, require_distinct
from tlu.cli.synth import usage
from tlu.errors import InputError
from tlu.options import CoreOptions, ShapeOptions
from tlu.report.printing import say
from tlu.report.text import table
from tlu.wording import counted


@click.command("build", cls=Sectioned)
@click.option(
    "--board",
    "name",
    type=click.Choice(list(BOARDS), case_sensitive=False),
    required=True,
    help="Plain ulx3s is the 25F.",
)
@output_file("-o", "--output", help="The file to write. Default: tlu-BOARD.bit, or .bin for iCE40.")
@click.option(
    "--rows",
    type=click.IntRange(1, limits.ROWS),
    metavar="N",
    help="Training rows to make room for. Default: as many as fit, up to 4,096.",
)
@click.option("--frozen", is_flag=True, hidden=True)
@declared("shape", ShapeOptions)
@declared("options", CoreOptions, without=("part",))
def command(
    name: str,
    output: Path | None,
    rows: int | None,
    frozen: bool,
    shape: ShapeOptions,
    options: CoreOptions,
) -> None:
    """Make a bitstream of the trainer, for `tlu train --port`.

    The rate, margin and formats default to those that suit standardized inputs.
    """
    from tlu.defaults import core_for
    from tlu.files import require_writable, write_atomically
    from tlu.fpga import bitstream

    if frozen:
        raise InputError("--frozen cannot go with --board, whose bitstream is a trainer")
    board = BOARDS[name]
    output = output or Path(f"tlu-{name}{board.part.family.suffix}")
    require_writable(output)
    require_distinct([options.model], {"-o": output})
    settings, _ = core_for(options, shape, board_rows=rows or bitstream.MOST_DEFAULT_ROWS)
    settings.require_separate_rows("a board, whose trainer takes rows in any order")
    description = bitstream.plan(settings, board.part, rows)
    with progress.steps() as show:
        built = bitstream.build(
            description, board, 1 if options.seed is None else options.seed, show
        )
    write_atomically(output, built.content)

    lanes = counted(description.settings.build.lanes, "lane")
    facts = [
        ("Trainer", f"{lanes}, room for {counted(description.capacity, 'row')}"),
        ("Timing", f"met: {built.timing.fmax_mhz:.1f} MHz for a {built.clock_mhz:g} MHz clock"),
        ("Wrote", str(output)),
        ("Load it", f"{board.programmer} {shlex.quote(str(output))}"),
    ]
    say(*usage(built.cells, board.part), "", *table(facts, left=2))
