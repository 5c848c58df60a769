"""`tlu verify`"""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from tlu.cli.arguments import Subcommand, json_flag, output_file, require_distinct
from tlu.errors import InputError, spelled
from tlu.options import CoreOptions, DataOptions, FrozenOptions, ShapeOptions
from tlu.spec.formats import Format

MOST_ROWS = 1_000_000
MOST_LATENCY = 10_000


@click.command(
    cls=Subcommand,
    without=["group", "holdout", "series", "test"],
    common="files connect model inputs frozen init input_format",
    own="The design and its stimulus",
)
@click.option(
    "--verilog",
    "files",
    metavar="FILE",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Check this Verilog or VHDL instead. Repeat it for a design in several files.",
)
@click.option("--top", metavar="NAME", help="Its module. Default: tlu_core, or the only top one.")
@click.option(
    "--connect",
    metavar="OURS=THEIRS",
    multiple=True,
    help="Name one of its ports, as in i_valid=start, i_x=a,b, rst=~reset_n or o_class=y[0].",
)
@click.option(
    "--hold", metavar="PORT=VALUE", multiple=True, help="Hold another input at this, and not at 0."
)
@click.option(
    "--latency",
    metavar="N",
    type=click.IntRange(0, MOST_LATENCY),
    help="If it has no o_valid: the clocks from a row to its result.",
)
@click.option(
    "--settle",
    metavar="N",
    type=click.IntRange(1, MOST_LATENCY),
    help="Or, if its inputs must stay still: hold each row for N clocks, then read the result.",
)
@click.option(
    "--data",
    "source",
    metavar="FILE",
    help="Present these rows, not random ones. With --frozen and no weights: a truth table.",
)
@click.option(
    "--rows",
    metavar="N",
    type=click.IntRange(1, MOST_ROWS),
    help="Rows of stimulus. Default: 2,500 (10,000 with --verilog), or fewer for a large core; "
    "with --data, each row once.",
)
@output_file("--vcd", help="Where the waveform of a failure goes. Default: tlu-verify.vcd.")
@json_flag
@click.option(
    "--input-format",
    metavar="Qm.n|UQm.n",
    help="The inputs' format. With --verilog it may be unsigned: UQ8.0 is a byte, and UQ1.0 a bit.",
)
def verify(
    files: tuple[Path, ...],
    source: str | None,
    rows: int | None,
    vcd: Path | None,
    as_json: bool,
    freezing: FrozenOptions,
    shape: ShapeOptions,
    input_format: str | None,
    options: CoreOptions,
    reading: DataOptions,
    **of_a_design: Any,
) -> None:
    """Check the core, or any Verilog or VHDL, against the golden model."""
    from tlu.defaults import core_for
    from tlu.verify import report
    from tlu.verify.checks import Job, default_rows, verify_core, verify_design
    from tlu.verify.data_file import DataFile
    from tlu.verify.hookup import Request

    signed_format, unsigned = _input_format(input_format)
    options = replace(options, input_format=signed_format)
    for name, value in of_a_design.items():
        if value not in (None, ()) and not files:
            raise InputError(f"{spelled(name)} goes with --verilog")
    if unsigned and not files:
        raise InputError("an unsigned --input-format goes with --verilog")
    for name in () if source else reading.given():
        raise InputError(f"{spelled(name)} goes with --data")
    vcd = vcd or Path("tlu-verify.vcd")
    require_distinct([*files, options.model, source], {"--vcd": vcd})

    uses_weights = options.model or options.init or freezing.nets
    is_truth_table = bool(files and source and freezing.frozen and not uses_weights)
    data = source and DataFile(
        source, reading, options, shape, frozen=freezing.frozen, is_truth_table=is_truth_table
    )
    shape = data.shape if data else shape
    if is_truth_table:  # whose core only gives the ports their widths, so any weights will do
        settings, model = core_for(options, shape)
        settings = replace(settings, frozen=True, init=settings.start_weights)
    else:
        settings, model = core_for(options, shape, freezing)
    if unsigned and settings.raw_input:
        raise InputError("an unsigned --input-format cannot go with --raw-input, which sets i_x")
    seed = options.seed or 0
    request = Request(**of_a_design, unsigned=unsigned)
    count = rows or default_rows(settings, own=not files, settle=request.settle)
    job = Job(settings, count, seed, vcd, is_truth_table=is_truth_table)
    if data:
        job = job._replace(data=data.presented(settings, model, rows=rows, unsigned=unsigned))

    verification = verify_design(job, files, request) if files else verify_core(job)
    report.show(verification, seed=seed, source=source, as_json=as_json)


def _input_format(text: str | None) -> tuple[Format | None, bool]:
    """The format, and whether it is unsigned. An unsigned format gains a bit for the sign."""
    try:
        if match := re.fullmatch(r"\s*UQ(\d{1,9})\.(\d{1,9})\s*", text or "", re.IGNORECASE):
            whole, places = int(match[1]), int(match[2])
            return Format(1 + whole + places, places), True
        return None if text is None else Format.parse(text), False
    except InputError as error:
        raise InputError(f"--input-format: {error}") from None
