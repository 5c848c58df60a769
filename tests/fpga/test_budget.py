"""What is decided before any tool runs."""

from fractions import Fraction

import pytest

from tests.fpga.boards import planned
from tlu.errors import InputError
from tlu.fpga import budget, tools
from tlu.parts import PARTS
from tlu.settings import CoreSettings
from tlu.spec.formats import Format

DELTA = {"rule": "delta", "rate": Fraction(1, 64)}


@pytest.mark.parametrize(
    ("part", "core", "lanes", "multipliers"),
    [
        ("ecp5-25f", {"inputs": 8}, 8, 0),
        ("up5k", {"inputs": 8}, 8, 8),
        ("ecp5-25f", {"inputs": 784, "classes": 10}, 28, 28),
        ("ecp5-85f", {"inputs": 100}, 100, 100),
        ("up5k", {"inputs": 64, "classes": 10}, 8, 8),
        ("up5k", {"inputs": 15, **DELTA}, 4, 8),
        ("up5k", {"inputs": 15, "weight_format": Format(24, 8)}, 4, 8),
        ("up5k", {"inputs": 2, "degree": 2}, 5, 8),
        (
            "up5k",
            {"inputs": 12, "input_format": Format(2, 0), "weight_format": Format(6, 0)},
            12,
            0,
        ),
        ("ecp5-25f", {"inputs": 40, "logic_multipliers": True, "lanes": 40}, 40, 0),
        ("ecp5-25f", {"inputs": 4, "classes": 4}, 16, 24),
        ("ecp5-25f", {"inputs": 7, "classes": 4}, 28, 28),
    ],
)
def test_lanes_default_to_what_fits(part, core, lanes, multipliers):
    settings = budget.fitted(CoreSettings(**core), PARTS[part])
    assert budget.lanes_used(settings) == lanes
    assert budget.least_cells(settings, PARTS[part]).multipliers == multipliers


def test_a_core_that_fits_is_the_one_that_tlu_verilog_writes():
    core = CoreSettings(inputs=4, classes=4)
    assert budget.fitted(core, PARTS["ecp5-25f"]) == core


@pytest.mark.parametrize(
    ("command", "need", "cure"),
    [
        ("synth --inputs 64 --lanes 64", "64 multipliers and the ECP5-25F has 28", "fewer --lanes"),
        ("synth --inputs 64 --pipeline 3", "64 multipliers", "leave out --pipeline"),
        ("synth --inputs 8 --degree 2", "37 multipliers", "a lower --degree"),
        ("synth --part up5k --inputs 784", "6,272 flip-flops", "fewer inputs"),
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
