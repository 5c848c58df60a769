"""`tlu verilog --testbench`: the bench of `tlu verify`, for a design's own ports."""

from tlu.build.parts import power_up_clocks
from tlu.export import templates
from tlu.export.design import WISHBONE_ACCESS_CLOCKS, Design
from tlu.golden_model.classes import rejection
from tlu.hdl.bus.records import Record
from tlu.hdl.bus.registers import register_table
from tlu.machine import Array
from tlu.verify.bench import bench_text
from tlu.verify.checks import frames_to_check
from tlu.verify.hookup import Hookup, TopModule, pins_named
from tlu.verify.stimulus import OPTIONAL_PORTS, write_script
from tlu.verify.vectors import Column, result_columns, row_columns, row_tables, vector_file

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
    spec, length = design.settings.spec, design.settings.spec.rows_per_result
    count = frames_to_check(design.settings) if spec.frame else ROWS
    lacking = {"i_shift"} if design.bus else OPTIONAL_PORTS - set(design.ports)
    script = write_script(design.settings, count, seed=0, lacking={*lacking, "rst", "w_valid"})

    module, master, bus_clocks = _top_module(design), "", 0
    if design.bus:
        row, result = design.records
        samples, turns = script.turns(0, count)
        rows = _records(row, **row_tables(samples, turns))
        nets, classes = script.expected
        results = _records(result, decision=classes, net=nets, **rejection(design.settings, nets))
    if design.bus == "wishbone":
        module, master = _wishbone_master(design)
        columns = {"i_row": Column(32 * row.words, rows).in_frames(length)}
        columns["o_result"] = Column(32 * result.words, results)
        bus_clocks = WISHBONE_ACCESS_CLOCKS * (row.words + result.words + 4)
    elif design.bus == "axi":
        columns = _axi_stream("s_axis", row, rows, turns)
        columns = {port: column.in_frames(length) for port, column in columns.items()}
        columns |= _axi_stream("m_axis", result, results, script.schedule)
    else:
        columns = row_columns(spec, script.rows, script.schedule)
        columns |= result_columns(design.settings, script.expected)
        columns = {port: columns[port] for port in columns if port in design.ports}

    names = (AXI if design.bus == "axi" else PLAIN) | {port: port for port in columns}
    hookup = Hookup(module, {signal: pins_named(module, port) for signal, port in names.items()})
    name, source = f"{design.name}_tb", templates.literal(file_name)
    waits = bus_clocks + power_up_clocks(design.settings.build, design.settings.part)
    bench = bench_text(name, script, hookup, columns, vector_file=source, patience=waits)
    comment = f"""\
// Module {name}: checks {design.name} against the golden model, with pauses on both streams.
// It prints PASS, or stops through $fatal and names the first row that is wrong.
//
// Row N is line N of {templates.quoted(file_name)}, or of the file that +vectors=FILE names.
// Its columns, in hexadecimal: {" ".join(columns)}
{"// A row here is a whole frame, with its first sample in the lowest bits." * bool(spec.frame)}
"""
    return comment + bench + master, vector_file(columns)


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


def _records(record: Record, **tables: Array) -> list[int]:
    return [int.from_bytes(line.tobytes(), "little") for line in record.pack(**tables)]


def _axi_stream(name: str, record: Record, values: list[int], schedule: Array) -> dict[str, Column]:
    """`tlast` is high on the last beat of a row that ends an epoch."""
    ends = [last << record.beats - 1 for last in schedule["last"].tolist()]
    return {
        f"{name}_tdata": Column(record.beat_bits, values, record.beats),
        f"{name}_tlast": Column(1, ends, record.beats),
    }
