"""`tlu verify`, as its users run it."""

import re
from pathlib import Path

import pytest
from amaranth import Const

from tests.emitted import needs, slow_after
from tests.verify import designs
from tests.verify.designs import ONE_CLOCK, edited
from tlu.hdl.engines import folded, registers
from tlu.sim import compiler
from tlu.sim.pysim import PySimulator
from tlu.verify import checks, icarus

pytestmark = needs("iverilog")
QUICK = "verify --inputs 8 --rows 60 --verilog"


@pytest.fixture
def no_compiler(monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")


def results(report):
    return {name: check["result"] for name, check in report["checks"].items()}


@pytest.mark.skipif(not compiler.find_compiler(), reason=compiler.HOW_TO_INSTALL)
def test_the_default_core_passes_everywhere_and_meets_every_situation(cli):
    report = cli.json("verify --rows 400")
    assert results(report) == dict.fromkeys(("pysim", "cxxrtl", "icarus"), "passed")
    assert report["matches_golden_model"]
    assert len(report["reached"]) == 11
    assert all(report["reached"].values())
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    "options",
    slow_after(
        7,
        [
            "--classes 3 --lanes 2 --batch 3 --decay 2 --init random",
            "--regress --nodes 2 --rate 0.01 --raw-input u12 --degree 2",
            "--classes 3 --multiclass ovo --inputs 1 --input-format Q20.20 --weight-format Q40.30",
            "--lookahead",
            "--classes 3 --multiclass joint --margin 2 --lanes 2",
            "--window 3 --raw-input u8",
            "--classes 3 --multiclass joint --tables 5 --table-bits 2 --window 2",
            "--tables 40 --table-bits 5 --lanes 8 --rule delta",
        ],
    ),
)
def test_other_cores_pass(cli, no_compiler, options):
    report = cli.json(f"verify --rows 80 {options}")
    assert results(report) == {"pysim": "passed", "cxxrtl": "skipped", "icarus": "passed"}


@pytest.mark.parametrize(
    "options", ["--classes 3", "--nets --optimize area --window 2", "--regress", "--tables 4"]
)
def test_our_frozen_core_passes(cli, options):
    report = cli.json(f"verify --frozen --init random --rows 200 {options}")
    assert results(report) == {"icarus": "passed"}
    assert "updates" not in report["reached"]


def test_missing_tools_are_named(cli, no_compiler, monkeypatch):
    monkeypatch.setenv("PATH", "")
    said = cli("verify --rows 20").stdout
    assert re.search(r"Compiled simulator +NOT RUN: install a C\+\+ compiler", said)
    assert re.search(r"Verilog in Icarus +NOT RUN: install Icarus", said)
    assert "install Icarus" in cli.error(QUICK, ONE_CLOCK)
    assert "install Icarus" in cli.error("verify --frozen --init 1,1,0")


def test_a_core_that_wraps_fails_with_both_values_and_a_waveform(cli, monkeypatch):
    monkeypatch.setattr(registers, "saturate", lambda v, bits, _: (v[:bits].as_signed(), Const(0)))
    report = cli.json("verify --rows 200 --seed 7 --vcd bad.vcd", status=1)
    mismatch = report["mismatch"]
    assert results(report) == {"pysim": "failed"}
    assert (report["seed"], mismatch["problem"]) == (7, "wrong net in unit 0")
    assert mismatch["got"] != mismatch["expected"] == mismatch["golden_net"]
    assert "weight_0_0" in Path("bad.vcd").read_text()


@pytest.mark.parametrize(
    "core", slow_after(1, ["--inputs 4 --lanes 1", "--tables 6 --table-bits 3 --window 2"])
)
def test_weights_in_ram_that_wrap_fail_too(cli, monkeypatch, core):
    monkeypatch.setattr(folded, "saturate", lambda v, bits, _: (v[:bits].as_signed(), Const(0)))
    assert results(cli.json(f"verify {core} --rows 200", status=1)) == {"pysim": "failed"}


def test_the_core_takes_a_file_s_rows(cli, no_compiler):
    checks = cli.json("verify --data iris --multiclass joint")["checks"]
    assert (checks["pysim"]["rows"], checks["icarus"]["rows"]) == (24, 150)


