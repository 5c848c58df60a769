"""A self-checking bench in plain Verilog, and its golden vectors."""

from typing import NamedTuple

from tlu.errors import InputError
from tlu.export import vectors
from tlu.export.design import Design
from tlu.golden_model import GoldenModel
from tlu.hdl import timing

ROWS = 256


class Wiring(NamedTuple):
    """The ports that do each job."""

    clock: str
    reset: str
    row_valid: str
    row_ready: str
    result_valid: str
    result_ready: str


PLAIN = Wiring("clk", "rst", "i_valid", "i_ready", "o_valid", "o_ready")
AXI = Wiring("aclk", "aresetn", "s_axis_tvalid", "s_axis_tready", "m_axis_tvalid", "m_axis_tready")


def bench_and_vectors(design: Design, vector_file: str) -> tuple[str, str]:
    """The bench, which reads a file of the given name, and what belongs in that file."""
    settings = design.settings
    if design.bus == "wishbone" or design.stream_bits:
        raise InputError("--testbench cannot go with --bus wishbone or --stream-bits")
    lines = _beats(design)
    columns = {port: design.ports[port] for port in lines[0]}
    slowest = timing.cycles_per_row(settings, updating=True)
    bench = design.render(
        "testbench.v",
        wiring=AXI if design.bus else PLAIN,
        ports=design.ports,
        columns=columns,
        rows=ROWS,
        patience=4 * (slowest + timing.latency(settings)) + 256,
        vector_file=vector_file,
    )
    form = " ".join(f"{{{name}:0{-(-port.width // 4)}x}}" for name, port in columns.items())
    return bench, "".join(form.format_map(line) + "\n" for line in lines)


def _beats(design: Design) -> list[vectors.Beat]:
    settings = design.settings
    rows, schedule = vectors.stimulus(settings, ROWS)
    if design.bus:
        schedule["shift"] = 0
    results = GoldenModel(settings, compiled=False).run(rows, schedule)
    if not design.bus:
        given = vectors.plain_rows(settings, rows, schedule)
        return list(map(dict.__or__, given, vectors.plain_results(settings, results)))
    lasts = schedule["last"].tolist()
    tdata = (
        vectors.axi_rows(design.records.row, settings, rows, schedule),
        vectors.axi_results(design.records.result, results),
    )
    return [
        {"s_axis_tdata": row, "s_axis_tlast": last, "m_axis_tdata": result, "m_axis_tlast": last}
        for row, result, last in zip(*tdata, lasts, strict=True)
    ]
