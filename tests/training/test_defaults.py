"""What training decides by itself."""

import re

import numpy as np
import pytest

from tlu.defaults.plan import Plan
from tlu.machine import Rows
from tlu.options.parsing import noise
from tlu.settings import CoreSettings
from tlu.training.presenter import Presenter

GOLDEN = "train --simulator golden"


def test_the_best_epoch_is_kept_and_the_latest_on_a_tie(cli):
    scores = [cli.json(f"{GOLDEN} iris --keep last --epochs {n}") for n in range(1, 16)]
    best = max(reversed(scores), key=lambda run: run["accuracy"])
    assert best is not scores[-1]
    assert cli.json(f"{GOLDEN} iris --epochs 15")["weights"] == best["weights"]


@pytest.mark.parametrize("seed", range(12))
def test_a_plateau_does_not_end_a_small_separable_problem(cli, seed):
    random = np.random.default_rng(seed)
    x = random.integers(-8, 9, (40, 3))
    nets = x @ random.integers(-6, 7, 3) + 0.5
    assert cli.json(GOLDEN, cli.csv(np.column_stack([x, nets > 0])))["accuracy"] == 1


def test_weights_that_outgrow_their_first_format_get_a_wider_one(cli):
    """Two close rows need a weight of many times the margin to be that far apart."""
    data = cli.csv([(-1, 0), (-0.05, 0), (0.05, 1), (1, 1)])
    run = cli.json(f"{GOLDEN} {data} --margin 200 --epochs 30000 --keep last")
    assert np.abs(run["weights"]).max() > 2048
    assert (run["saturations"], run["weight_format"]) == (0, "Q20.4")


def test_saturation_in_a_given_format_is_reported(cli):
    assert re.search(
        r"Weights saturated \d+ times", cli(f"{GOLDEN} and --weight-format Q3.4").stdout
    )


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--no-scale",
        "--batch all",
        "--batch 7",
        "--batch all --resample",
        "--degree 2",
        "--noise 0.1",
    ],
)
@pytest.mark.parametrize("scale", [1e-4, 1, 1e6])
@pytest.mark.slow
def test_the_default_delta_rule_never_diverges(cli, options, scale):
    random = np.random.default_rng(0)
    x = random.standard_cauchy((60, 2))
    y = x @ [3, -2] + 5 + random.normal(size=60)
    run = cli.json(f"{GOLDEN} --regress {options}", cli.csv(np.column_stack([x, y]) * scale))
    assert run["saturations"] == 0
    assert run["mse"] < np.mean((y * scale) ** 2)


@pytest.mark.parametrize(
    "options",
    ["--rate 1", "--textbook", "--rate 0.5 --weight-format Q4.12", "--rate 0.01 --batch all"],
)
def test_divergence_is_reported_with_a_rate_that_works(cli, options):
    command = f"{GOLDEN} wine --rule delta {options}"
    assert cli.json(command, status=2)["stopped"] == "diverged"
    (rate,) = re.findall(r"Try --rate (\S+)", cli.error(f"{command} --save model.json"))
    assert cli.json(f"{command} --rate {rate} --epochs 3")["stopped"] == "epochs"


def test_the_rate_that_is_used_is_reported(cli):
    assert cli.json(f"{GOLDEN} and --rate 0.1")["rate"] == 205 / 2048


def test_a_seed_repeats_a_run_and_another_does_not(cli):
    first, again, other = (
        cli.json(f"{GOLDEN} wine --init random --noise 0.1 --seed {s}") for s in (1, 1, 2)
    )
    assert first == again
    assert first["weights"] != other["weights"]


def test_the_hardware_sees_the_same_noise(cli):
    command = "train or --epochs 8 --noise input=0.2,target=0.2,update=0.2 --simulator"
    assert cli.json(command, "pysim")["weights"] == cli.json(command, "golden")["weights"]


def test_noise_comes_at_the_stated_rates():
    count = 20_000
    x = np.column_stack([np.arange(count) % 2, np.arange(count)])
    rows = Rows(x, np.arange(count)[:, None] % 3)
    plan = Plan(noise=noise("input=0.1,target=0.2,update=0.3"))
    noisy, schedule = Presenter(rows, plan, CoreSettings(inputs=2, classes=3)).epoch(clean=False)
    rates = [
        *(noisy.x != x).mean(axis=0),
        (noisy.target != rows.target).mean(),
        schedule["reverse"].mean(),
    ]
    assert rates == pytest.approx([0.1, 0.1, 0.2, 0.3], abs=0.01)


def test_nothing_is_fitted_on_test_rows(cli):
    train = cli.csv([(0, 0), (1, 0), (2, 1), (3, 1)])
    test = cli.csv([(-1e6, 0), (1e6, 0)], "test.csv")
    run = cli.json(f"{GOLDEN} {train} --test {test}")
    assert run["weights"] == cli.json(f"{GOLDEN} {train}")["weights"]
    assert (run["test_accuracy"], run["test_clipped"]) == (0.5, 2)


def test_raw_codes_learn_as_well_as_scaled_ones(cli):
    random = np.random.default_rng(0)
    codes = random.normal([3000, 500], [200, 20], (200, 2)).round().astype(int)
    data = cli.csv(np.column_stack([codes, codes @ [1, 10] > 8000]))
    assert cli.json(f"train {data} --raw-input u12 --simulator pysim --epochs 2")["accuracy"] > 0.95
    assert "not a --raw-input s12 code" in cli.error(f"train {data} --raw-input s12")


def test_every_public_file_trains(cli, shared_data):
    extra = {"wine.data": "--target 1", "wdbc.data": "--target 2 --ignore 1"}
    files = [path for path in shared_data.iterdir() if path.is_file() and path.suffix != ".md"]
    assert files
    for path in files:
        run = cli.json(f"{GOLDEN} {extra.get(path.name, '')}", path)
        assert run["accuracy"] > (0.5 if "quality" in path.name else 0.84), path.name
        assert run["saturations"] == 0


def test_each_epoch_has_every_row_once_in_a_new_order():
    rows = Rows(np.zeros((50, 1), int), np.zeros((50, 1), int))
    presenter = Presenter(rows, Plan(shuffle=True), CoreSettings(inputs=1))
    first, second = (presenter.epoch(clean=True)[1]["row"].tolist() for _ in range(2))
    assert sorted(first) == sorted(second) == list(range(50))
    assert first != second
    assert first != np.random.default_rng(0).permutation(50).tolist()
