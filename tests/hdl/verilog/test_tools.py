"""The emitted Verilog, unedited, in each tool that users have."""

from pathlib import Path

import pytest
from amaranth.lib.wiring import In

from tests.cocotb_runner import run_bench
from tests.emitted import KINDS, icarus, needs, slow_after
from tests.hdl.verilog.style import assert_lint_free, assert_readable
from tests.strategies import stimulus
from tlu.errors import MismatchError
from tlu.export.design import Design
from tlu.export.testbench import bench_and_vectors
from tlu.fpga import tools
from tlu.golden_model import GoldenModel
from tlu.settings import CoreSettings
from tlu.verify.bench import result_columns, row_columns

pytestmark = needs("iverilog")


def by_row(columns):
    lines = zip(*(column.values for column in columns.values()), strict=True)
    return [dict(zip(columns, line, strict=True)) for line in lines]


def tied_low(design):
    """A bench that never resets, holds each input at 0 from time 0, and looks for X."""
    clock, *inputs = (name for name, port in design.ports.items() if port.flow == In)
    outputs = ", ".join(f"dut.{name}" for name, port in design.ports.items() if port.flow != In)
    ties = "".join(f", .{name}({design.ports[name].shape}'d0)" for name in inputs)
    return f"""
        module tied_low;
          reg clock = 0;
          always #2 clock = !clock;
          {design.name} dut(.{clock}(clock){ties});
          initial begin
            repeat (200) #1 if (^{{{outputs}}} === 1'bx) $fatal(1, "X");
            $display("no X");
            $finish;
          end
        endmodule
    """


@needs("verilator")
@pytest.mark.parametrize(
    ("kind", "bus"),
    slow_after(
        1,
        [
            *((kind, None) for kind in KINDS),
            ("one-clock", "axi"),
            ("tables", "wishbone"),
            ("folded-regression", "axi"),
        ],
    ),
)
def test_every_kind_of_core_works_in_every_tool(kind, bus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    design = Design(KINDS[kind], bus=bus)
    verilog = design.verilog()
    bench, lines = bench_and_vectors(design, "vectors.hex")
    files = {"core.v": verilog, "bench.v": bench, "vectors.hex": lines, "low.v": tied_low(design)}
    for name, content in files.items():
        Path(name).write_text(content)

    assert_readable(verilog)
    assert_lint_free(design.name)
    script = f"read_verilog core.v; hierarchy -check -top {design.name}; proc; check -assert"
    tools.run("yosys", "-q", "-p", script, folder=tmp_path)
    for generation in ("-g2005", "-g2012"):
        assert "no X" in icarus("core.v", "low.v", generation=generation).stdout
        assert "PASS: 256 rows" in icarus("core.v", "bench.v", generation=generation).stdout


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["parallel", "folded", "batch"])
def test_idles_and_stalls_change_no_result(kind, tmp_path):
    settings = KINDS[kind]
    golden, given = GoldenModel(settings, compiled=False), stimulus(settings, 48, seed=1)
    run_bench(
        Design(settings).verilog(),
        "tests.benches.core",
        tmp_path,
        top="tlu_core",
        rows=by_row(row_columns(settings.spec, *given)),
        results=by_row(result_columns(settings, golden.run(*given))),
        weights=golden.read_weights().tolist(),
    )


def test_the_worked_example(tmp_path):
    # Inputs are Q4.4 with input 0 lowest, weights Q8.8, and so nets count 4096ths.
    epoch = [(0x100000, 0), (0x101010, 1), (0x100010, 1), (0x101000, 0)]
    rows = [{"i_x": x, "i_target": target, "i_learn": 1} for x, target in epoch * 2]
    nets, outputs = [0, 0, 3, 3, 0, 1, 1, 0], [0, 0, 1, 1, 0, 1, 1, 0]
    results = [{"o_net": 4096 * net, "o_class": z} for net, z in zip(nets, outputs, strict=True)]
    bench = Design(CoreSettings(inputs=3)).verilog(), "tests.benches.core", tmp_path
    given = {"top": "tlu_core", "test": "streams", "rows": rows, "results": results}

    run_bench(*bench, **given, weights=[[256, 0, 0, 0]])
    with pytest.raises(MismatchError, match="4 of 4 cocotb tests failed"):
        run_bench(*bench, **given, weights=[[256, 0, 0, 1]])
