"""Whole training runs against exact fractions and scikit-learn."""

import itertools
import random
from fractions import Fraction

import numpy as np
import pytest
from sklearn.datasets import load_diabetes, load_digits
from sklearn.linear_model import LinearRegression, Perceptron, SGDRegressor

from tests.oracle import on_paper


def with_bias(model):
    return np.column_stack([np.atleast_2d(model.coef_), model.intercept_]).tolist()


def assert_as_on_paper(cli, lines, *, rate, tie, epochs, simulator):
    run = cli.json(
        f"train --textbook --rate {rate} --tie {tie} --epochs {epochs} --simulator {simulator}",
        cli.csv(lines),
    )
    rows = [list(map(Fraction, line)) for line in lines]
    weights, mistakes = on_paper(rows, rate=Fraction(rate), tie=tie, epochs=epochs)
    assert (run["weights"], run["mistakes"]) == ([list(map(float, weights))], mistakes)


@pytest.mark.parametrize("tie", [0, 1])
@pytest.mark.slow
def test_banknotes_equal_exact_fractions(cli, shared_data, tie):
    text = (shared_data / "data_banknote_authentication.arff").read_text()
    lines = [line.split(",") for line in text.splitlines() if line.count(",") == 4]
    assert len(lines) == 1372
    assert_as_on_paper(cli, lines, rate="0.1", tie=tie, epochs=10, simulator="cxxrtl")


def test_ten_decimals_equal_exact_fractions(cli):
    rng = random.Random(1)
    lines = [
        [f"{rng.randint(-(10**7), 10**7)}.{rng.randrange(10**10):010}" for _ in range(2)] + [k % 2]
        for k in range(20)
    ]
    assert_as_on_paper(cli, lines, rate="0.001", tie=0, epochs=3, simulator="pysim")


@pytest.mark.slow
def test_a_textbook_run_with_decay_is_exact_too(cli):
    data = cli.csv([(0.3, 1), (0.3, 0)])
    run = cli.json(
        f"train {data} --textbook --rate 0.1 --decay 1 --epochs 3 --trace --simulator pysim"
    )
    assert [step["change"][0] for step in run["trace"][::2]] == [
        [0.03, 0.1],
        [0.015, 0.05],
        [0.0075, 0.025],
    ]


@pytest.mark.parametrize("machine", ["--simulator golden", "--simulator cxxrtl --lanes 13"])
@pytest.mark.parametrize("multiclass", ["ovr", "ovo"])
@pytest.mark.slow
def test_digits_equal_scikit_learn(cli, machine, multiclass):
    x, y = load_digits(return_X_y=True)
    peer = Perceptron(shuffle=False, tol=None, max_iter=2)
    if multiclass == "ovr":
        expected = with_bias(peer.fit(x, y))
    else:
        pairs = [np.isin(y, pair) for pair in itertools.combinations(range(10), 2)]
        expected = [with_bias(peer.fit(x[own], y[own]))[0] for own in pairs]
    run = cli.json(
        f"train digits --textbook --margin 0 --epochs 2 --multiclass {multiclass} {machine}"
    )
    assert run["weights"] == expected


@pytest.mark.slow
def test_the_delta_rule_agrees_with_sgd_regressor(cli):
    peer = SGDRegressor(
        penalty=None, learning_rate="constant", eta0=0.01, shuffle=False, tol=None, max_iter=20
    )
    run = cli.json(
        "train diabetes --regress --textbook --rate 0.01 --epochs 20 --simulator cxxrtl --lanes 2"
    )
    assert np.array(run["weights"]) == pytest.approx(
        np.array(with_bias(peer.fit(*load_diabetes(return_X_y=True)))), abs=1e-6
    )


@pytest.mark.slow
def test_a_decaying_rate_approaches_least_squares(cli):
    x, y = load_diabetes(return_X_y=True)
    least = np.mean((LinearRegression().fit(x, y).predict(x) - y) ** 2)
    command = "train diabetes --simulator golden --input-format Q4.12 --keep last"
    command += " --rate 0.03 --epochs 300"
    assert cli.json(f"{command} --decay 30")["mse"] == pytest.approx(least, rel=1e-3)
    assert cli.json(command)["mse"] > 1.02 * least
    assert cli.json("train diabetes --simulator golden")["mse"] == pytest.approx(least, rel=0.01)
