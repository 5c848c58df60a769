"""An iCE40's block RAM reads zero for about 3 µs after configuration. Here it does so in Icarus."""

import pkgutil
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests.emitted import icarus, needs
from tests.fpga.boards import planned
from tests.strategies import frame, tables
from tlu.build.parts import BOARDS
from tlu.export.design import Design
from tlu.export.testbench import bench_and_vectors
from tlu.fpga import tools
from tlu.fpga.bitstream import OnPins
from tlu.settings import CoreSettings
from tlu.spec.formats import Format

pytestmark = [needs("iverilog"), pytest.mark.slow]
ASLEEP = 600
"""Clocks, which are 15 µs at 40 MHz."""


def with_weights(**options):
    core = CoreSettings(inputs=2, weight_format=Format(8, 4), part="up5k", init=None, **options)
    shape = core.spec.units, core.spec.weights_per_unit
    weights = np.random.default_rng(0).integers(-99, 99, shape)
    return core.starting_from(tuple(map(tuple, weights.tolist())))


TABLES = with_weights(tables=tables(2, Format(8, 4), count=4, bits=2), lanes=1)
CORES = {
    "folded": (with_weights(classes=3, lanes=1), None),
    "folded on Wishbone": (with_weights(lanes=1), "wishbone"),
    "tables": (TABLES, None),
    "tables on AXI": (TABLES, "axi"),
    "frozen products": (replace(with_weights(), frozen=True, optimize="area"), None),
    "frozen tables": (replace(TABLES, frozen=True, show_nets=True), None),
    "frozen serial tables": (
        replace(TABLES, frozen=True, show_nets=True, lanes=None, optimize="area"),
        None,
    ),
}


def with_sleepy_ram():
    """core.v, where each clocked read of a memory gives zero until the RAM wakes up."""
    script = "read_verilog core.v; proc; opt; memory -nomap; write_verilog -noattr memories.v"
    tools.run("yosys", "-q", "-p", script, folder=Path())
    verilog = Path("memories.v").read_text()
    memories = re.findall(r"(?m)^ *reg \[\d+:0\] (\S+) +\[\d+:\d+\];", verilog)
    reads = rf"<= (?=({'|'.join(map(re.escape, memories))}) *\[)"
    verilog, count = re.subn(reads, f"<= core_tb.clocks < {ASLEEP} ? 0 : ", verilog)
    assert count
    Path("sleepy.v").write_text(verilog)
    return "sleepy.v"


def passes_its_testbench(settings, bus):
    design = Design(settings, bus=bus, name="core")
    bench, vectors = bench_and_vectors(design, "vectors.hex")
    for name, text in {
        "core.v": design.verilog(),
        "bench.v": bench,
        "vectors.hex": vectors,
    }.items():
        Path(name).write_text(text)
    return "PASS" in icarus(with_sleepy_ram(), "bench.v").stdout


@pytest.mark.parametrize("kind", CORES)
def test_a_core_for_an_ice40_waits_and_one_for_an_ecp5_would_fail(kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    settings, bus = CORES[kind]
    assert passes_its_testbench(settings, bus)
    assert not passes_its_testbench(replace(settings, part="ecp5-25f"), bus)


def test_the_comment_tells_whoever_did_not_name_the_part():
    settings, _ = CORES["folded"]
    assert "first 1024 clocks" in Design(settings).verilog()
    assert "hold the first reset" in Design(replace(settings, part="ecp5-25f")).verilog()
    framed = CoreSettings(inputs=1, frame=frame(1, Format(8, 4), length=8, count=4), pipeline=1)
    assert "hold the first reset" in Design(framed).verilog()
    assert "Power-up" not in Design(with_weights()).verilog()


def test_a_board_is_held_in_reset_meanwhile(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    board = BOARDS["icebreaker"]
    platform = pkgutil.resolve_name(board.platform)()
    platform.prepare(OnPins(planned(inputs=2, rows=4).top(divisor=4), board), "top").extract(".")
    script = "read_rtlil top.il; proc; write_verilog top.v; write_file cells.v +/ice40/cells_sim.v"
    tools.run("yosys", "-q", "-p", script, folder=tmp_path)
    Path("bench.v").write_text("""
        module bench;
          reg clock = 0;
          wire pin = clock;
          integer clocks = 0;
          top board(.clk12_0__io(pin));
          initial while (board.top.rst !== 0 && clocks < 1000) #1 clock = !clock;
          always @(posedge clock) clocks = clocks + 1;
          initial #3000 $display(clocks);
        endmodule
    """)
    printed = icarus("-DNO_ICE40_DEFAULT_ASSIGNMENTS", "-s", "bench", "cells.v", "top.v", "bench.v")
    assert 15 * 12 <= int(printed.stdout) < 1000  # 15 µs at 12 MHz
