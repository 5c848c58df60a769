"""`tlu verilog --testbench`: the bench of `tlu verify`, for a design's own ports."""

from amaranth.lib.wiring import In, Out

from tlu import templates
from tlu.build.parts import power_up_clocks
from tlu.export.design import WISHBONE_ACCESS_CLOCKS, Design
from tlu.golden_model.classes import rejection
from tlu.hdl.bus.records import Record
from tlu.hdl.bus.registers import register_table
from tlu.machine import Array
from tlu.verify.bench import Column, Columns, bench_text, port_columns, row_tables, vector_file
from tlu.verify.checks import frames_to_check
from tlu.verify.hookup import Hookup, TopModule, pins_named
from tlu.verify.script import Script
from tlu.verify.stimulus import OPTIONAL_PORTS, write_script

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


def bench_and_vectors(design: Design, file_name: str) -> tuple[str, str]:
    """The bench, which reads a file of the given name, and what belongs in that file."""
    # With no resets or written weights among them, the vectors can serve any other bench too.
    settings = design.settings
    count = frames_to_check(settings) if settings.frame else ROWS
    lacking = {"i_shift"} if design.bus else OPTIONAL_PORTS - set(design.ports)
    script = write_script(settings, count, seed=0, lacking={*lacking, "rst", "w_valid"})

    inputs = {name: port.shape for name, port in design.ports.items() if port.flow == In}
    outputs = {name: port.shape for name, port in design.ports.items() if port.flow == Out}
    module, master = TopModule(design.name, inputs, outputs), ""
    columns = _bus_columns(design, script) if design.bus else port_columns(script, design.ports)
    waits = power_up_clocks(settings.build, settings.part)
    if design.bus == "wishbone":
        module, master = _wishbone_master(design)
        waits += WISHBONE_ACCESS_CLOCKS * (sum(record.words for record in design.records) + 4)

    names = (AXI if design.bus == "axi" else PLAIN) | {port: port for port in columns}
    hookup = Hookup(module, {signal: pins_named(module, port) for signal, port in names.items()})
    name, source = f"{design.name}_tb", templates.literal(file_name)
    bench = bench_text(name, script, hookup, columns, vector_file=source, patience=waits)
    comment = f"""\
// Module {name}: checks {design.name} against the golden model, with pauses on both streams.
// It prints PASS, or stops through $fatal and names the first row that is wrong.
//
// Row N is line N of {templates.quoted(file_name)}, or of the file that +vectors=FILE names.
// Its columns, in hexadecimal: {" ".join(columns)}
{"// A row here is a whole frame, with its first sample in the lowest bits." * bool(settings.frame)}
"""
    return comment + bench + master, vector_file(columns)


def _bus_columns(design: Design, script: Script) -> Columns:
    """A bus carries whole records."""
    (row, result), length = design.records, design.settings.spec.rows_per_result
    samples, turns = script.turns(0, len(script.schedule))
    rows = _records(row, **row_tables(samples, turns))
    nets, classes = script.expected
    results = _records(result, decision=classes, net=nets, **rejection(design.settings, nets))
    if design.bus == "wishbone":
        given = {"i_row": Column(32 * row.words, rows)}
        expected = {"o_result": Column(32 * result.words, results)}
    else:
        given = _axi_stream("s_axis", row, rows, turns)
        expected = _axi_stream("m_axis", result, results, script.schedule)
    return {port: column.in_frames(length) for port, column in given.items()} | expected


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


def _records(record: Record, **tables: Array) -> list[int]:
    return [int.from_bytes(line.tobytes(), "little") for line in record.pack(**tables)]


def _axi_stream(name: str, record: Record, values: list[int], schedule: Array) -> Columns:
    """`tlast` is high on the last beat of a row that ends an epoch."""
    ends = [last << record.beats - 1 for last in schedule["last"].tolist()]
    return {
        f"{name}_tdata": Column(record.beat_bits, values, record.beats),
        f"{name}_tlast": Column(1, ends, record.beats),
    }
