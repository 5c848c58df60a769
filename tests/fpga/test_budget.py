"""What is decided before any tool runs."""

import pytest

from tests.fpga.boards import planned
from tlu.build.parts import PARTS
from tlu.errors import InputError
from tlu.fpga import budget, tools
from tlu.settings import CoreSettings


def test_a_core_that_fits_is_the_one_that_tlu_verilog_writes():
    core = CoreSettings(inputs=4, classes=4)
    assert budget.fitted(core, PARTS["ecp5-25f"]) == core


@pytest.mark.parametrize(
    ("command", "need", "cure"),
    [
        ("synth --inputs 64 --lanes 64", "64 DSP blocks and the ECP5-25F has 28", "fewer --lanes"),
        ("synth --inputs 64 --pipeline 3", "64 DSP blocks", "give --optimize speed"),
        ("synth --inputs 8 --degree 2 --pipeline 4", "80 DSP blocks", "in place of --pipeline"),
        ("verilog -o core.v --inputs 9 --part up5k --lanes 9", "9 DSP blocks", "fewer --lanes"),
        ("synth --part UP5K --inputs 784", "6,272 flip-flops", "fewer inputs"),
        ("synth --part up5k --inputs 200 --classes 99 --batch 4", "RAM blocks", "a larger FPGA"),
        ("synth --part up5k --no-dsp --inputs 99 --lanes 99", "LUTs", "fewer --lanes"),
        ("synth --part up5k --clock 12", "does not time", "--no-dsp"),
        ("build --board icebreaker --inputs 64 --rows 1797", "has RAM for", "fewer --rows"),
    ],
)
def test_what_cannot_work_is_refused_before_any_tool_runs(cli, monkeypatch, command, need, cure):
    monkeypatch.delattr(tools, "run")
    message = cli.error(command)
    assert need in message
    assert cure in message


def test_the_rom_of_start_weights_counts_against_the_part(cli):
    core = CoreSettings(inputs=200, classes=20, lanes=1, part="up5k")
    mixed, positive = (core.starting_from([([low, 1] * 101)[:201]] * 20) for low in (-2, 0))
    for fitting in (core, positive):  # zeros need no ROM, and 0 and 1 need a narrow one
        budget.require_fit(fitting, PARTS["up5k"])
    with pytest.raises(InputError, match=r"RAM blocks.*: 16 of them keep the start weights"):
        budget.require_fit(mixed, PARTS["up5k"])

    command = "verilog -o core.v --inputs 200 --classes 20 --lanes 1 --part up5k"
    assert "start weights" in cli(command, "--init", "random", status=2).stderr


def test_rows_get_the_ram_that_is_left():
    most = planned(inputs=4, classes=3).capacity
    assert 1000 < most < 4096
    assert planned(inputs=4, classes=3, rows=most).capacity == most
    with pytest.raises(InputError, match=f"RAM for {most:,} rows"):
        planned(inputs=4, classes=3, rows=most + 1)
    assert planned("ulx3s", inputs=4, classes=3).capacity == 4096


def test_a_board_pipelines_the_delta_rule_unless_told_not_to():
    assert planned("ulx3s", rule="delta").settings.build.depth == 4
    assert planned("ulx3s", rule="delta", pipeline=1).settings.build.depth == 1
