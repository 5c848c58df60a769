import os

from tlu.sim.translate import run_yosys


def test_the_users_choice_of_yosys_is_neither_used_nor_changed(monkeypatch):
    monkeypatch.setenv("AMARANTH_USE_YOSYS", "system")
    monkeypatch.setenv("YOSYS", "no-such-yosys")
    assert "module empty" in run_yosys("module \\empty\nend", "write_verilog")
    assert os.environ["AMARANTH_USE_YOSYS"] == "system"
