"""The engines with their weights in RAM, as emitted, on every port. A RAM's output starts as X."""

import pytest

from tests.cocotb_runner import run_bench
from tests.mutation import CORES
from tests.netlist.bench import script_for
from tlu.hdl.verilog import flat_core, to_verilog
from tlu.verify import icarus

pytestmark = pytest.mark.skipif(not icarus.is_installed(), reason=icarus.HOW_TO_INSTALL)


@pytest.mark.parametrize("engine", ["folded", "tables"])
def test_every_port(tmp_path, engine):
    settings = CORES[engine]
    verilog, script = to_verilog(flat_core(settings)), script_for(settings, rows=150)
    test = "the_netlist_is_the_core"
    run_bench(verilog, "tests.netlist.bench", tmp_path, top="tlu_core", test=test, script=script)
