"""`tlu verilog` and `tlu c`, which write a core out, and `tlu weights`, which reads one back."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tlu.build.parts import PARTS
from tlu.cli.arguments import Subcommand, as_typed, output_file, require_distinct
from tlu.errors import InputError, OptionError, spelled
from tlu.files import require_writable, write_atomically
from tlu.options import BuildOptions, CoreOptions, FrozenOptions, ShapeOptions
from tlu.options.declaring import Options, choice, option, switch
from tlu.options.parsing import whole
from tlu.report.text import note, say

if TYPE_CHECKING:
    from tlu.export.design import Bus

# How every release begins these files.
HEADER_OPENING = rb"// Driver for the module \S+ Written by amaranth-tlu "
BENCH_OPENING = rb"// Module \S+_tb: checks \S+ against the golden model"


@dataclass(kw_only=True, eq=False, repr=False)
class VerilogOptions(Options):
    section = "Options"
    name: str | None = option(
        str, "NAME", "The module's name. Default: tlu_core, tlu_plain or tlu_BUS."
    )
    bus: "Bus | None" = choice("axi|wishbone", "Wrap the core, and write core.h beside it.")
    stream_bits: int | None = option(
        whole(0), "N", "AXI4-Stream's width. Default: a whole row or result."
    )
    plain: bool = switch("Write one bare unit that learns in one clock.")
    testbench: bool = switch("Also write core_tb.v and core_vectors.hex.")


@click.command(cls=Subcommand, common="output model inputs classes plain bus frozen optimize")
@output_file("-o", "--output", required=True, help="The file to write, such as core.v.")
def verilog(
    output: Path,
    wanted: VerilogOptions,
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
    from tlu.fpga.budget import require_fit

    if wanted.plain:
        given = options.given() | wanted.given()
        for name in filter(given.get, (*BuildOptions.of_the_engine(), "testbench")):
            raise OptionError(name, f"cannot go with {spelled('plain')}, which is one bare unit")
    settings, model = core_for(options, shape, freezing)
    if wanted.bus and options.max_shift is None:
        settings = with_shift(settings)
    try:
        if not wanted.plain:
            require_fit(settings, PARTS[settings.part])
    except InputError as error:
        # Unless a part was named, the Verilog may be meant for one that `tlu` does not know.
        if options.part:
            raise
        note(str(error))
    form = {name: value for name, value in wanted.given().items() if name != "testbench"}
    design = Design(settings, model, **form, command=as_typed())

    files = {output: design.verilog()}
    replaceable = {output: True}
    if wanted.bus:
        header = _beside(output, ".h")
        files[header] = c_header(design)
        replaceable[header] = _opens_with(header, HEADER_OPENING)
    if wanted.testbench:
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


@click.command(cls=Subcommand, without=["nets", *BuildOptions.names()])
@output_file("-o", "--output", required=True, help="The file to write, such as model.h.")
@click.option("--name", metavar="NAME", default="tlu", help="Starts every name. Default: tlu.")
def c(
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


@click.command(cls=Subcommand)
@click.argument("source", metavar="FILE", type=click.Path(path_type=Path))
@output_file("-o", "--output", required=True, metavar="MODEL", help="The model file to write.")
@click.option("--binary", is_flag=True, help="The numbers are little-endian bytes, not text.")
def weights(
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
