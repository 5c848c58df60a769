"""The rates and margins that are chosen do learn."""

from types import SimpleNamespace

import numpy as np
import pytest

from tlu import GoldenModel, TLUClassifier, TLURegressor, model_file
from tlu.defaults import core_for
from tlu.machine import Rows, in_order
from tlu.model.encoding import quantize
from tlu.options import CoreOptions, ShapeOptions

GOLDEN = "train --simulator golden"


def bare_core(**given):
    typed = SimpleNamespace(**given)
    return core_for(CoreOptions.of(typed), ShapeOptions.of(typed))[0]


@pytest.mark.parametrize("degree", [2, 3, 4])
@pytest.mark.slow
def test_a_higher_degree_fits_a_parabola_as_well(degree):
    random = np.random.default_rng(degree)
    x = random.normal(size=(400, 1))
    y = 2 * x[:, 0] ** 2 - x[:, 0] + random.normal(0, 0.2, 400)
    fitted = TLURegressor(simulator="golden", degree=degree).fit(x, y)
    assert np.std(fitted.predict(x) - y) < 0.23


@pytest.mark.parametrize("inputs", [1, 2, 8, 30])
@pytest.mark.parametrize("spread", ["standardized", "filling the format"])
def test_a_regression_core_with_no_data_learns_scaled_inputs(inputs, spread):
    settings = bare_core(regress=True, inputs=inputs)
    random = np.random.default_rng(0)
    shape = 6000, inputs
    x = random.normal(size=shape) if spread == "standardized" else random.uniform(-8, 8, shape)
    true = random.uniform(-1, 1, inputs)
    rows = Rows(
        quantize(x, settings.input_format)[0],
        quantize((x @ true)[:, None], settings.target_format)[0],
    )
    core = GoldenModel(settings)
    core.run(rows, in_order(len(x), learn=True))
    assert core.read_weights()[0, :-1] / settings.weight_format.one == pytest.approx(true, abs=0.05)


@pytest.mark.parametrize("seed", range(3))
def test_the_joint_rule_finds_the_middle_bands(seed):
    x = np.random.default_rng(seed).uniform(0, 100, (1500, 1))
    y = (x[:, 0] // 20).astype(int)
    joint, ovr = (TLUClassifier(simulator="golden", multiclass=m) for m in (None, "ovr"))
    assert joint.fit(x, y).score(x, y) > 0.95 > ovr.fit(x, y).score(x, y)


@pytest.mark.parametrize(
    "options", ["--textbook --epochs 1", "--threshold 0", "--tie 1", "--rule delta"]
)
def test_options_that_need_units_of_their_own_get_one_vs_rest(cli, options):
    assert cli.json(f"{GOLDEN} iris {options}")["multiclass"] == "ovr"


def test_a_bare_core_stays_one_vs_rest():
    assert bare_core(classes=3).multiclass == "ovr"


@pytest.mark.parametrize("options", ["--rule delta", "--threshold 1", "--lookahead"])
def test_the_joint_rule_is_refused_by_name(cli, options):
    assert "joint" in cli.error(f"{GOLDEN} iris --multiclass joint {options}")


def test_a_build_never_changes_the_rule(cli):
    assert "--multiclass ovr" in cli.error(f"{GOLDEN} iris --lookahead")


def test_a_model_that_does_not_name_its_way_goes_on_as_it_was(cli):
    cli(f"{GOLDEN} iris --multiclass ovr --save m.json")
    model = model_file.load("m.json")
    del model.options["multiclass"]
    model_file.save(model, "m.json")
    assert cli.json(f"{GOLDEN} iris --model m.json")["multiclass"] == "ovr"


def test_a_joint_unit_is_judged_by_the_class_that_is_chosen(cli):
    run = cli.json(f"{GOLDEN} iris")
    confusion = np.array(run["confusion"])
    wrong = confusion.sum(axis=0) + confusion.sum(axis=1) - 2 * confusion.diagonal()
    assert [unit["l1"] for unit in run["outputs"]] == wrong.tolist()


def test_separability_is_that_of_the_rule_in_use(cli):
    bands = cli.csv([(k, "abc"[k // 4]) for k in range(12)])
    assert cli.json(f"{GOLDEN} {bands}")["accuracy"] == 1
    assert cli.json(f"{GOLDEN} {bands} --multiclass ovr")["separable"] is False
    mixed = cli.csv([(k, "abca"[k // 3]) for k in range(12)])
    assert cli.json(f"{GOLDEN} {mixed}")["separable"] is False


def test_textbook_is_only_a_set_of_options(cli):
    spelled_out = "--no-scale --exact --no-shuffle --keep last --patience none --multiclass ovr"
    spelled_out += " --rate 1 --margin none --decay none"
    assert cli.json(f"{GOLDEN} iris {spelled_out}") == cli.json(f"{GOLDEN} iris --textbook")
