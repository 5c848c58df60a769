"""`tlu verify --verilog` on designs with ports and protocols of their own."""

import itertools
import re
from pathlib import Path

import pytest

from tests.emitted import needs, slow_after
from tests.verify import lab_designs
from tests.verify.lab_designs import (
    LEARNER_PORTS,
    OUT_OF_SCALE,
    free_running,
    gate,
    learner,
    pipeline,
)

pytestmark = needs("iverilog")
LEARNER = f"verify {LEARNER_PORTS} --rows 300 --verilog"
LONG = "--rows", 2000
GATE = "verify --frozen --init 1,1,-1 --input-format UQ1.0 --connect i_x=a,b --connect o_class=y"
CHIP = (
    "verify --frozen --init 3,-2,1 --input-format Q4.0 --rows 300 --hold ena=1 "
    "--connect i_x=pins_in[3:0],pins_in[7:4] --connect o_class=pins_out[3]"
)
BYTES = {"x": "signed [8:0]", "widened": "$unsigned"}


@pytest.mark.parametrize(
    "finished",
    ["step[1]", "step[1] || step[2]", "ever && !step[0]", "!step[0]", "ever"],
    ids=["a pulse", "a long pulse", "until the next start", "whenever idle", "for ever"],
)
def test_start_and_done(cli, finished):
    report = cli.json(LEARNER, learner(finished=finished))
    assert report["protocol"] == "start_done"
    assert report["reached"]["updates"] > 50
    assert report["reached"]["resets_in_flight"]


def test_a_correct_design_passes_through_every_situation(cli):
    assert all(cli.json(LEARNER, learner(), *LONG)["reached"].values())


@pytest.mark.parametrize(("change", "cause"), slow_after(1, lab_designs.LEARNER_MISTAKES), ids=str)
def test_a_usual_mistake_is_named(cli, change, cause):
    rows = LONG if "wrap" in cause else ()
    causes = cli.json(LEARNER, learner(**change), *rows, status=1)["mismatch"]["causes"]
    assert cause in causes
    # Unsigned inputs make a net unsigned too, so the classes may not tell the two apart.
    assert len(causes) == 1 or all("unsigned" in each for each in causes)


@pytest.mark.parametrize(
    "change", slow_after(1, [{"bias_step": 300}, {"compare": ">=", "bias_in_net": "bias"}])
)
def test_a_mistake_that_explains_only_some_results_is_not_named(cli, change):
    assert cli.json(LEARNER, learner(**change), status=1)["mismatch"]["causes"] == []


def test_a_failure_shows_what_the_golden_model_knew(cli):
    # Row 1 has a net of 0 and target 1, so the weights become (1.5, -2, 1). Row 2's net is 0 again.
    data = cli.csv([("a", "b", "t"), (1.5, -2, 1), (2, 2, 0)])
    design = learner(compare="> 0 || sum == 0 && u !=")
    said = cli(LEARNER, design, "--data", data, status=1).stderr
    assert [" ".join(line.split()) for line in said.splitlines()[:10]] == [
        "Mismatch: row 2: wrong class: got 1, expected 0",
        "x 2, 2 (raw 32, 32)",
        "target 0",
        "learn 1",
        "golden net 0 (raw 0)",
        "golden weights 1.5, -2, 1 (raw 384, -512, 256); the bias last",
        "last update row 1, with x = 1.5, -2 and target 1",
        "its change to the weights 1.5, -2, 1 (raw 384, -512, 256)",
        "seed 0",
        "waveform tlu-verify.vcd",
    ]
    waveform = Path("tlu-verify.vcd").read_text()
    codes = {name: code for code, name in re.findall(r"\$var \w+ \d+ (\S+) (\S+)", waveform)}
    assert {"row", "fired", "u", "expected_o_class", "expected_net_0"} <= set(codes)
    assert f"b{384:b} {codes['expected_weight_0_0']}\n" in waveform


def test_the_advice_says_how_far_the_bias_is_off(cli):
    said = cli(LEARNER, learner(bias_in_net="bias"), status=1).stderr
    said = " ".join(said.split())
    assert "the bias counts 1/16 times what it should" in said
    assert "moves each weight by 16 * x, and the bias by 256" in said


@pytest.mark.slow
@pytest.mark.parametrize("compare", [">", ">="], ids=["alone", "with another mistake"])
def test_a_reset_of_the_other_polarity_is_named(cli, compare):
    said = cli(LEARNER.replace("~", ""), learner(compare=compare), status=1).stderr
    assert "Likely cause: the reset has the other polarity" in said
    assert "--connect rst=~resetn" in said
    assert re.search("last update +none yet", said)


