"""`tlu verify --verilog` on VHDL."""

import re
import shutil

import pytest

from tests.emitted import needs, slow_after
from tests.verify import lab_designs, vhdl_designs
from tests.verify.vhdl_designs import accumulator, combinational, learner, saved

pytestmark = needs("iverilog", "ghdl")
FROZEN = "verify --frozen --init 3,-2,1 --input-format Q4.0 --rows 150"
PLAIN = f"{FROZEN} --connect i_x=A,B --connect o_class=Output --verilog"
MACHINE = (
    f"{FROZEN} --connect i_x=x(0),x(1) --connect rst=RESET --connect i_valid=START "
    "--connect o_class=y"
)
DONE = "--connect", "o_valid=DONE"


@pytest.mark.parametrize(
    "types",
    slow_after(
        1,
        [
            {},
            {"x": "std_logic_vector(0 to 3)", "number": "to_integer(signed({}))", "y": "bit"},
            {"x": "bit_vector(3 downto 0)", "number": "to_integer(signed(to_stdlogicvector({})))"},
            {"x": "integer", "number": "{}", "y": "integer"},
            {"x": "integer range -10 to 10", "number": "{}", "y": "boolean"},
        ],
    ),
    ids=str,
)
def test_ports_of_each_type(cli, types):
    assert cli.json(PLAIN, combinational(**types))["checks"]["ghdl"]["rows"] == 150
    report = cli.json(PLAIN, combinational(**types, rule=">= 0"), status=1)
    assert report["mismatch"]["causes"][0] == "the other tie"


@pytest.mark.slow
def test_unsigned_inputs_into_natural_ports(cli):
    design = combinational(x="natural range 0 to 15", number="{}", y="integer range 0 to 1")
    cli(PLAIN, design, "--input-format", "UQ4.0")
    assert re.search("the input [ab] cannot take -", cli(PLAIN, design, status=1).stderr)


def test_an_older_style(cli):
    assert "VHDL in GHDL  matches" in cli(PLAIN, vhdl_designs.synopsys()).stdout


@pytest.mark.slow
def test_a_state_machine_in_several_files(cli):
    """GHDL 2.0's own Verilog for it would lose the `when others`, and a weight's sign."""
    assert cli.json(MACHINE, *DONE, *accumulator())["protocol"] == "start_done"
    assert cli.json(MACHINE, "--settle", 4, *accumulator())["protocol"] == "settling"
    assert "wrong class" in cli(MACHINE, *DONE, *accumulator(last=0), status=1).stderr
    said = cli(MACHINE, *DONE, "--connect", "o_net=net", *accumulator(), status=1).stderr
    assert "--weight-format Q8.0" in said


@pytest.mark.slow
def test_a_design_that_learns(cli):
    command = "verify --input-format Q4.0 --weight-format Q6.0 --latency 1 --rows 300 --verilog"
    assert cli.json(command, learner())["reached"]["saturations"]
    report = cli.json(command, learner(bias_step=16), status=1)
    assert report["mismatch"]["causes"] == [lab_designs.OUT_OF_SCALE]


@pytest.mark.slow
def test_a_value_out_of_range_fails_with_ghdl_s_reason(cli):
    report = cli.json(MACHINE, *DONE, *accumulator(net="integer range -8 to 7"), status=1)
    assert "GHDL stopped" in report["mismatch"]["problem"]
    assert "bound check failure at" in report["mismatch"]["problem"]
    assert "top.vhd:24" in report["mismatch"]["problem"]


def test_an_output_with_no_value_fails(cli):
    design = saved(
        "library ieee; use ieee.std_logic_1164.all; entity e is port"
        "(a, b : in integer; output : out std_logic); end; architecture empty of e is begin end;"
    )
    assert "output has X or Z bits" in cli(PLAIN, design, status=1).stderr


@pytest.mark.slow
def test_what_cannot_be_simulated_is_bad_input(cli):
    assert "GHDL cannot compile" in cli(PLAIN, combinational(rule=">"), status=2).stderr
    assert "input a of neuron is not" in cli.error(
        PLAIN, combinational(x="real", number="integer({})")
    )
    assert "all VHDL or all Verilog" in cli.error(PLAIN, learner(), "--verilog", lab_designs.gate())
    bench = saved("entity bench is end; architecture empty of bench is begin end;", "bench.vhd")
    both = combinational(), "--verilog", bench
    assert "neuron, bench: name one with --top" in cli.error(PLAIN, *both)
    assert "no inputs in bench" in cli.error(PLAIN, *both, "--top", "bench")
    cli(PLAIN, *both, "--top", "NEURON")


def test_without_ghdl_it_says_how_to_get_it(cli, monkeypatch):
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda tool: tool != "ghdl" and which(tool))
    assert "apt install ghdl" in cli.error(PLAIN, combinational())
