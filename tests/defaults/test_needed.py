"""Each automatic rule, and a real file or a reported case that goes worse without it."""

from importlib import import_module

import numpy as np
import pytest

pytestmark = pytest.mark.slow


@pytest.fixture
def files(shared_data, cli):
    """The public files and reported cases by name, and the close gauges brought closer still."""
    folders = (
        shared_data / "larger",
        shared_data.parent / "cases",
        shared_data.parent / "cases/open",
    )
    found = {path.name.split(".")[0]: path for folder in folders for path in folder.glob("*.csv*")}
    a, b, _ = np.loadtxt(found["close_readings"], delimiter=",", skiprows=1).T
    closer = np.c_[a, a + (b - a) / 4]
    found["closer_gauges"] = cli.csv(np.c_[closer, a > b], "which.csv")
    found["their_difference"] = cli.csv(np.c_[closer, b - a], "difference.csv")
    return found


def wrong(run):
    return 1 - run["test_accuracy"]


def rmse(run):
    return run["test_rmse"]


def bits_of(which):
    return lambda run: sum(map(int, run[which][1:].split(".")))


@pytest.mark.parametrize(
    ("rule", "switched_off", "job", "cost"),
    [
        ("gaps._far_nines", lambda *_: None, "minus_999", wrong),
        ("columns._outliers", lambda *_: np.False_, "sentinel --missing NA", wrong),
        ("columns.SPARSE_SHARE", 2, "digits", bits_of("input_format")),
        ("inputs.TOO_FEW_LEVELS", 1e-9, "segment", wrong),
        ("least_squares.places_for_classes", lambda *_: 4, "close_readings", wrong),
        ("least_squares.places_for_values", lambda *_: 4, "heavy_tail --regress", rmse),
        (
            "magnitudes._with_best_fit",
            lambda bounds, *_: bounds,
            "diabetes",
            bits_of("weight_format"),
        ),
        ("inputs.REACH_UNDER_PRODUCTS", None, "heavy_tail --regress --degree 2 --epochs 5", rmse),
        ("plan.DELTA_MOST_ROWS", 0, "their_difference --regress", rmse),
        ("rule.finer_margin", lambda *_: None, "closer_gauges", wrong),
    ],
)
def test_a_case_needs_the_rule(cli, files, monkeypatch, rule, switched_off, job, cost):
    name, *options = job.split()
    command = "train --holdout 0.3 --simulator golden", files.get(name, name), *options
    with_the_rule = cost(cli.json(*command))
    module, _, attribute = rule.partition(".")
    monkeypatch.setattr(import_module(f"tlu.defaults.{module}"), attribute, switched_off)
    assert with_the_rule < cost(cli.json(*command))