def test_an_update_that_saturated_says_so(cli):
    # Row 1 would take a weight to 200, and Q8.8 ends below 128. The design never fires.
    data = cli.csv([("a", "b", "t"), (0, 5, 1), (0, 1, 0)])
    said = cli(LEARNER, learner(compare="* 0 >"), "--data", data, "--rate", 40, status=1)
    assert re.search("last update +row 1, .*; it saturated", said.stderr)


def test_a_net_of_any_width_is_checked_if_it_is_connected(cli):
    cli(LEARNER, learner(), "--connect", "o_net=total")
    report = cli.json(LEARNER, learner(bias_in_net="bias"), "--connect", "o_net=total", status=1)
    assert report["mismatch"]["problem"] == "wrong net in unit 0"
    assert report["mismatch"]["causes"] == [OUT_OF_SCALE]


@pytest.mark.slow
def test_unsigned_inputs(cli):
    report = cli.json(LEARNER, learner(**BYTES), "--input-format", "UQ4.4", *LONG)
    assert report["reached"]["saturations"]
    report = cli.json(LEARNER, learner(), "--input-format", "UQ4.4", status=1)
    assert report["mismatch"]["causes"] == ["the inputs are read as signed"]


def test_a_gate_of_single_bits(cli):
    assert cli.json(f"{GATE} --rows 50 --verilog", gate())["protocol"] == "combinational"
    mismatch = cli.json(f"{GATE} --rows 50 --verilog", gate(rule="a | b"), status=1)["mismatch"]
    assert (mismatch["causes"][0], sorted(mismatch["raw"]["x"])) == ("the other tie", [0, 1])


@pytest.mark.parametrize("stages", slow_after(1, [1, 3]))
def test_a_fixed_latency(cli, stages):
    report = cli.json(f"{CHIP} --latency {stages} --verilog", pipeline(stages=stages))
    assert report["protocol"] == "fixed_latency"
    said = cli(f"{CHIP} --latency 2 --verilog design.v", status=1)
    assert f"Every result is right with --latency {stages}." in said.stderr


@pytest.mark.slow
def test_inputs_that_were_left_at_0_are_listed(cli):
    said = cli(f"{CHIP.replace('--hold ena=1', '')} --latency 2 --verilog", pipeline(), status=1)
    assert "held at 0: ena" in said.stdout
    assert "pins_out has X or Z bits" in said.stderr


def test_a_design_that_learns_on_every_clock(cli):
    core = "--inputs 1 --input-format Q3.0 --weight-format Q5.0 --latency 0 --rows 400"
    reached = cli.json(f"verify {core} --verilog", lab_designs.always_learning())["reached"]
    assert reached["updates"] > reached["learning_off"] == 0


def test_a_file_s_rows_go_in_once_or_until_there_are_enough(cli):
    data = cli.csv([("a", "b", "on"), (0, 0, "no"), (0, 1, "no"), (1, 0, "no"), (1, 1, "yes")])
    once = cli.json(f"verify {LEARNER_PORTS} --data {data} --verilog", learner())
    assert (once["rows"], once["reached"]["updates"]) == (4, 1)
    # From zero weights, the AND gate takes ten updates in this order.
    assert cli.json(LEARNER, "design.v", "--data", data)["reached"]["updates"] == 10
    for rows in ([(0, 1), (1, 1)], [(0, 1, 0), (1, 1, 1)]):  # a frozen design needs no labels
        assert cli.json(f"{GATE} --data {cli.csv(rows)} --verilog", gate())["rows"] == 2


@pytest.mark.slow
def test_a_failure_of_tables_shows_the_weights_that_the_row_addresses(cli):
    core = "--classes 3 --tables 5 --table-bits 3 --window 2"
    cli(f"verilog {core} -o core.v")
    cli(f"verify {core} --rows 200 --verilog core.v")
    command = f"verify {core} --rows 200 --wiring-seed 1 --verilog core.v"
    raw = cli.json(command, status=1)["mismatch"]["raw"]
    assert [len(unit) for unit in raw["golden_weights"]] == [5] * 3
    assert list(map(sum, raw["golden_weights"])) == raw["golden_net"] != [0] * 3


@pytest.mark.parametrize("multiclass", slow_after(1, ["ovr", "ovo", "joint"]))
def test_a_mistake_is_named_with_several_classes(cli, multiclass):
    core = f"--classes 3 --multiclass {multiclass}"
    cli(f"verilog {core} --fixed-bias -o core.v")
    said = cli(f"verify {core} --rows 300 --verilog core.v", status=1).stderr
    assert "golden weights of unit 2" in said
    assert f"Likely cause: {OUT_OF_SCALE}" in said


