"""Scaling and formats follow the data, so that fixed point loses no signal."""

import warnings

import numpy as np
import pytest
from sklearn.datasets import load_iris, load_wine
from sklearn.linear_model import LinearRegression

from tlu import TLUClassifier, TLURegressor, model_file
from tlu.estimators import ClippingWarning

GOLDEN = "train --simulator golden"
pytestmark = pytest.mark.filterwarnings("error::tlu.estimators.ClippingWarning")


@pytest.fixture(params=range(3))
def random(request):
    return np.random.default_rng(request.param)


def classifier(**options):
    return TLUClassifier(simulator="golden", **options)


def regressor(**options):
    return TLURegressor(simulator="golden", **options)


def rmse(model, x, y):
    return np.sqrt(np.mean((model.predict(x) - y) ** 2))


@pytest.mark.parametrize("load", [load_iris, load_wine])
def test_ordinary_data_keeps_eight_bits(load):
    assert str(classifier().fit(*load(return_X_y=True)).model_.settings.input_format) == "Q4.4"


@pytest.mark.parametrize("tail", ["lognormal", "pareto"])
def test_a_long_tail_is_fitted_as_well_as_by_least_squares(random, tail):
    income = (
        random.lognormal(10, 1.5, 2000) if tail == "lognormal" else 1e4 * random.pareto(1.2, 2000)
    )
    x = np.column_stack([income, random.normal(size=2000)])
    y = x @ [0.3, 500] + random.normal(0, 100, 2000)
    assert rmse(regressor().fit(x, y), x, y) < 1.2 * rmse(LinearRegression().fit(x, y), x, y)


def test_a_class_boundary_is_found_below_a_long_tail(random):
    x = random.lognormal(10, 2, (2000, 1))
    y = x[:, 0] > 22_000
    assert classifier().fit(x, y).score(x, y) > 0.95


def test_a_small_difference_between_two_gauges_gets_more_bits_and_a_reason(cli, random):
    a = random.normal(100, 10, 2000)
    b = a + random.normal(0, 0.3, 2000)
    data = cli.csv(np.column_stack([a, b, a > b]))
    assert cli.json(f"{GOLDEN} {data} --holdout 0.3")["test_accuracy"] > 0.95
    assert "bits, not 8, to keep small differences" in cli(GOLDEN, data).stdout


def test_codes_of_two_close_gauges_are_scaled_as_finely(cli, random):
    a = random.normal(30_000, 3000, 2000).round()
    b = a + random.normal(0, 100, 2000).round()
    data = cli.csv(np.column_stack([a, b, a > b]))
    assert cli.json(f"{GOLDEN} {data} --raw-input u16 --holdout 0.3")["test_accuracy"] > 0.95


@pytest.mark.parametrize(("glitch", "cells"), [(123_456, 3), (-800, 1), (4095, 100), (3e38, 2)])
def test_far_values_do_not_flatten_a_column_and_stay_on_their_side(random, glitch, cells):
    x = random.normal([40, 0], [12, 1], (2000, 2))
    x[:cells, 0] = glitch
    y = x[:, 0] > 40
    with pytest.warns(ClippingWarning) as caught:
        fitted = classifier().fit(x, y)
    assert f"'x1' has {cells} far value" in str(caught[0].message)
    assert (fitted.clipped_, fitted.model_.settings.input_format.width) == (cells, 8)
    with pytest.warns(ClippingWarning):
        assert fitted.score(x, y) > 0.97
    with pytest.warns(ClippingWarning):
        assert fitted.predict([[1e5, 0], [-1e5, 0]]).tolist() == [True, False]


def test_a_supply_that_is_off_is_a_reading(cli, random):
    on = random.random(1000) < 0.85
    volts, switch = on * random.normal(230, 3, 1000), random.integers(0, 2, 1000)
    classes = cli.csv(zip(volts, switch, np.where(on, "ok", "off"), strict=True))
    assert cli.json(f"{GOLDEN} {classes} --holdout 0.3")["test_accuracy"] == 1
    watts = 0.05 * volts + 3 * switch + random.normal(0, 0.1, 1000)
    values = cli.csv(zip(volts, switch, watts, strict=True))
    assert cli.json(f"{GOLDEN} {values} --regress")["rmse"] < 0.12


def test_training_sees_railed_codes_as_the_core_will(random):
    x = random.normal(400, 30, (1000, 1)).round()
    x[:50] = 9999
    y = 0.01 * x[:, 0] + random.normal(0, 0.1, 1000)
    with pytest.warns(ClippingWarning, match="follows far values"):
        fitted = regressor(raw_input="u16").fit(x, y)
    assert not fitted.model_.gaps.placeholders
    assert fitted.predict([[9999], [400]]) == pytest.approx([99.99, 4], abs=0.2)


def test_far_nines_are_missing_and_no_other_value_is(cli):
    x = np.linspace(0, 10, 201)
    data = cli.csv([("t", "y"), *zip(x, 3 * x, strict=True), (-999, 15)])
    notes = cli.json(f"{GOLDEN} {data} --regress --save m.json")["notes"]
    assert "took -999 in 't' for a missing value; with --missing NA it is a reading" in notes
    new = cli.csv([["t"], [-999], [50], [-50]], "new.csv")
    run = cli.json("predict m.json --simulator golden", new)
    assert run["predictions"] == pytest.approx([15, 150, -150], rel=0.01)
    assert cli.json("predict m.json --simulator golden --missing NA", new)["clipped"] == 1
    cli(f"{GOLDEN} {data} --regress --missing NA --save m.json")
    assert not model_file.load("m.json").gaps.placeholders


