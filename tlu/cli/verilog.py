"""`tlu verilog`"""

import re
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tlu.build.parts import PARTS
from tlu.cli.arguments import Sectioned, as_typed, declared, output_file, require_distinct
from tlu.errors import InputError, OptionError, spelled
from tlu.files import require_writable, write_atomically
from tlu.options import CoreOptions, FrozenOptions, ShapeOptions
from tlu.report.printing import note, say

if TYPE_CHECKING:
    from tlu.export.design import Bus
    from tlu.settings import CoreSettings

# How every release begins these files.
HEADER_OPENING = rb"// Driver for the module \S+ Written by amaranth-tlu "
BENCH_OPENING = rb"// Module \S+_tb: checks \S+ against the golden model"


@click.command(
    "verilog",
    cls=Sectioned,
    common="--output --model --inputs --classes --plain --bus --frozen --optimize",
)
@output_file("-o", "--output", required=True, help="The file to write, such as core.v.")
@click.option(
    "--name", metavar="NAME", help="The module's name. Default: tlu_core, tlu_plain or tlu_BUS."
)
@click.option(
    "--bus",
    type=click.Choice(["axi", "wishbone"]),
    help="Wrap the core, and write core.h beside it.",
)
@click.option(
    "--stream-bits",
    type=int,
    metavar="N",
    help="AXI4-Stream's width. Default: a whole row or result.",
)
@click.option("--plain", is_flag=True, help="Write one bare unit that learns in one clock.")
@click.option("--testbench", is_flag=True, help="Also write core_tb.v and core_vectors.hex.")
@declared("freezing", FrozenOptions)
@declared("shape", ShapeOptions)
@declared("options", CoreOptions)
def command(
    output: Path,
    name: str | None,
    bus: "Bus | None",
    stream_bits: int | None,
    plain: bool,
    testbench: bool,
    freezing: FrozenOptions,
    shape: ShapeOptions,
    options: CoreOptions,
) -> None:
    """Write the core as one Verilog file.

    Its opening comment gives the ports, formats and timing.
    """
    from tlu.defaults import core_for
    from tlu.defaults.rule import with_shift
    from tlu.export.c import c_header
    from tlu.export.design import Design
    from tlu.export.testbench import bench_and_vectors
    from tlu.hdl.verilog.flat import BUILD_OPTIONS

    if plain:
        given = {name: getattr(options, name) for name in BUILD_OPTIONS} | {"testbench": testbench}
        for option in filter(given.get, given):
            raise OptionError(option, f"cannot go with {spelled('plain')}, which is one bare unit")
    settings, model = core_for(options, shape, freezing)
    if bus and options.max_shift is None:
        settings = with_shift(settings)
    if not plain:
        _check_fit(settings, insist=bool(options.part))
    design = Design(
        settings,
        model,
        bus=bus,
        stream_bits=stream_bits,
        plain=plain,
        name=name,
        command=as_typed(),
    )

    files = {output: design.verilog()}
    replaceable = {output: True}
    if bus:
        header = _beside(output, ".h")
        files[header] = c_header(design)
        replaceable[header] = _opens_with(header, HEADER_OPENING)
    if testbench:
        bench, vectors = _beside(output, "_tb.v"), _beside(output, "_vectors.hex")
        files[bench], files[vectors] = bench_and_vectors(design, vectors.name)
        # Vectors are bare numbers, so they are known by the bench that reads them.
        replaceable[bench] = replaceable[vectors] = _opens_with(bench, BENCH_OPENING)
    for path in files:
        require_distinct([options.model], {"-o": path})
        if path.exists() and not replaceable[path]:
            raise InputError(
                f"-o {output} would also replace {path}, which `tlu verilog` does not know as "
                "its own: move that file, or give -o another name"
            )
    for path, content in files.items():
        write_atomically(path, content)
    if not _is_stream(output):
        say(design.summary, *(f"Wrote {path}" for path in files))


def _check_fit(settings: "CoreSettings", *, insist: bool) -> None:
    """Unless a part was named, the Verilog may be meant for one that `tlu` does not know."""
    from tlu.fpga.budget import require_fit

    try:
        require_fit(settings, PARTS[settings.part])
    except InputError as error:
        if insist:
            raise
        note(str(error))


def _opens_with(path: Path, opening: bytes) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(re.match(opening, file.readline(1000)))


def _is_stream(path: Path) -> bool:
    return path.exists() and not path.is_file()


def _beside(output: Path, ending: str) -> Path:
    path = output.with_name(output.stem + ending)
    if path == output or _is_stream(output):
        raise InputError(f"-o {output} leaves no place for the {ending} file: name a .v file")
    require_writable(path)
    return path
