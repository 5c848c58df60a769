"""The AXI core's Verilog, driven by cocotbext-axi. `tests/benches/axi.py` has the cases."""

import pytest

from tests.emitted import KINDS, needs
from tlu.export.design import Design
from tlu.sim.cocotb_runner import run_bench


@needs("iverilog")
@pytest.mark.parametrize("kind", ["parallel", "folded", "folded-regression", "raw-degree"])
def test_on_a_bus(kind, tmp_path):
    verilog = Design(KINDS[kind], axi=True).verilog()
    run_bench(verilog, "tests.benches.axi", tmp_path, top="tlu_axi", settings=KINDS[kind])