def test_nines_among_the_other_values_are_readings(random):
    x = np.append(random.uniform(0, 900, 300), 999)[:, None]
    assert not classifier().fit(x, x[:, 0] > 500).model_.gaps.placeholders


def test_spikes_that_mark_a_class_still_do(random):
    x = random.normal(size=(1000, 2))
    y = np.arange(1000) < 40
    x[y, 0] = 4095
    with pytest.warns(ClippingWarning):
        assert classifier().fit(x, y).score(x, y) == 1


def test_a_rare_flag_has_its_true_coefficient(random):
    x = np.column_stack([random.normal(size=3000), np.arange(3000) < 10])
    fitted = regressor().fit(x, x @ [1, 50] + random.normal(0, 0.1, 3000))
    assert fitted.coef_ == pytest.approx([1, 50], rel=0.01)
    assert x @ fitted.coef_ + fitted.intercept_ == pytest.approx(fitted.predict(x), abs=0.04)


def test_a_sparse_column_widens_nothing(random):
    x = random.normal(size=(5000, 3))
    x[:, 2] = 0
    x[:3, 2] = 3, 40, 255
    fitted = classifier().fit(x, x[:, 0] > 0)
    assert (str(fitted.model_.settings.input_format), fitted.clipped_) == ("Q4.4", 0)


def test_a_regression_follows_new_rows_to_ten_times_its_range(random):
    x = random.uniform(0, 10, (200, 1))
    fitted = regressor().fit(x, 3 * x[:, 0] + 1)
    assert fitted.predict([[100], [-90]]) == pytest.approx([301, -269], rel=0.01)


def test_a_given_format_that_crowds_a_column_is_noted(cli):
    x = np.random.default_rng(0).lognormal(0, 3, 500)
    data = cli.csv([("income", "y"), *zip(x, x > 1, strict=True)])
    notes = cli.json(f"{GOLDEN} {data} --input-format Q4.4")["notes"]
    assert "In Q4.4, most rows of 'income' round to about one value." in notes


def test_the_hardware_agrees_on_formats_chosen_from_the_data(cli):
    x = np.random.default_rng(0).lognormal(0, 2, 60)
    data = cli.csv([*zip(x, 3 * x, strict=True), (1e9, 2)])
    assert cli.json(f"train {data} --regress --epochs 2 --simulator pysim")["matches_golden_model"]


@pytest.mark.parametrize("share", [0.15, 0.3, 0.45])
def test_one_placeholder_in_many_cells_does_not_flatten_a_column(random, share):
    x = random.normal(20, 3, (1000, 2))
    y = x[:, 0] > 20
    gaps = np.arange(1000) < 1000 * share
    x[gaps, 0] = -999
    with pytest.warns(UserWarning, match="took -999 in 'x1' for a missing value"):
        fitted = classifier().fit(x, y)
    assert fitted.score(x[~gaps], y[~gaps]) > 0.9


@pytest.mark.parametrize("kind", ["gauges within 1%", "very long tail"])
def test_a_margin_does_not_drown_a_small_difference(random, kind):
    common, deciding = random.normal(size=(2, 2400))
    x = np.column_stack([common, common + deciding / 100])
    if kind == "very long tail":
        x = np.column_stack([common, np.exp(3 * deciding)])
    fitted = classifier().fit(x[:1400], deciding[:1400] > 0)
    with warnings.catch_warnings(action="ignore"):  # a new row may lie further out in the tail
        assert fitted.score(x[1400:], deciding[1400:] > 0) > 0.94


def test_a_fit_to_gauges_within_a_percent_arrives():
    common, deciding, noise = np.random.default_rng(0).normal(size=(3, 1400))
    x, y = np.column_stack([common, common + deciding / 100]), deciding + noise / 10
    fitted = TLURegressor(simulator="golden").fit(x, y)
    assert fitted.score(x, y) > LinearRegression().fit(x, y).score(x, y) - 0.01


@pytest.mark.parametrize("spikes", [[65_535] * 300, [3e4, 7e4, -2e4, 9e5, 5e4, -8e4, 4e4, 6e5]])
def test_a_railed_sensor_and_varied_spikes_do_not_set_the_scale(random, spikes):
    x = random.normal(20, 3, (1000, 1))
    y = x[:, 0] > 20
    clean = x.copy()
    x[: len(spikes), 0] = spikes
    with pytest.warns(ClippingWarning):
        assert classifier().fit(x, y).score(clean, y) > 0.95


def test_far_values_whose_sizes_tell_classes_apart_are_not_clipped(random):
    y = np.repeat([0, 1, 2], [940, 30, 30])
    x = (random.normal(1, 0.1, 1000) + np.array([0, 100, 400])[y])[:, None]
    assert classifier().fit(x, y).score(x, y) == 1


def test_a_regression_names_the_far_value_that_it_follows(random):
    x = np.append(random.normal(size=400), 65_535)[:, None]
    y = np.append(2 * x[:400, 0], 0)
    with pytest.warns(ClippingWarning, match="unless missing='65535' marks"):
        regressor(epochs=2).fit(x, y)
    assert regressor(missing=65_535).fit(x, y).coef_ == pytest.approx([2], rel=0.01)
