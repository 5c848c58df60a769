"""The textbook's examples, on the simulated hardware, with the expected values written out."""

from fractions import Fraction

import numpy as np
import pytest

from tlu.machine import Rows, in_order
from tlu.model.metrics import Errors
from tlu.settings import CoreSettings
from tlu.sim.pysim import PySimulator
from tlu.spec.formats import Format

GATE_ROWS = [(0, 0), (0, 1), (1, 0), (1, 1)]
TEXTBOOK = "train --textbook --simulator pysim"


def columns(run, *names):
    """Columns of a one-unit trace."""
    return [[step[name] and step[name][0] for step in run["trace"]] for name in names]


@pytest.mark.parametrize(
    ("options", "nets", "weights"),
    [
        ("--init 0.4,-0.2,0 --fixed-bias --threshold 0.1", [0.26, 0.14], [0, -0.3, 0]),
        ("--init 0.4,-0.2,-0.1 --fixed-bias", [0.16, 0.04], [0, -0.3, -0.1]),
        ("--init 0.4,-0.2,-0.1", [0.16, 0.04], [0, -0.3, -1.1]),
    ],
)
def test_a_threshold(cli, options, nets, weights):
    data = cli.csv([(0.8, 0.3, 1), (0.4, 0.1, 0)])
    run = cli.json(f"{TEXTBOOK} {data} --tie 1 --epochs 1 --trace {options}")
    assert columns(run, "net", "output") == [nets, ["1", "1"]]
    assert run["weights"] == [weights]


def test_the_worked_example(cli):
    printed = cli(f"{TEXTBOOK} worked-example --trace").stdout.splitlines()
    assert printed[:9] == [
        "epoch  row    target  weights before  net  output  change      weights after",
        "1      0 0 1  0       0 0 0 0         0    0                   0 0 0 0",
        "1      1 1 1  1       0 0 0 0         0    0       1 1 1 1     1 1 1 1",
        "1      1 0 1  1       1 1 1 1         3    1                   1 1 1 1",
        "1      0 1 1  0       1 1 1 1         3    1       0 -1 -1 -1  1 0 0 0",
        "2      0 0 1  0       1 0 0 0         0    0                   1 0 0 0",
        "2      1 1 1  1       1 0 0 0         1    1                   1 0 0 0",
        "2      1 0 1  1       1 0 0 0         1    1                   1 0 0 0",
        "2      0 1 1  0       1 0 0 0         0    0                   1 0 0 0",
    ]
    assert any("Converged after 2 epochs" in line for line in printed)


def test_the_homework(cli):
    run = cli.json(f"{TEXTBOOK} homework --init 1,1,1,1 --epochs 1 --trace")
    nets, outputs, weights = columns(run, "net", "output", "weights after")
    assert (nets, outputs) == ([3, 0.5, -2.2, 0.6], ["1", "1", "0", "1"])
    assert weights == [[0, 1, 0, 0], [-1, 0.5, 0, -1], [0, 0.1, 1, 0], [0, 0.1, 1, 0]]


def test_nand_crosses_its_plateau(cli):
    run = cli.json(f"{TEXTBOOK} nand")
    assert (run["mistakes"], run["weights"]) == ([2, 3, 3, 2, 1, 0], [[-2, -1, 3]])


@pytest.mark.parametrize("gate", ["and", "or", "nand"])
@pytest.mark.parametrize(
    "options", ["", "--textbook --margin 1", "--resample", "--textbook --resample"]
)
def test_converged_means_that_all_four_rows_are_right(cli, gate, options):
    for seed, simulator in enumerate(["pysim"] + ["golden"] * 10):
        run = cli.json(f"train {gate} {options} --seed {seed} --simulator {simulator}")
        assert (run["stopped"], run["accuracy"]) == ("converged", 1)


@pytest.mark.parametrize(("mode", "stopped"), [("--textbook", "cycle"), ("", "stalled")])
def test_xor_ends_and_says_why(cli, mode, stopped):
    report = " ".join(cli(f"train xor {mode} --simulator pysim").stdout.split())
    assert "did not converge" in report
    assert "not separable by this unit" in report
    assert cli.json(f"train xor {mode} --simulator golden")["stopped"] == stopped


@pytest.mark.parametrize("mode", ["--textbook", ""])
def test_the_quadric_machine_learns_xor(cli, mode):
    run = cli.json(f"train xor --degree 2 {mode} --simulator pysim")
    assert (run["stopped"], run["accuracy"], len(run["weights"][0])) == ("converged", 1, 6)


@pytest.mark.parametrize("labels", [(0, 1), (-1, "+1"), (2, 4), ("no", "yes"), (9, 10)])
def test_labels_do_not_change_the_weights(cli, labels):
    data = cli.csv([(a, b, labels[a and b]) for a, b in GATE_ROWS])
    assert cli.json(f"{TEXTBOOK} {data}")["weights"] == [[2, 1, -2]]


def test_one_class_is_named(cli):
    assert "spam" in cli.error(TEXTBOOK, cli.csv([(*row, "spam") for row in GATE_ROWS]))


@pytest.mark.parametrize(("tie", "weights"), [(0, [1, 1]), (1, [1, -1])])
def test_zero_weights_are_not_a_trap(cli, tie, weights):
    data = cli.csv([(1, 1), (-1, 0)])
    assert cli.json(f"{TEXTBOOK} {data} --tie {tie}")["weights"] == [weights]


