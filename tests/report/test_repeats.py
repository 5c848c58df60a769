"""`tlu train --repeats`."""

import numpy as np
import pytest

TRAIN = "train wine --holdout 0.3 --simulator golden"


def test_each_split_is_the_run_with_its_seed(cli):
    repeated = cli.json(f"{TRAIN} --seed 4 --repeats 2")
    runs = [{"seed": seed} | cli.json(f"{TRAIN} --seed {seed}") for seed in (4, 5)]
    assert repeated["splits"] == runs
    mean = np.mean([run["test_accuracy"] for run in runs])
    assert repeated["mean"]["test_accuracy"] == pytest.approx(mean)
    printed = cli(f"{TRAIN} --seed 4 --repeats 2 --plot curves.png").stdout
    (line,) = [line for line in printed.splitlines() if line.startswith("mean")]
    assert float(line.split()[-1].rstrip("%")) == pytest.approx(100 * mean, abs=0.05)
    assert "proline" in printed


@pytest.mark.parametrize(("data", "measure"), [("wine", "accuracy"), ("diabetes", "rmse")])
def test_the_curves_are_the_mean_scores_after_so_many_epochs(cli, data, measure):
    train = f"train {data} --holdout 0.3 --simulator golden --keep last --decay none --epochs"
    curves = cli.json(f"{train} 2 --repeats 2")["curves"]
    for epochs in range(3):
        runs = [cli.json(train, epochs, "--seed", seed) for seed in (0, 1)]
        for key in (measure, f"test_{measure}"):
            assert curves[key][epochs] == pytest.approx(np.mean([run[key] for run in runs]))


@pytest.mark.parametrize("option", ["--trace", "--clocks", "--save m.json", "--vcd w.vcd"])
def test_what_is_for_one_run_is_refused(cli, option):
    message = cli.error(f"train wine --holdout 0.3 --repeats 2 {option}")
    assert f"{option.split()[0]} is for one run" in message


def test_it_needs_splits_and_makes_no_film(cli):
    assert "needs --holdout" in cli.error("train wine --repeats 2")
    assert "--repeats has none" in cli.error(f"{TRAIN} --repeats 2 --plot film.gif")