@pytest.mark.slow
def test_a_model_scales_the_file_as_it_did_in_training(cli):
    cli("train iris --simulator golden --epochs 2 --save iris.json")
    cli("verilog --model iris.json -o core.v")
    assert cli.json("verify --model iris.json --data iris --verilog core.v")["rows"] == 150


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "has no port i_x: name it with --connect i_x=PORT (not yet connected: a, b, y)"),
        ("--connect i_x=a,b --connect o_class=y", "clk=PORT, or give --frozen"),
        ("--connect i_x", "takes a pair such as i_x=a,b"),
        ("--connect x=a", "'x' is not one of clk, rst"),
        ("--connect i_x=a,c", "gate has no port 'c': it has a, b, y"),
        ("--connect i_x=a[1]", "a[1] is not within a[0:0]"),
        ("--connect i_x=a --connect i_x=b", "names i_x twice"),
        ("--hold y=1", "has no input 'y'"),
        ("--hold a=2", "2 does not fit a[0:0]"),
        ("--hold a=high", "not a whole number"),
        ("--input-format UQ0.0", "--input-format"),
        ("--input-format UQ8.0 --raw-input u8", "cannot go with --raw-input"),
        ("--target a", "--target goes with --data"),
    ],
)
def test_what_does_not_fit_is_bad_input(cli, options, message):
    assert message in cli.error(f"verify {options} --verilog", gate())


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (GATE.replace("a,b", "a,a"), "gives a to both i_x and i_x"),
        (GATE.replace("a,b", "a,y"), "y of gate is an output, not an input"),
        (GATE.replace("UQ1.0", "Q4.4"), "a,b of gate is 2 bits wide, where these options make i_x"),
        (f"{GATE} --inputs 1 --init 1,0", "gives i_x 2 ports: give --inputs 2"),
        (f"{GATE} --latency 1", "has no port clk"),
        (f"{GATE} --data data.csv", "1 value beyond the formats"),
        (f"{GATE} --data negative.csv", "negative inputs"),
        ("verify --inputs 3 --data and", "--inputs is 3, but and has 2"),
    ],
)
def test_more_that_does_not_fit(cli, command, message):
    cli.csv([(0, 1), (2, 1)])
    cli.csv([(0, 1), (-1, 1)], "negative.csv")
    assert message in cli.error(f"{command} --verilog", gate())


def test_a_latency_is_given_just_when_there_is_no_o_valid(cli):
    assert "or give --latency" in cli.error(f"{CHIP} --verilog", pipeline())
    assert "this has finished" in cli.error(LEARNER, learner(), "--latency", 2)
    assert "this has finished" in cli.error(LEARNER, learner(), "--settle", 2)
    assert "cannot go with" in cli.error(f"{CHIP} --latency 2 --settle 2 --verilog", pipeline())
    assert "leave out --settle" in cli.error(f"{GATE} --settle 2 --verilog", gate())
    for option in ("--latency 0", "--settle 1", "--connect rst=a", "--input-format UQ8.0"):
        assert "goes with --verilog" in cli.error(f"verify {option}")


MAC = "verify --frozen --input-format Q4.0 --rows 200 --connect i_x=x --connect o_class=y"
SHORT_MAC = f"{MAC} --init 3,-2,1"
STAY_STILL = "Likely cause: the design needs its inputs to stay still"


@pytest.mark.slow
def test_a_design_that_needs_its_inputs_to_stay_still(cli):
    assert "or --settle" in cli.error(f"{SHORT_MAC} --verilog", free_running())
    for too_soon in ("--latency 3", "--settle 4"):
        said = cli(f"{SHORT_MAC} {too_soon} --verilog", free_running(), status=1).stderr
        assert STAY_STILL in said
        assert "With --settle 6 " in said
    # At worst it has just read input 0: two clocks end that round, and the next takes three.
    for clocks in (5, 6, 50):
        said = cli(f"{SHORT_MAC} --settle {clocks} --verilog", free_running()).stdout
        assert f"has stayed for {clocks} clocks" in said


@pytest.mark.slow
def test_a_long_loop_gets_a_settling_time_that_works(cli):
    command = f"{MAC} --inputs 12 --init {'3,-2,' * 6}1 --verilog"
    said = cli(command, free_running(inputs=12), "--latency", 13, status=1).stderr
    cli(command, "design.v", *re.findall(r"(--settle) (\d+)", said)[0])


def test_settling_hides_no_fault(cli):
    said = cli(f"{SHORT_MAC} --settle 6 --verilog", free_running(bias=2), status=1).stderr
    assert "wrong class" in said
    assert STAY_STILL not in said


