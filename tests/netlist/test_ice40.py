"""The gates that Yosys makes for an iCE40 still match the golden model."""

import re
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from tests import emitted
from tests.cocotb_runner import run_bench
from tests.netlist.bench import script_for
from tests.strategies import tables
from tlu.export.design import Design
from tlu.export.testbench import bench_and_vectors
from tlu.fpga import tools
from tlu.hdl.verilog import flat_core, to_verilog
from tlu.settings import CoreSettings
from tlu.spec.formats import Format

pytestmark = [emitted.needs("iverilog"), pytest.mark.slow]


def synthesized(settings, folder):
    """The netlist, and the models of its cells."""
    (folder / "core.v").write_text(to_verilog(flat_core(settings)))
    script = "read_verilog core.v; synth_ice40 -dsp -top tlu_core; splitnets; write_verilog gates.v"
    script += "; write_file cells.v +/ice40/cells_sim.v"
    tools.run("yosys", "-q", "-p", script, folder=folder)
    cells = "`define NO_ICE40_DEFAULT_ASSIGNMENTS\n" + (folder / "cells.v").read_text()
    return (folder / "gates.v").read_text(), cells


@pytest.mark.parametrize("in_logic", [False, True])
def test_the_pipelined_core_on_every_port(tmp_path, in_logic):
    settings = CoreSettings(
        inputs=2, weight_format=Format(10, 5), rate=Fraction(1, 4), logic_multipliers=in_logic
    )
    gates, cells = synthesized(settings, tmp_path)
    assert {"SB_LUT4", "SB_CARRY"} <= set(re.findall(r"SB_\w+", gates))
    assert ("SB_MAC16" in gates) != in_logic
    script = script_for(settings, rows=400)
    assert all(script.reached.values())
    test = "the_netlist_is_the_core"
    run_bench(
        cells + gates, "tests.netlist.bench", tmp_path, top="tlu_core", test=test, script=script
    )


def test_a_folded_core_in_block_ram_through_tlu_verify(cli, tmp_path):
    settings = CoreSettings(inputs=7, classes=3, lanes=1, weight_format=Format(9, 4))
    gates, cells = synthesized(settings, tmp_path)
    assert "SB_RAM40_4K" in gates
    (tmp_path / "cells.v").write_text(cells)
    options = "--inputs 7 --classes 3 --weight-format Q5.4 --rows 100"
    report = cli.json(f"verify {options} --verilog cells.v --verilog gates.v")
    assert report["matches_golden_model"]
    assert report["reached"]["saturations"]


def test_start_weights_that_do_not_fill_a_block_ram_reach_the_gates(cli, tmp_path):
    """Yosys 0.71 let the undefined bits beside them spoil them."""
    start = np.random.default_rng(0).integers(-2048, 2048, (1, 256))
    wiring = tables(1, Format(8, 4), count=2, bits=7)
    frozen = CoreSettings(inputs=1, tables=wiring, weight_format=Format(12, 0), lanes=1)
    frozen = replace(frozen, init=tuple(map(tuple, start.tolist())), frozen=True, show_nets=True)
    gates, cells = synthesized(frozen, tmp_path)
    assert "SB_RAM40_4K" in gates
    bench, vectors = bench_and_vectors(Design(frozen), "vectors.hex")
    (tmp_path / "all.v").write_text(cells + gates + bench)
    (tmp_path / "vectors.hex").write_text(vectors)
    assert "PASS" in emitted.icarus("-s", "tlu_core_tb", "all.v").stdout