@pytest.mark.parametrize(
    ("method", "spoil", "problem"),
    [
        ("read_weights", lambda weights: weights + 1, "wrong weight 0 in unit 0"),
        ("take_counters", lambda counters: counters._replace(updates=-1), "updates: got -1"),
        ("_pump", lambda clocks: -1, "hangs"),
    ],
)
def test_state_and_hangs_are_checked_too(cli, monkeypatch, method, spoil, problem):
    real = getattr(PySimulator, method)
    monkeypatch.setattr(PySimulator, method, lambda *given: spoil(real(*given)))
    assert problem in cli("verify --rows 20", status=1).stderr


def test_wrong_nets_in_the_emitted_verilog_fail(cli, no_compiler, monkeypatch):
    real = checks.to_verilog

    def without_nets(core):
        core._ports["o_net"] = Const(0)
        return real(core)

    monkeypatch.setattr(checks, "to_verilog", without_nets)
    mismatch = cli.json("verify --rows 20", status=1)["mismatch"]
    assert (mismatch["simulator"], mismatch["got"]) == ("icarus", "0")


@pytest.mark.slow
def test_the_one_clock_core_passes_with_the_default_stimulus(cli):
    said = cli("verify --inputs 8 --verilog", ONE_CLOCK).stdout
    assert "matches the golden model" in said
    assert re.search(r"[1-9]\d+  updates that saturated", said)
    assert "NOT" not in said


def test_a_run_that_never_saturates_says_so(cli):
    assert "Saturation was NOT tested" in cli(QUICK, ONE_CLOCK).stdout


def test_a_fault_gives_the_row_both_values_the_seed_and_a_waveform(cli):
    said = cli(QUICK, edited(*designs.WRONG_CLASS["tie the wrong way"]), "--seed", 3, status=1)
    assert re.match(r"Mismatch: row \d+: wrong class: got 1, expected 0\n", said.stderr)
    assert re.search(
        r"seed +3\n +waveform +tlu-verify.vcd\n\nLikely cause: the other tie", said.stderr
    )
    assert "o_class" in Path("tlu-verify.vcd").read_text()


def test_a_waveform_that_cannot_be_written_does_not_hide_the_fault(cli):
    Path("tlu-verify.vcd").mkdir()
    Path("tlu-verify.vcd/waveform.vcd").mkdir()
    said = cli(QUICK, edited(*designs.WRONG_CLASS["tie the wrong way"]), status=1)
    assert "none could be written" in said.stderr


def test_emitted_verilog_passes_as_anyones_would(cli):
    core = "--inputs 3 --classes 3 --lanes 2 --batch 2 --decay 1"
    cli(f"verilog {core} -o core.v")
    assert cli.json(f"verify {core} --rows 100 --verilog core.v")["matches_golden_model"]


def test_the_module_is_tlu_core_or_the_only_top_or_the_one_named(cli):
    Path("other.v").write_text("module other; logic a; always_ff @(a) a <= 0; endmodule")
    Path("bench.v").write_text("module bench; tlu_core core(); initial $finish; endmodule")
    cli(QUICK, ONE_CLOCK, "--verilog", "bench.v")
    renamed = edited("module tlu_core", "module \\home-work ")
    cli(QUICK, renamed)
    assert "name one with --top" in cli.error(QUICK, renamed, "--verilog", "other.v")
    cli(QUICK, renamed, "--verilog", "other.v", "--top", "home-work")
    assert "absent" in cli(QUICK, renamed, "--top", "absent", status=2).stderr
    assert "--top goes with --verilog" in cli.error("verify --top tlu_core")


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        (
            ("INPUTS = 8", "INPUTS = 4"),
            "i_x of tlu_core is 32 bits wide, where these options make it 64",
        ),
        (
            ("input wire i_valid,", "input wire go,", "endmodule", "wire i_valid; endmodule"),
            "no port i_valid",
        ),
        (("input wire i_learn", "output wire i_learn"), "i_learn of tlu_core is an output"),
        (("endmodule", ""), "cannot compile"),
    ],
)
def test_a_file_that_does_not_fit_is_bad_input(cli, edits, message):
    assert message in cli(QUICK, edited(*edits), status=2).stderr


def test_a_file_that_compiles_for_ever_is_given_up(cli, monkeypatch):
    monkeypatch.setattr(icarus, "SECONDS_TO_COMPILE", 0)
    assert "still compiling" in cli.error(QUICK, ONE_CLOCK)
