"""`tlu verilog --testbench`: the bench of `tlu verify`, for a design's own ports."""

from tlu.build.parts import power_up_clocks
from tlu.export import templates
from tlu.export.design import WISHBONE_ACCESS_CLOCKS, Design
from tlu.export.vectors import packed_results, packed_rows
from tlu.hdl.bus.registers import register_table
from tlu.verify.bench import bench_text
from tlu.verify.hookup import Hookup, TopModule, pins_named
from tlu.verify.script import Script
from tlu.verify.stimulus import OPTIONAL_PORTS, write_script
from tlu.verify.vectors import Column, Vectors, result_columns, row_columns

ROWS = 256
PLAIN = {name: name for name in ("clk", "rst", "i_valid", "i_ready", "o_valid", "o_ready")}
AXI = {
    "clk": "aclk",
    "rst": "~aresetn",
    "i_valid": "s_axis_tvalid",
    "i_ready": "s_axis_tready",
    "o_valid": "m_axis_tvalid",
    "o_ready": "m_axis_tready",
}


def bench_and_vectors(design: Design, vector_file: str) -> tuple[str, str]:
    """The bench, which reads a file of the given name, and what belongs in that file."""
    # With no resets or written weights among them, the vectors can serve any other bench too.
    lacking = {"i_shift"} if design.bus else OPTIONAL_PORTS - set(design.ports)
    script = write_script(design.settings, rows=ROWS, seed=0, lacking={*lacking, "rst", "w_valid"})

    module, master, bus_clocks = _top_module(design), "", 0
    if design.bus == "wishbone":
        module, master = _wishbone_master(design)
        vectors = _wishbone_vectors(design, script)
        bus_clocks = WISHBONE_ACCESS_CLOCKS * sum(record.words + 2 for record in design.records)
    elif design.bus == "axi":
        vectors = _axi_vectors(design, script)
    else:
        vectors = _plain_vectors(design, script)

    names = (AXI if design.bus == "axi" else PLAIN) | {port: port for port in vectors.columns}
    hookup = Hookup(module, {signal: pins_named(module, port) for signal, port in names.items()})
    name, source = f"{design.name}_tb", templates.literal(vector_file)
    waits = bus_clocks + power_up_clocks(design.settings.build, design.settings.part)
    bench = bench_text(name, script, hookup, vectors, vector_file=source, extra_patience=waits)
    comment = f"""\
// Module {name}: checks {design.name} against the golden model, with pauses on both streams.
// It prints PASS, or stops through $fatal and names the first row that is wrong.
//
// Row N is line N of {templates.quoted(vector_file)}, or of the file that +vectors=FILE names.
// Its columns, in hexadecimal: {" ".join(vectors.columns)}

"""
    return comment + bench + master, vectors.text()


def _top_module(design: Design) -> TopModule:
    return TopModule(
        design.name,
        inputs={name: port.width for name, port in design.ports.items() if port.is_input},
        outputs={name: port.width for name, port in design.ports.items() if not port.is_input},
    )


def _wishbone_master(design: Design) -> tuple[TopModule, str]:
    """The ports and the text of a module around the design, which gives it streams to drive."""
    row, result = design.records
    module = TopModule(
        f"{design.name}_tb_master",
        inputs={"clk": 1, "rst": 1, "i_valid": 1, "i_row": 32 * row.words, "o_ready": 1},
        outputs={"i_ready": 1, "o_valid": 1, "o_result": 32 * result.words},
    )
    table = register_table(design.settings, design.records)
    offsets = {register.name: offset for offset, register in table.items()}
    return module, design.render("wishbone_master.v", offsets=offsets)


def _wishbone_vectors(design: Design, script: Script) -> Vectors:
    row, result = design.records
    rows = packed_rows(row, design.settings, script.rows, script.schedule)
    return Vectors(
        given={"i_row": Column(32 * row.words, rows)},
        expected={"o_result": Column(32 * result.words, packed_results(result, script.expected))},
    )


def _plain_vectors(design: Design, script: Script) -> Vectors:
    """A frozen core has only some of the ports."""
    spec = design.settings.spec
    given, expected = (
        {port: column for port, column in columns.items() if port in design.ports}
        for columns in (
            row_columns(spec, script.rows, script.schedule),
            result_columns(spec, script.expected),
        )
    )
    return Vectors(given, expected)


def _axi_vectors(design: Design, script: Script) -> Vectors:
    row, result = design.records
    rows = packed_rows(row, design.settings, script.rows, script.schedule)

    def tlast(beats: int) -> Column:
        """High on the last beat of a row that ends an epoch."""
        return Column(1, [last << beats - 1 for last in script.schedule["last"].tolist()])

    return Vectors(
        given={"s_axis_tdata": Column(row.beat_bits, rows), "s_axis_tlast": tlast(row.beats)},
        expected={
            "m_axis_tdata": Column(result.beat_bits, packed_results(result, script.expected)),
            "m_axis_tlast": tlast(result.beats),
        },
        row_beats=row.beats,
        result_beats=result.beats,
    )