def test_a_learner_with_a_start_and_no_done_can_settle(cli):
    command = LEARNER.replace("--connect o_valid=finished", "--settle 3")
    assert cli.json(command, learner())["reached"]["updates"] > 50
    assert cli.json(command, learner(compare=">="), status=1)["mismatch"]["causes"]


@pytest.mark.slow
def test_nets_that_are_off_by_a_power_of_two(cli):
    command = f"{SHORT_MAC} --settle 6 --connect o_net=net --verilog"
    said = " ".join(cli(command, free_running(), status=1).stderr.split())
    assert "the nets are off by a power of two. Each is 1/256 times" in said
    assert "--weight-format Q8.0" in said
    cli(command, free_running(), "--weight-format", "Q8.0")
    assert "power of two" not in cli(command, free_running(bias=3), status=1).stderr


TABLE = "verify --frozen --input-format UQ1.0 --data data.csv"


@pytest.mark.parametrize("labels", [(0, 1), (-1, 1), ("off", "on")])
def test_a_truth_table(cli, labels):
    cli.csv([("a", "b", "y"), *((a, b, labels[a ^ b]) for a in (0, 1) for b in (0, 1))])
    command = f"{TABLE} --connect i_x=a,b --connect o_class=y --verilog"
    assert "matches data.csv on 4 rows" in cli(command, gate(rule="a ^ b")).stdout
    said = cli(command, gate(rule="a | b"), status=1).stderr
    assert said.startswith("Mismatch: row 4: wrong class: got 1, expected 0")
    assert "golden" not in said
    assert "--input-format UQ1.0" in cli.error(command.replace("UQ1.0", "Q4.4"), gate())
    assert "gives no nets" in cli.error(command, gate(), "--connect", "o_net=y")


@pytest.mark.parametrize("outputs", ["sum,carry", "count"])
def test_a_truth_table_of_several_bits_or_of_numbers(cli, outputs):
    rows = [(*bits, sum(bits)) for bits in itertools.product((0, 1), repeat=3)][1:]
    cli.csv([("a", "b", "c", "count", "sum", "carry"), *((*r, r[3] % 2, r[3] // 2) for r in rows)])
    others = "count" if outputs != "count" else "sum,carry"
    command = f"{TABLE} --target {outputs} --ignore {others} --connect i_x=a,b,c"
    command += " --connect o_class=sum,carry --verilog"
    cli(command, lab_designs.adder())
    assert cli.json(command, lab_designs.adder(carry="a & b"), status=1)["mismatch"]["row"] == 3


CASES = {
    "start_done.v": (
        "--connect rst=~reset_n --connect i_valid=start --connect i_learn=train "
        "--connect i_x=x1,x2 --connect i_target=t --connect o_class=y --connect o_valid=done"
    ),
    "fixed_weights.v": "--frozen --init 2,-1,1 --input-format Q4.0",
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("start_done.v", "", "", None),
        ("start_done.v", "net > 0", "net >= 0", "the other tie"),
        ("start_done.v", "v > 32767 ? 32767 : v < -32768 ? -32768 : v", "v", "the weights wrap"),
        ("start_done.v", "tr<=train", "tr<=0", "the design never learns"),
        ("start_done.v", "[25:0]", "[15:0]", "the net wraps"),
        ("start_done.v", "reg signed [7:0]", "reg [7:0]", "the inputs are read as unsigned"),
        ("start_done.v", "b*16", "b", OUT_OF_SCALE),
        ("start_done.v", "256", "1", OUT_OF_SCALE),
        ("fixed_weights.v", "", "", None),
        ("fixed_weights.v", "1 > 0", "1 >= 0", "the other tie"),
        (
            "fixed_weights.v",
            "= 2*a - b + 1",
            "= $signed(4'sd2*a - b + 4'sd1 << 28)",
            "the net wraps",
        ),
        ("fixed_weights.v", "wire signed", "wire", "the inputs are read as unsigned"),
        ("fixed_weights.v", "b + 1", "b + 16", OUT_OF_SCALE),
    ],
)
def test_the_shared_cases(cli, shared_data, file, old, new, cause):
    text = (shared_data.parent / "cases" / file).read_text()
    assert old in text
    rows = 2000 if cause in (None, "the weights wrap") else 300
    design = lab_designs.saved(text.replace(old, new))
    report = cli.json(
        f"verify {CASES[file]} --rows {rows} --verilog", design, status=int(bool(cause))
    )
    assert cause is None or report["mismatch"]["causes"][0] == cause