@pytest.mark.parametrize("mode", ["--textbook", ""])
def test_a_rate_that_rounds_to_nothing_is_an_error(cli, mode):
    data = cli.csv([(1, 1), (-1, 0)])
    assert "rounds to nothing" in cli.error(
        f"train {data} {mode} --rate 0.001 --weight-format Q1.7"
    )


@pytest.mark.parametrize("lanes", [1, 2])
def test_the_sum_does_not_wrap(lanes):
    byte = Format(8, 0)
    core = CoreSettings(
        inputs=2, input_format=byte, weight_format=byte, init=((-128, -128, 0),), lanes=lanes
    )
    with PySimulator(core) as hardware:
        results = hardware.run(
            Rows(np.array([[-128, -128]]), np.array([[0]])), in_order(1, learn=False)
        )
    assert (results.nets.item(), results.classes.item()) == (32768, 1)


def test_an_input_past_its_format_is_clipped_and_reported(cli):
    command = f"{TEXTBOOK} {cli.csv([(8.99, 1), (-1, 0)])} --input-format Q4.6"
    run = cli.json(f"{command} --trace")
    assert (run["trace"][0]["row"], run["clipped"]) == ([7.984375], 1)
    assert "1 value in the training rows clipped" in cli(command).stdout


def test_results_are_exact_in_decimal(cli):
    """In floating point, 0.1 + 0.2 - 0.3 is above 0."""
    data = cli.csv([(1, 1, 1, 0), (3, 0, 0, 1)])
    run = cli.json(f"{TEXTBOOK} {data} --init 0.1,0.2,-0.3,0 --rate 0.1 --trace")
    assert (columns(run, "net"), run["mistakes"]) == ([[0, 0.3]], [0])


def test_several_nodes_learn_side_by_side(cli):
    data = cli.csv([("a", "b", "and", "nand")] + [(a, b, a & b, 1 - (a & b)) for a, b in GATE_ROWS])
    run = cli.json(f"{TEXTBOOK} {data} --target and,nand")
    assert run["weights"] == [[2, 1, -2], [-2, -1, 3]]


def test_the_delta_rule_by_hand(cli):
    """A miss of 1 gives 0.5·(1, 1). Then a net of 1.5 against -1 gives -1.25·(2, 1)."""
    data = cli.csv([(1, 1), (2, -1)])
    delta = f"{TEXTBOOK} {data} --rule delta --rate 0.5 --epochs 1"
    assert cli.json(delta)["weights"] == [[-2, -0.75]]
    assert cli.json(f"{delta} --batch all")["weights"] == [[-0.5, 0]]


def test_the_delta_rule_takes_numeric_labels_as_written(cli):
    data = cli.csv([(0, 2), (1, 4)])
    run = cli.json(f"{TEXTBOOK} {data} --rule delta --rate 0.5 --epochs 60")
    assert run["weights"][0] == pytest.approx([2, 2], abs=1e-6)
    assert run["accuracy"] == 1


NODE_1 = [0, 1, 1, 0], [1, 1, 0, 0]
NODE_2 = [0.6, -0.3, 1.2, 0], [1, 0, 0.5, -0.2]


@pytest.mark.parametrize(
    ("outputs", "targets", "errors"),
    [
        ([1, 0, 0.8], [1, 1, 0.2], (1.6, 1.36, 0.453, 0.673)),
        (*NODE_1, (2, 2, 0.5, 0.707)),
        (*NODE_2, (1.6, 0.78, 0.195, 0.442)),
        (*map(np.column_stack, zip(NODE_1, NODE_2, strict=True)), (3.6, 2.78, 0.695, 0.834)),
    ],
)
def test_the_error_tables(outputs, targets, errors):
    assert Errors.between(outputs, targets) == pytest.approx(errors, abs=5e-4)


def test_the_error_table_from_the_hardware(cli):
    """Weights that copy each input to its node, and a rate too small to matter."""
    rows = [("z1", "z2", "t1", "t2"), *zip(NODE_1[0], NODE_2[0], NODE_1[1], NODE_2[1], strict=True)]
    run = cli.json(
        f"{TEXTBOOK} --regress --target t1,t2 --init 1,0,0,0,1,0 --rate 1e-9 --epochs 1",
        cli.csv(rows),
    )
    assert [node["sse"] for node in run["outputs"]] == pytest.approx([2, 0.78])
    assert [run[key] for key in ("l1", "sse", "mse", "rmse")] == pytest.approx(
        [3.6, 2.78, 0.695, 0.834], abs=5e-4
    )


@pytest.mark.parametrize("seed", range(6))
def test_separable_rows_converge_within_the_bound(cli, seed):
    random = np.random.default_rng(seed)
    separator = random.integers(-5, 6, 4)
    x = np.column_stack([random.integers(-9, 10, (30, 3)), np.ones(30, int)])
    x = x[np.abs(x @ separator) >= 5]
    nets = x @ separator
    run = cli.json(TEXTBOOK, cli.csv(np.column_stack([x[:, :-1], nets > 0])))
    longest, margin = (
        int((x**2).sum(axis=1).max()),
        Fraction(int((nets**2).min()), int(separator @ separator)),
    )
    assert run["stopped"] == "converged"
    assert 0 < sum(run["mistakes"]) <= longest / margin


@pytest.mark.parametrize(("inputs", "separable"), list(enumerate([2, 4, 14, 104, 1882, 94572])))
def test_the_census(cli, inputs, separable):
    # Five inputs take the compiled hardware a good part of a minute; the benchmarks run that.
    counted = cli.json(f"census {inputs}" + " --simulator golden" * (inputs == 5))
    assert (counted["functions"], counted["separable"]) == (2**2**inputs, separable)
