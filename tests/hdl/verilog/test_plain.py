"""`tlu verilog --plain`, and how long a student's first cores are."""

import re
from pathlib import Path

import pytest

from tests.emitted import needs, slow_after
from tests.hdl.verilog.style import assert_lint_free, assert_readable, code_of
from tlu import limits

ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize(("options", "most"), [("--plain", 50), ("", 300)])
def test_two_inputs_make_a_short_file(cli, options, most):
    cli(f"verilog --inputs 2 {options} -o core.v")
    verilog = Path("core.v").read_text()
    assert_readable(verilog)
    assert len(code_of(verilog)) <= most


@needs("iverilog", "verilator")
@pytest.mark.parametrize(
    "core",
    slow_after(
        1,
        [
            "--inputs 2",
            "--inputs 3 --margin 1.5 --threshold 2 --rate 0.25 --init 1,-2,0.5,3",
            "--inputs 2 --input-format Q3.0 --weight-format Q4.0 --threshold 0.5 --tie 1",
            "--inputs 1 --input-format Q1.3 --weight-format Q3.3 --tie 1 --margin 0.3",
        ],
    ),
)
def test_it_matches_the_golden_model(cli, core):
    cli(f"verilog --plain {core} -o core.v")
    assert_lint_free("tlu_plain")
    report = cli.json(f"verify {core} --verilog core.v --latency 0 --rows 1000")
    assert report["matches_golden_model"]


@needs("iverilog")
def test_it_starts_from_a_model_however_that_was_built(cli):
    cli("train or --lanes 1 --simulator golden --save or.json")
    cli("verilog --plain --model or.json -o core.v")
    report = cli.json("verify --model or.json --verilog core.v --latency 0 --rows 500")
    assert report["matches_golden_model"]


def test_the_most_inputs(cli):
    cli(f"verilog --plain --inputs {limits.PLAIN_INPUTS} -o core.v")
    assert_readable(Path("core.v").read_text())


@pytest.mark.parametrize(
    "option",
    [
        *("--classes 3", "--nodes 2", "--regress", "--rule delta", "--batch 4", "--decay 2"),
        *("--max-shift 2", "--fixed-bias", "--raw-input u12", "--window 2", "--degree 2"),
        *(
            "--tables 4",
            "--frame 8",
            "--frozen --init 1,1,1",
            "--bus axi",
            "--testbench",
            "--pipeline 2",
        ),
        *("--lanes 1", "--optimize area", "--rate 0.01", "--inputs 129", "--rule hebb"),
        "--margin 1 --threshold 0.0001",
    ],
)
def test_what_it_cannot_compute_is_refused_by_name(cli, option):
    message = cli.error(f"verilog --plain --inputs 2 {option} -o core.v")
    assert {"--plain", option.split()[0]} <= set(re.findall(r"--[\w-]+", message))


def test_the_tutorial_quotes_the_python_and_the_verilog_as_they_are(cli):
    cli("verilog --plain --inputs 2 -o plain.v")
    tutorial = (ROOT / "docs/tutorial.md").read_text()
    for language, source in ("py", ROOT / "hdl/perceptron.py"), ("verilog", Path("plain.v")):
        (quoted,) = re.findall(rf"(?s)```{language}\n(.*?)```", tutorial)
        assert set(quoted.splitlines()) <= set(map(str.strip, source.read_text().splitlines()))
