"""Each bus's Verilog, under drivers from cocotbext. `tests/benches/` has the cases."""

import pytest

from tests.cocotb_runner import run_bench
from tests.emitted import KINDS, needs
from tlu.export.design import Design
from tlu.settings import CoreSettings

pytestmark = needs("iverilog")


@pytest.mark.parametrize(
    ("kind", "stream_bits"),
    [
        ("parallel", None),
        pytest.param("folded", None, marks=pytest.mark.slow),
        pytest.param("folded-regression", 64, marks=pytest.mark.slow),
        pytest.param("raw-degree", 32, marks=pytest.mark.slow),
        pytest.param("joint-window", 8, marks=pytest.mark.slow),
        pytest.param("tables", 16, marks=pytest.mark.slow),
        pytest.param("hebb", None, marks=pytest.mark.slow),
    ],
)
def test_on_axi(kind, stream_bits, tmp_path):
    given = {"settings": KINDS[kind], "stream_bits": stream_bits}
    verilog = Design(bus="axi", **given).verilog()
    benches = "tests.benches.registers,tests.benches.axi"
    run_bench(verilog, benches, tmp_path, top="tlu_axi", **given)


@pytest.mark.parametrize("kind", ["parallel", pytest.param("tables", marks=pytest.mark.slow)])
def test_on_wishbone(kind, tmp_path):
    on_wishbone(KINDS[kind], tmp_path)


def test_a_row_may_be_larger_than_the_address_space(tmp_path):
    wide = CoreSettings(inputs=33, input_format="Q32.2", lanes=1)
    assert Design(wide).records.row.size > 256
    on_wishbone(wide, tmp_path, test="learns_from_rows_in_registers")


def on_wishbone(settings, folder, test=None):
    verilog = Design(settings, bus="wishbone").verilog()
    given = {"top": "tlu_wishbone", "test": test, "settings": settings}
    run_bench(verilog, "tests.benches.registers", folder, **given)
