"""`tlu synth` and `tlu build`, which take a core through the FPGA tools."""

import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from tlu import limits
from tlu.build import costs
from tlu.build.parts import BOARDS, CELL_NAMES, PARTS, Cells, Part
from tlu.cli import progress
from tlu.cli.arguments import Subcommand, output_file, require_distinct, writable
from tlu.errors import InputError, OptionError
from tlu.files import write_atomically
from tlu.options import CoreOptions, FrozenOptions, ShapeOptions
from tlu.options.declaring import Options, option, switch
from tlu.options.parsing import whole
from tlu.report.text import print_json, say, table
from tlu.wording import counted

UNTIMED = "nextpnr does not time paths through this part's DSP blocks: use --no-dsp"


@dataclass(kw_only=True, eq=False, repr=False)
class SynthOptions(Options):
    section = "Options"
    no_dsp: bool = switch("Build the products from LUTs.")
    seeds: int = option(whole(1, 99), "N", "Place and route N times, and report the median.", 1)
    clock: int | None = option(whole(1), "MHZ", "Fail below this Fmax.")
    json: bool = switch("Print one JSON object.")


@click.command(cls=Subcommand)
def synth(
    wanted: SynthOptions, freezing: FrozenOptions, shape: ShapeOptions, options: CoreOptions
) -> None:
    """Measure the core's size and speed on an FPGA."""
    from tlu.defaults import core_for
    from tlu.fpga import budget
    from tlu.fpga.measure import measure
    from tlu.hdl.timing import cycles_per_row, mean_cycles_if_all_update
    from tlu.hdl.verilog import flat_core

    settings, _ = core_for(options, shape, freezing)
    part = PARTS[settings.part].without_dsp() if wanted.no_dsp else PARTS[settings.part]
    settings = budget.fitted(settings, part)
    uses_dsp = costs.least_cells(settings.spec, settings.build, part).multipliers
    used_part = part if uses_dsp or part.timed else part.without_dsp()
    if wanted.clock and not used_part.timed:
        raise OptionError("clock", f"cannot be checked, as {UNTIMED}")
    first_seed = 1 if options.seed is None else options.seed
    placements = range(first_seed, first_seed + wanted.seeds)
    with progress.steps() as show:
        measured = measure(flat_core(settings), used_part, placements, show)
    timing = measured.timing
    if wanted.clock and timing:
        timing.require(wanted.clock)

    best, worst = cycles_per_row(settings, updating=False), mean_cycles_if_all_update(settings)
    figures = {
        "part": settings.part,
        "frozen": settings.frozen,
        "lanes": settings.build.lanes,
        **measured.cells._asdict(),
        "available": part.cells._asdict(),
        "cycles_per_row": best,
        "cycles_per_update": worst,
        "fmax_mhz": timing and round(timing.fmax_mhz, 2),
        "fmax_mhz_by_seed": [round(each.fmax_mhz, 2) for each in measured.timings],
        "rows_per_second": timing and round(timing.fmax_mhz * 1e6 / best),
        "updates_per_second": timing and round(timing.fmax_mhz * 1e6 / worst),
        "critical_path": timing and [hop._asdict() for hop in timing.critical_path],
    }
    if settings.frame:
        figures["samples_per_second"] = figures["updates_per_second"]
    if wanted.json:
        print_json(figures)
    else:
        _say_usage(measured.cells, part, _speed(figures, settings.spec.row_name))


@click.command(cls=Subcommand, without=["part"])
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
def build(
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
    from tlu.fpga import bitstream

    if frozen:
        raise InputError("--frozen cannot go with --board, whose bitstream is a trainer")
    board = BOARDS[name]
    output = output or writable(f"tlu-{name}{board.part.family.suffix}")
    require_distinct([options.model], {"-o": output})
    settings, _ = core_for(options, shape, board_rows=rows or bitstream.MOST_DEFAULT_ROWS)
    settings.require_separate_rows("a board, whose trainer takes rows in any order")
    description = bitstream.plan(settings, board.part, rows)
    seed = 1 if options.seed is None else options.seed
    with progress.steps() as show:
        built = bitstream.build(description, board, seed, show)
    write_atomically(output, built.content)

    lanes = counted(description.settings.build.lanes, "lane")
    facts = [
        ("Trainer", f"{lanes}, room for {counted(description.capacity, 'row')}"),
        ("Timing", f"met: {built.timing.fmax_mhz:.1f} MHz for a {built.clock_mhz:g} MHz clock"),
        ("Wrote", str(output)),
        ("Load it", f"{board.programmer} {shlex.quote(str(output))}"),
    ]
    _say_usage(built.cells, board.part, facts)


def _say_usage(cells: Cells, part: Part, facts: list[tuple[str, str]]) -> None:
    rows = [
        [name, f"{used:,}", f"{available:,}", f"{used / available:.0%}"]
        for name, used, available in zip(CELL_NAMES, cells, part.cells, strict=True)
        if available
    ]
    say(*table([[part.title, "used", "of", ""], *rows]), "", *table(facts, left=2))


def _speed(figures: dict[str, Any], row: str) -> list[tuple[str, str]]:
    def either(best: str, worst: str) -> str:
        if figures["frozen"] or (row == "sample" and figures[best] == figures[worst]):
            return f"{figures[best]:,}"
        return f"{figures[best]:,} ({round(figures[worst], 2):,} if every row updates)"

    rows = [
        ("Lanes", str(figures["lanes"])),
        (f"Clocks per {row}", either("cycles_per_row", "cycles_per_update")),
    ]
    if not figures["fmax_mhz"]:
        return [*rows, ("Fmax", f"unknown; {UNTIMED}")]
    return [
        *rows,
        ("Fmax", f"{figures['fmax_mhz']:.1f} MHz"),
        (f"{row.title()}s per second", either("rows_per_second", "updates_per_second")),
    ]
