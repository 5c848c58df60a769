"""Training with a delay line: windows may be shuffled, and samples never."""

import numpy as np
import pytest

from tlu import TLURegressor

GOLDEN = "train --simulator golden"


def rising(count=400):
    """Codes, and whether each is higher than the one before: no single sample can tell."""
    codes = np.random.default_rng(0).integers(1000, 3000, count)
    return [[code, int(up)] for code, up in zip(codes, np.diff(codes, prepend=0) > 0, strict=True)]


def test_an_lms_filter_finds_its_taps():
    x = np.random.default_rng(0).normal(5, 2, (2000, 1))
    y = np.convolve(x[:, 0] - 5, [0.5, -1, 0.25])[:2000]
    fitted = TLURegressor(simulator="golden", window=4).fit(x, y)
    assert fitted.coef_ == pytest.approx([0.5, -1, 0.25, 0], abs=0.01)
    assert fitted.predict(x)[3:] == pytest.approx(y[3:], abs=0.05)


@pytest.mark.parametrize("options", ["", "--raw-input u12", "--raw-input u12 --tables 32"])
def test_the_reported_accuracy_is_that_of_the_stream(cli, options):
    rows = rising()
    run = cli.json(f"{GOLDEN} {cli.csv(rows)} --window 2 --save m.json {options}")
    labels = cli("predict m.json data.csv --simulator golden").stdout.split()
    assert run["accuracy"] == np.mean(np.array(labels, int) == np.array(rows)[:, 1]) > 0.97


def test_a_row_with_no_label_is_still_a_sample(cli):
    rows = [[code, up if k % 2 else ""] for k, (code, up) in enumerate(rising())]
    run = cli.json(f"{GOLDEN} {cli.csv(rows)} --window 2 --test data.csv --save m.json")
    assert run["test_accuracy"] == run["accuracy"] > 0.97
    assert np.sum(run["confusion"]) == run["test_samples"] == 200
    assert len(cli("predict m.json data.csv --simulator golden").stdout.split()) == 400


def test_held_out_stretches_are_scored(cli):
    run = cli.json(f"{GOLDEN} {cli.csv(rising(2000))} --window 2 --holdout 0.3")
    assert run["test_accuracy"] > 0.97


def test_the_weights_are_named_by_their_samples_age(cli):
    assert "x[-1]" in cli(GOLDEN, cli.csv([("x", "up"), *rising()]), "--window", 2).stdout


def test_a_model_keeps_its_window(cli):
    cli(f"{GOLDEN} {cli.csv(rising())} --window 2 --save m.json")
    assert cli.json(f"{GOLDEN} data.csv --model m.json --epochs 1")["accuracy"] > 0.95
    assert "--window" in cli.error(f"{GOLDEN} data.csv --model m.json --window 3")


def test_boards_refuse_a_window(cli):
    assert "--window" in cli.error("build --board icebreaker --window 2")
    assert "--window" in cli.error(f"train {cli.csv(rising())} --window 2 --port no-board")


def test_no_window_spans_two_groups(cli):
    """Each person's samples end in a 9. The next person's first window must not see it."""
    people = [(name, x, x) for name in "abc" for x in (1, 2, 3, 9)]
    data = cli.csv([("who", "x", "y"), *people])
    earlier = "--regress --no-scale --window 2 --init 0,1,0 --epochs 0 --simulator golden"
    run = cli.json(f"train {data} --group who {earlier} --save m.json")
    assert cli.json(f"predict m.json {data}")["predictions"] == [0, 1, 2, 3] * 3
    assert run["sse"] == 3 * (1 + 1 + 1 + 36)
    steps = cli.json(f"train {data} --group who {earlier} --epochs 1 --no-shuffle --trace")["trace"]
    assert [step["row"] for step in steps] == [[1, 0], [2, 1], [3, 2], [9, 3]] * 3


def test_groups_that_take_turns_are_refused_under_a_window(cli):
    data = cli.csv([("who", "x", "y"), *[("ab"[k % 2], k % 7, k % 3) for k in range(40)]])
    assert "sort the rows" in cli.error(f"train {data} --group who --window 4")
    cli(f"train {data} --group who --epochs 1 --simulator golden")
