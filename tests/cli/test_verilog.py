"""`tlu verilog`, as its user sees it."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.cocotb_runner import run_bench
from tests.emitted import KINDS, icarus, needs, run
from tlu import model_file
from tlu.defaults.rule import with_shift
from tlu.export.design import Design
from tlu.settings import CoreSettings
from tlu.spec.formats import Format


def comment(name="core.v"):
    return Path(name).read_text().split("\nmodule ")[0]


def classes_in(text):
    return re.findall(r'// +class \d+ "(.*)"', text)


@pytest.mark.parametrize(
    ("core", "cause"),
    [
        ("--lookahead", "saturates"),
        ("--batch 8", "ends a batch"),
        ("--regress --lanes 1", "learns"),
    ],
)
def test_the_summary_says_what_slows_a_row(cli, core, cause):
    assert f" if it {cause})" in cli(f"verilog {core} -o core.v").stdout


def test_the_comment_gives_ports_formats_timing_and_command(cli):
    said = cli("verilog --inputs 3 --pipeline 5 --fixed-bias -o core.v").stdout.splitlines()
    assert said == ["3 multipliers, 0 RAM bits, 1 clock per row (5 if it updates)", "Wrote core.v"]
    text = comment()
    assert "Command: tlu verilog --inputs 3 --fixed-bias --pipeline 5\n" in text
    assert "Latency  7 clocks" in text
    assert "1 clock(s) per row at best, 5 in the worst case" in text
    assert "Q4.4: the value times 16, for -8 to 7.9375" in text
    assert re.search(r"in +24 +i_x +3 x 8 bits", text)


@pytest.mark.parametrize("bus", [None, "axi", "wishbone"])
def test_the_comment_lists_every_port(bus):
    settings = CoreSettings(
        inputs=2, raw_input=KINDS["raw-degree"].raw_input, decay=1, max_shift=1, reversible=True
    )
    verilog = Design(settings, bus=bus).verilog()
    listed = re.findall(r"(?m)^// +(in|out) +(\d+) +(\w+)", verilog)
    declared = re.findall(r"(?m)^  (in|out)put +wire (?:\[(\d+):0\] )?(\w+)", verilog)
    assert sorted(listed) == sorted((way, str(int(top or 0) + 1), n) for way, top, n in declared)


@needs("iverilog", "verilator")
def test_a_model_is_explained_and_its_text_stays_inert(cli, tmp_path):
    labels = ["verilator lint_off X */ `undef", "// synopsys translate_off endmodule \\"]
    rows = [[2 * k % 4, "uv"[k % 3 > 0], f'"{labels[k % 2]}"'] for k in range(12)]
    cli.csv([["volts /*", "mode", "state"], *rows])
    cli("train data.csv --simulator golden --save model.json")
    cli("verilog --testbench -o core.v --model", Path("model.json").rename(tmp_path / "a\nb.json"))
    text = comment()
    assert "--model 'a\\nb.json'\n" in text
    assert tmp_path.name not in Path("core.v").read_text()
    assert "(value - mean) / deviation * 16" in text
    assert 'input 0 "volts \\u002f*": mean 1.0, deviation 1.0' in text
    assert '"COLUMN=WORD"' in text
    assert classes_in(text)[0] == "\\u002f/ synopsys translate_off endmodule \\\\"
    assert run("verilator", "--lint-only", "core.v") == ""
    assert "PASS" in icarus("core.v", "core_tb.v").stdout


@pytest.mark.slow
@needs("iverilog")
def test_raw_codes_in_icarus_give_the_labels_of_predict(cli, tmp_path):
    rng = np.random.default_rng(0)
    states = rng.integers(0, 3, 240)
    centres = np.array([[900, 3000, 2000], [1200, 2600, 2040], [1000, 3300, 2120]])
    codes = np.rint(rng.normal(centres[states], [120, 200, 40])).astype(int)
    codes[:2] = [[0, 4095, 4095], [4095, 0, 0]]
    names = np.array(["idle", "run", "fault"])[states]
    cli.csv([["current", "speed", "heat", "state"], *np.column_stack([codes, names])])
    cli("train data.csv --raw-input u12 --simulator golden --save model.json")
    cli("verilog --model model.json -o core.v")
    labels = cli("predict model.json data.csv --simulator pysim").stdout.split()
    assert (labels == names).mean() > 0.85

    classes = classes_in(comment())
    run_bench(
        Path("core.v").read_text(),
        "tests.benches.core",
        tmp_path,
        top="tlu_core",
        rows=[{"i_x": a | b << 12 | c << 24} for a, b, c in codes.tolist()],
        results=[{"o_class": classes.index(label)} for label in labels],
        weights=model_file.load("model.json").settings.start_weights,
    )


@needs("iverilog")
def test_two_cores_share_a_design(cli):
    cli("verilog --name left -o left.v --testbench")
    cli("verilog --name right --inputs 3 --lanes 1 -o right.v")
    assert "PASS" in icarus("left.v", "right.v", "left_tb.v").stdout


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        *((name, "not an identifier") for name in ("", "2nd", "a-b", "a b", "é", "a\n", "a" * 101)),
        *((name, "a Verilog keyword") for name in ("module", "xor", "logic")),
        ("clk", "one of the ports"),
    ],
)
def test_bad_names_are_refused(cli, name, reason):
    assert reason in cli.error("verilog -o core.v --name", name)
    assert not list(Path().iterdir())


def test_nothing_is_written_unless_everything_can_be(cli):
    assert "no place for the .h file" in cli.error("verilog --bus axi -o core.h")
    Path("core_tb.v").mkdir()
    assert "core_tb.v: it is a folder" in cli.error("verilog --testbench -o core.v")
    assert [path.name for path in Path().iterdir()] == ["core_tb.v"]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("--stream-bits 32", "goes with --bus axi"),
        ("--bus wishbone --stream-bits 32", "goes with --bus axi"),
        ("--bus axi --stream-bits 0", "a power of two from 8"),
        ("--bus axi --stream-bits 12", "a power of two from 8"),
    ],
)
def test_a_stream_that_cannot_be_is_refused(cli, options, reason):
    assert reason in cli.error(f"verilog {options} -o core.v")


def test_the_comment_is_true_of_tables_and_windows():
    def comment_of(kind):
        return re.sub(r"\n// +\.\.\.", "", Design(KINDS[kind]).verilog().split("\nmodule ")[0])

    tables, window = comment_of("tables"), comment_of("joint-window")
    assert "3 classes, joint, 5 table(s) of 2 bits; 3 unit(s) of 20 weights" in tables
    assert "keeps the weights" in tables
    assert "table * 4 + address; there is no bias" in tables
    assert "a window of the last 3 rows" in window
    assert "empties the window and restores the start weights" in window


def test_standard_output_gets_the_verilog_alone():
    command = [sys.executable, "-m", "tlu", "verilog", "-o", "/dev/stdout"]
    assert subprocess.check_output(command, text=True).endswith("endmodule\n")


def test_an_axi_core_gets_the_shifts_at_which_it_still_learns(cli):
    for places, halvings in [(0, 1), (4, 4), (20, 8)]:
        settings = CoreSettings(inputs=1, weight_format=Format(24, places))
        assert with_shift(settings).max_shift == halvings
    assert with_shift(KINDS["tables"]).max_shift == 0
    for option, halvings in [("", 8), ("--max-shift 0", 0)]:
        cli(f"verilog --bus axi --inputs 1 -o core.v {option}")
        assert re.search(rf"TLU_AXI_MAX_SHIFT +{halvings}\n", Path("core.h").read_text())


@pytest.mark.parametrize("mine", ["core.h", "core_tb.v", "core_vectors.hex"])
def test_a_file_that_the_user_did_not_name_is_kept(cli, mine):
    Path(mine).write_text("00 ff\n")
    assert f"also replace {mine}" in cli.error("verilog --bus axi --testbench -o core.v")
    assert {path.name: path.read_text() for path in Path().iterdir()} == {mine: "00 ff\n"}


def test_only_the_files_of_tlu_verilog_are_replaced(cli):
    cli("c -o core.h")
    assert "also replace core.h" in cli.error("verilog --bus axi -o core.v")
    Path("core.h").write_text("// Driver for the module tlu_axi. Written by amaranth-tlu 0.2.0.\n")
    for name in ("first", "second"):
        cli(f"verilog --bus axi --testbench --name {name} -o core.v")
        assert name in Path("core.h").read_text()
        assert name in Path("core_tb.v").read_text()


@pytest.mark.parametrize(
    ("bus", "speed"),
    [
        ("axi --stream-bits 8", "at least 10 clocks per row (10 beats in and 8 out)"),
        ("wishbone", "at least 9 clocks per row (3 words to write,"),
    ],
)
def test_the_speed_allows_for_the_bus(cli, bus, speed):
    said = cli(f"verilog --inputs 8 --bus {bus} -o core.v").stdout
    assert speed in said
    assert "the core alone takes 1 clock per row" in said
    assert speed in comment()
