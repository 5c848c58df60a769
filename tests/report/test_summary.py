"""The report of `tlu train`."""

import re

import numpy as np
import pytest

GOLDEN = "--simulator golden"


def report(cli, command):
    """Its blocks, by their titles. The first, with its lines joined, is under `text`."""
    first, *blocks = cli(f"train {command} {GOLDEN}").stdout.split("\n\n")
    tables = [[re.split(r"\s{2,}", line) for line in block.splitlines()] for block in blocks]
    return {"text": " ".join(first.split())} | {table[0][0]: table for table in tables}


def test_updates_for_the_margin_are_counted_beside_the_mistakes(cli):
    text = report(cli, "and --textbook --init 2,2,-3 --margin 1")["text"]
    mistakes, updates = re.findall(r"(?:Mistakes|Updates) per epoch: ([\d, .]+)", text)
    assert int(updates[0]) > int(mistakes[0])
    assert "no more than the margin of 1" in text
    assert "Updates per" not in report(cli, "and --textbook")["text"]


def test_the_best_epoch_says_by_what_and_a_rounded_rate_says_so(cli):
    text = report(cli, "xor --rate 0.1")["text"]
    assert "cannot hold a rate of 0.1, so it was rounded to 0.1000976562" in text
    assert "rounded to 0." not in report(cli, "and --textbook --rate 0.1")["text"]
    text = report(cli, "iris --multiclass ovr --keep best --textbook --epochs 200")["text"]
    assert "they have the highest accuracy on the training rows" in text


def test_a_units_figure_is_not_passed_off_as_a_classs(cli):
    blocks = report(cli, "iris --multiclass ovr --epochs 5")
    assert blocks["Errors (training)"][1][0] == "unit for 0 setosa vs the rest"
    for k, (_, *counts, right) in enumerate(blocks["Confusion (training)"][1:]):
        assert float(right.rstrip("%")) == int(counts[k]) * 2
    assert report(cli, "iris --epochs 5")["Errors (training)"][1][0] == "overall"


def test_the_species_names_are_for_display_only(cli):
    assert "is 2 virginica" in cli(f"train iris --epochs 1 {GOLDEN} --save model.json").stdout
    assert cli.json(f"train iris --epochs 1 {GOLDEN}")["classes"] == ["0", "1", "2"]
    assert set(cli(f"predict model.json iris {GOLDEN}").stdout.split()) <= {"0", "1", "2"}
    own = cli.csv([("a", "target"), (0, 0), (1, 1), (2, 2)], name="iris")
    assert "setosa" not in cli(f"train {own} --epochs 1 {GOLDEN}").stdout


def linear_data(cli, features):
    """The target is 500 + 3 a0 + 0.002 a1. The second has the smaller weight, and matters more."""
    x = np.random.default_rng(0).normal(size=(200, features))
    x[:, 1] = 4000 * x[:, 1] + 9000
    names = [*(f"a{k}" for k in range(features)), "y"]
    return cli.csv([names, *np.column_stack([x, 500 + 3 * x[:, 0] + 0.002 * x[:, 1]]).tolist()])


def test_weights_are_in_the_files_units(cli):
    _, (_, *weights) = report(cli, f"{linear_data(cli, 2)} --regress")["Weights (file's units)"]
    assert list(map(float, weights)) == pytest.approx([3, 0.002, 500], rel=0.02)


@pytest.mark.parametrize("features", [2, 15])
def test_the_weights_that_matter_come_first(cli, features):
    blocks = report(cli, f"{linear_data(cli, features)} --regress")
    _, first, second, *_ = blocks["Weights that matter (standardized)"]
    assert (first[0], second[0]) == ("a1", "a0")
    assert [float(first[1]), float(second[1])] == pytest.approx([8, 3], rel=0.1)


def test_no_epochs_score_the_start_weights(cli):
    run = cli.json("train and --textbook --init 1,1,0 --epochs 0 --trace --clocks --plot start.gif")
    assert (run["weights"], run["accuracy"], run["updates"]) == ([[1, 1, 0]], 0.5, 0)
    assert run["trace"] == run["clocks"] == run["mistakes"] == []
    printed = cli("train and --textbook --epochs 0 --trace --clocks").stdout
    assert "None: these are the start weights." in printed
