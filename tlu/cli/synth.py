"""`tlu synth`"""

from typing import Any

import click

from tlu.build import costs
from tlu.build.parts import CELL_NAMES, PARTS, Cells, Part
from tlu.cli import progress
from tlu.cli.arguments import Sectioned, declared, json_flag
from tlu.errors import OptionError
from tlu.options import CoreOptions, FrozenOptions, ShapeOptions
from tlu.report.printing import print_json, say
from tlu.report.text import table

UNTIMED = "nextpnr does not time paths through this part's DSP blocks: use --no-dsp"


@click.command("synth", cls=Sectioned)
@click.option("--no-dsp", is_flag=True, help="Build the products from LUTs.")
@click.option(
    "--seeds",
    type=click.IntRange(1, 99),
    default=1,
    metavar="N",
    help="Place and route N times, and report the median.",
)
@click.option("--clock", type=click.IntRange(1), metavar="MHZ", help="Fail below this Fmax.")
@json_flag
@declared("freezing", FrozenOptions)
@declared("shape", ShapeOptions)
@declared("options", CoreOptions)
def command(
    no_dsp: bool,
    seeds: int,
    clock: int | None,
    as_json: bool,
    freezing: FrozenOptions,
    shape: ShapeOptions,
    options: CoreOptions,
) -> None:
    """Measure the core's size and speed on an FPGA."""
    from tlu.defaults import core_for
    from tlu.fpga import budget
    from tlu.fpga.measure import measure
    from tlu.hdl.timing import cycles_per_row, mean_cycles_if_all_update
    from tlu.hdl.verilog import flat_core

    settings, _ = core_for(options, shape, freezing)
    part = PARTS[settings.part].without_dsp() if no_dsp else PARTS[settings.part]
    settings = budget.fitted(settings, part)
    uses_dsp = costs.least_cells(settings.spec, settings.build, part).multipliers
    used_part = part if uses_dsp or part.timed else part.without_dsp()
    if clock and not used_part.timed:
        raise OptionError("clock", f"cannot be checked, as {UNTIMED}")
    first_seed = 1 if options.seed is None else options.seed
    placements = range(first_seed, first_seed + seeds)
    with progress.steps() as show:
        measured = measure(flat_core(settings), used_part, placements, show)
    timing = measured.timing
    if clock and timing:
        timing.require(clock)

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
    if as_json:
        print_json(figures)
    else:
        say(
            *usage(measured.cells, part),
            "",
            *table(_speed(figures, settings.spec.row_name), left=2),
        )


def usage(cells: Cells, part: Part) -> list[str]:
    rows = [
        [name, f"{used:,}", f"{available:,}", f"{used / available:.0%}"]
        for name, used, available in zip(CELL_NAMES, cells, part.cells, strict=True)
        if available
    ]
    return table([[part.title, "used", "of", ""], *rows])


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
