"""Given only their number, tables choose the rest and learn what a line cannot."""

import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import make_friedman1, make_moons
from sklearn.linear_model import LinearRegression

from tests.defaults.test_rule import bare_core
from tlu import GoldenModel, TLUClassifier, TLURegressor, model_file
from tlu.machine import Rows, in_order
from tlu.model.encoding import quantize

GOLDEN = "train --simulator golden"
MOONS = make_moons(400, noise=0.1, random_state=0)


def classifier(**options):
    return TLUClassifier(simulator="golden", **options)


def test_spirals_are_beyond_a_line_and_the_report_says_what_to_try(cli):
    assert "--tables" in cli(f"{GOLDEN} spirals").stdout
    assert "--tables" not in cli(f"{GOLDEN} iris").stdout
    run = cli.json(f"{GOLDEN} spirals --tables 64 --holdout 0.3")
    assert run["test_accuracy"] > 0.95
    assert (run["weight_format"], run["margin"]) == ("Q8.0", 512)


@pytest.mark.parametrize("rule", ["perceptron", "delta"])
@pytest.mark.parametrize("options", [{}, {"scale": False}, {"textbook": True, "rate": "1/32"}])
def test_both_rules_learn_a_curve(rule, options):
    assert classifier(tables=32, rule=rule, epochs=9, **options).fit(*MOONS).score(*MOONS) > 0.97


@pytest.mark.parametrize("offset", [0, 10_000])
def test_a_curved_surface_is_fitted_better_than_by_a_plane(offset):
    x, y = make_friedman1(2000, 5, noise=0.5, random_state=0)
    y += offset
    tables, plane = (
        model.fit(x[:1500], y[:1500]).score(x[1500:], y[1500:])
        for model in (TLURegressor(simulator="golden", tables=64), LinearRegression())
    )
    assert tables > 0.9 > plane


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("radius", [1, 2.5])
def test_a_core_with_no_data_learns_a_ring_from_zero(seed, radius):
    settings = bare_core(tables=64, wiring_seed=seed)
    x = np.random.default_rng(seed).uniform(-1.6 * radius, 1.6 * radius, (4000, 2))
    inside = np.abs(np.hypot(*x.T) / radius - 1) < 0.3
    rows = Rows(quantize(x, settings.input_format)[0], inside[:, None].astype(np.uint8))
    results = GoldenModel(settings).run(rows, in_order(4000, learn=True))
    assert (results.classes == rows.target)[3000:].mean() > 0.9


def test_the_wiring_has_a_seed_of_its_own_and_never_sees_the_labels():
    x, y = MOONS

    def wiring(labels, **options):
        return classifier(tables=4, epochs=1, **options).fit(x, labels).model_.settings.tables

    assert wiring(y) == wiring(y, seed=5) == wiring(np.sort(y))
    assert wiring(y) != wiring(y, wiring_seed=5)


def test_many_pixels_get_four_bits_and_one_input_to_a_unit():
    pixels = np.random.default_rng(0).integers(0, 256, (200, 300))
    settings = classifier(tables=4, epochs=1).fit(pixels, pixels[:, 0] > 99).model_.settings
    assert settings.input_format.width == 4
    assert {unit.sign for unit in settings.tables.wiring} == {0}


def test_many_long_tailed_inputs_keep_their_bits():
    x = np.random.default_rng(0).lognormal(0, 1.2, (500, 300))
    fitted = classifier(tables=4, epochs=1).fit(x, x[:, 0] > 1)
    assert fitted.model_.settings.input_format.width >= 8


def test_saturating_restarts_nothing_and_needs_no_note(cli):
    run = cli.json(f"{GOLDEN} spirals --tables 4 --margin 600 --epochs 30")
    assert run["saturations"] > 0
    assert (run["weight_format"], run["notes"]) == ("Q8.0", [])


def test_there_are_no_coefficients():
    fitted = classifier(tables=4).fit(*MOONS)
    assert not hasattr(fitted, "coef_")
    assert not hasattr(fitted, "intercept_")


def test_a_plot_draws_the_nets_that_the_core_gives():
    fitted = classifier(tables=8).fit(*MOONS)
    assert (
        fitted.model_.nets(MOONS[0])[:, 0].tolist() == fitted.decision_function(MOONS[0]).tolist()
    )


def test_a_saved_model_keeps_its_wiring_through_more_training(cli):
    first = cli.json(f"{GOLDEN} iris --tables 16 --save m.json")
    assert cli.json(f"{GOLDEN} iris --model m.json --epochs 1 --save n.json")["mistakes"][0] < 5
    before, after = (model_file.load(name).settings for name in ("m.json", "n.json"))
    assert (after.tables, after.weight_format) == (before.tables, before.weight_format)
    assert Path("m.json").stat().st_size < 5 * np.size(first["weights"])
    for option in ("--tables 8", "--table-bits 3", "--wiring-seed 1", "--input-format Q4.8"):
        assert option.split()[0] in cli.error(f"{GOLDEN} iris --model m.json {option}")


def test_wiring_that_names_no_input_is_refused(cli):
    cli(f"{GOLDEN} iris --tables 2 --save m.json")
    saved = json.loads(Path("m.json").read_text())
    saved["settings"]["tables"]["wiring"][3][0] = 4
    content = {key: saved[key] for key in saved.keys() - {"format", "version", "checksum"}}
    Path("m.json").write_text(json.dumps(saved | {"checksum": model_file._checksum(content)}))
    assert "unit 3 of the wiring names input 4" in cli.error("predict m.json iris")


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("--tables 99999", "--tables"),
        ("--tables 8 --table-bits 30", "--table-bits"),
        ("--tables 8192 --table-bits 12", "--tables or --table-bits"),
        ("--table-bits 4", "goes with --tables"),
        ("--tables 8 --degree 2", "--degree"),
        ("--tables 8 --fixed-bias", "--fixed-bias"),
    ],
)
def test_what_cannot_be_built_is_refused_by_name(cli, options, named):
    assert named in cli.error(f"{GOLDEN} iris {options}")
    assert named in cli.error(f"verilog -o core.v {options}")
