"""`--frozen` on the command line, and the Verilog that it writes."""

import re
from pathlib import Path

import pytest
from sklearn.datasets import load_iris

from tests.emitted import icarus, needs, run, slow_after
from tlu import model_file
from tlu.model.encoding import quantize
from tlu.spec.bits import joined

PORTS = {"clk", "rst", "i_valid", "i_ready", "i_x", "o_valid", "o_ready"}
RANDOM = "--frozen --init random -o core.v"
KINDS = {
    "two-classes": "--inputs 3 --threshold 0.5",
    "nodes": "--nodes 3 --tie 1 --nets",
    "joint": "--classes 5 --multiclass joint",
    "ovo-products": "--classes 3 --multiclass ovo --degree 2",
    "regression": "--regress --nodes 2 --raw-input u10 --window 2",
}


def check_in_tools():
    assert run("verilator", "--lint-only", "core.v") == ""
    assert "PASS" in icarus("core.v", "core_tb.v").stdout


@needs("iverilog", "verilator")
@pytest.mark.parametrize("goal", ["speed", "area"])
@pytest.mark.parametrize("kind", slow_after(2, KINDS))
def test_each_kind_passes_its_testbench_and_the_linter(cli, kind, goal):
    cli(f"verilog {RANDOM} {KINDS[kind]} --optimize {goal} --testbench")
    check_in_tools()


@pytest.mark.slow
@needs("iverilog", "verilator")
@pytest.mark.parametrize("build", ["--optimize speed", "--optimize area", "--lanes 2"])
def test_tables_freeze_into_rom(cli, build):
    cli("train iris --tables 5 --table-bits 3 --epochs 3 --simulator golden --save model.json")
    result = cli(f"verilog --frozen --model model.json {build} --testbench -o core.v")
    assert "ROM bits" in result.stdout
    check_in_tools()


@needs("iverilog")
@pytest.mark.parametrize("goal", ["speed", "area"])
def test_the_verilog_gives_what_predict_does_in_the_clocks_that_it_says(cli, goal):
    cli("train iris --epochs 5 --lanes 2 --simulator golden --save model.json")
    summary = cli(f"verilog --frozen --model model.json --optimize {goal} -o core.v").stdout
    model = model_file.load("model.json")
    held = model.settings.input_format
    rows = quantize(load_iris().data, held, model.scaling)[0].tolist()
    Path("rows.hex").write_text("".join(f"{joined(row, held.width):x}\n" for row in rows))
    Path("bench.v").write_text(f"""
        module bench;
          reg clk = 0;
          reg [{4 * held.width - 1}:0] rows[0:149];
          integer clock = 0, sent = 0, received = 0;
          wire ready, valid;
          wire [1:0] decision;
          tlu_core dut(.clk(clk), .rst(1'b0), .i_valid(sent < 150), .i_ready(ready),
                       .i_x(rows[sent % 150]), .o_valid(valid), .o_ready(1'b1), .o_class(decision));
          initial $readmemh("rows.hex", rows);
          always #1 clk = !clk;
          always @(posedge clk) begin
            clock <= clock + 1;
            if (ready && sent < 150) sent <= sent + 1;
            if (valid) $display("at %0d class %0d", clock, decision);
            if (valid) received <= received + 1;
            if (received == 150) $finish;
          end
        endmodule
    """)
    printed = re.findall(r"at (\d+) class (\d)", icarus("core.v", "bench.v").stdout)
    clocks, classes = zip(*printed, strict=True)
    predicted = cli.json("predict model.json iris --simulator golden")["predictions"]
    assert [model.labels([int(k)])[0] for k in classes] == predicted
    assert f"// Latency  {clocks[0]} clocks" in Path("core.v").read_text()
    assert f", {int(clocks[-1]) - int(clocks[-2])} clock" in summary


@pytest.mark.parametrize(
    ("options", "results"),
    [("", {"o_class"}), ("--nets", {"o_class", "o_net"}), ("--regress", {"o_net"})],
)
def test_its_ports_are_those_that_its_comment_lists(cli, options, results):
    cli(f"verilog {RANDOM} {options}")
    comment, module = Path("core.v").read_text().split("\nmodule ")
    assert (
        set(re.findall(r"(?m)^ *(?:input|output) +wire (?:\S+ )?(\w+)", module)) == PORTS | results
    )
    assert set(re.findall(r"(?m)^//   (?:in|out) +\d+ +(\w+)", comment)) == PORTS | results
    assert not re.search("learn|update|w_valid", comment)


@pytest.mark.parametrize(
    "option",
    [
        *("--bus axi", "--bus wishbone", "--rate 2", "--margin 1", "--batch 2", "--decay 3"),
        *("--max-shift 1", "--fixed-bias", "--rule delta", "--pipeline 2", "--lanes 1"),
        *("--lookahead", "--logic-multipliers"),
    ],
)
def test_what_makes_no_sense_with_it_is_refused_by_name(cli, option):
    message = cli.error(f"verilog --frozen --init 1,2,3 -o core.v {option}")
    assert option.split()[0] in message
    assert "--frozen" in message


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("verilog --frozen -o core.v", "give --model or --init"),
        ("synth --nets", "--nets goes with --frozen"),
        ("build --board ulx3s --frozen", "--frozen cannot go with --board"),
        (f"verilog {RANDOM} --inputs 999 --classes 9 --optimize speed", "use --optimize area"),
    ],
)
def test_other_mistakes_name_the_cure(cli, command, message):
    assert message in cli(command, status=2).stderr.splitlines()[-1]
