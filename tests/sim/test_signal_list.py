"""The lists that `--vcd` writes for GTKWave and Surfer."""

import re
from pathlib import Path

import pytest

TRAIN = "train and --epochs 1 --simulator pysim --vcd and.vcd"


def listed():
    paths = re.findall(r"^variable_add (\S+)", Path("and.sucl").read_text(), re.MULTILINE)
    return paths, [path.rpartition(".")[2] for path in paths]


def test_both_list_the_same_few_signals_of_the_waveform(cli):
    assert "Wrote and.gtkw\nWrote and.sucl" in cli(f"{TRAIN} --textbook").stdout
    paths, names = listed()
    assert {"clk", "row_s0_x_1", "replaying", "weight_0_2", "net_s0_0"} < set(names)
    assert len(names) < 20
    for_gtkwave = re.findall(r"^(bench[\w.]+)", Path("and.gtkw").read_text(), re.MULTILINE)
    assert for_gtkwave == paths


@pytest.mark.parametrize("options", ["--lanes 1", "--tables 2"])
def test_an_engine_with_weights_in_ram_shows_its_sweeps(cli, options):
    cli(f"{TRAIN} {options}")
    assert {"sums", "updates", "tile", "updated", "result_0"} < set(listed()[1])


def test_a_layout_that_the_user_saved_is_kept(cli):
    Path("and.gtkw").write_text("[*] GTKWave Analyzer\n")
    cli(TRAIN)
    assert "and.gtkw" not in cli(TRAIN).stdout
    assert Path("and.gtkw").read_text() == "[*] GTKWave Analyzer\n"
