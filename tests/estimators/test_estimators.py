"""`TLUClassifier` and `TLURegressor`."""

import pickle
from dataclasses import fields

import numpy as np
import pytest
from sklearn.datasets import load_diabetes, load_iris, load_wine
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures
from sklearn.utils.estimator_checks import parametrize_with_checks

import tlu
from tlu import TLUClassifier, TLURegressor
from tlu.estimators import ClippingWarning
from tlu.options import TrainingOptions

IRIS = load_iris(return_X_y=True)


@parametrize_with_checks([TLUClassifier(simulator="golden"), TLURegressor(simulator="golden")])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_parameters_are_the_commands_options():
    options = {field.name for field in fields(TrainingOptions)}
    assert set(TLUClassifier().get_params()) == options | {
        "trace",
        "missing",
        "features",
        "class_weight",
    }
    assert not hasattr(tlu, "TLUClusterer")


def test_the_weights_are_the_commands(cli):
    fitted = TLUClassifier(simulator="golden", multiclass="ovo", rate=0.1, margin=None, seed=3).fit(
        *IRIS
    )
    run = cli.json(
        "train iris --simulator golden --multiclass ovo --rate 0.1 --margin none --seed 3"
    )
    assert (fitted.model_.weights.tolist(), fitted.mistakes_) == (run["weights"], run["mistakes"])


def test_by_default_it_learns_in_hardware_and_exactly_in_decimal():
    x, y = [[0.8, 0.3], [0.4, 0.1]], [1, 0]
    fitted = TLUClassifier(textbook=True, init=[0.4, -0.2, -0.1], tie=1, epochs=1).fit(x, y)
    assert (fitted.coef_.tolist(), fitted.intercept_.tolist()) == ([[0, -0.3]], [-1.1])
    assert fitted.decision_function([[0.1, -1.5]]).tolist() == [-0.65]


@pytest.mark.parametrize("degree", [1, 2, 3])
def test_coefficients_are_in_the_users_units(degree):
    x, y = IRIS
    fitted = TLUClassifier(
        simulator="golden", degree=degree, input_format="Q4.30", threshold=2, epochs=2
    ).fit(x, y)
    products = PolynomialFeatures(degree, include_bias=False).fit_transform(x)
    assert products @ fitted.coef_.T + fitted.intercept_ == pytest.approx(
        fitted.decision_function(x), abs=1e-4
    )


@pytest.mark.filterwarnings("ignore:.*values clipped")  # some rows lie far from the data
def test_one_vs_one_scores_pick_the_predicted_class():
    fitted = TLUClassifier(simulator="golden", multiclass="ovo", epochs=1).fit(*IRIS)
    x = np.random.default_rng(0).uniform(0, 8, (500, 4))
    assert fitted.decision_function(x).argmax(axis=1).tolist() == fitted.predict(x).tolist()


def test_clipping_at_prediction_is_reported():
    fitted = TLURegressor(simulator="golden").fit([[0], [1], [2]], [0, 2, 4])
    with pytest.warns(ClippingWarning, match="1 value clipped; inputs span -32 to"):
        fitted.predict([[1000]])


def test_pipelines_and_searches():
    pipeline = make_pipeline(MinMaxScaler(), TLUClassifier(simulator="golden"))
    search = GridSearchCV(pipeline, {"tluclassifier__margin": [None, "auto", 5]}).fit(
        *load_wine(return_X_y=True)
    )
    assert search.best_score_ > 0.95
    search = GridSearchCV(TLURegressor(simulator="golden"), {"batch": [1, "all"]})
    assert search.fit(*load_diabetes(return_X_y=True)).best_score_ > 0.45


def test_a_data_frame_reaches_the_model_file_and_back(cli):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"mass": [3, 4, 30, 25], "age": [2, 9, 3, 8]})
    pets = ["cat", "cat", "dog", "dog"]
    pickle.loads(pickle.dumps(TLUClassifier(simulator="golden").fit(frame, pets))).save(
        "model.json"
    )
    assert cli("predict model.json", cli.csv([("age", "mass"), (4, 28)])).stdout == "dog\n"
    assert TLUClassifier(simulator="golden", model="model.json").fit(frame, pets).mistakes_ == [0]
    with pytest.raises(ValueError, match="saved model"):
        TLUClassifier(model="model.json").fit(*IRIS)


@pytest.mark.parametrize("options", [{}, {"decay": 2}, {"textbook": True}])
def test_partial_fit_is_an_epoch(options):
    options |= {"simulator": "golden", "shuffle": False, "keep": "last"}
    stepped = TLUClassifier(**options)
    for _ in range(5):
        stepped.partial_fit(*IRIS)
    assert stepped.coef_.tolist() == TLUClassifier(epochs=5, **options).fit(*IRIS).coef_.tolist()


def test_partial_fit_learns_from_one_row_at_a_time():
    random = np.random.default_rng(0)
    x = random.normal([5000, 0], [900, 0.01], (300, 2))
    value = x @ [1 / 900, 100]
    classifier, regressor = TLUClassifier(simulator="golden"), TLURegressor(simulator="golden")
    for row, target in zip(x, value, strict=True):
        classifier.partial_fit([row], [target > 5.5], classes=[False, True])
        regressor.partial_fit([row], [target])
    assert classifier.score(x, value > 5.5) > 0.95
    assert regressor.score(x, value) > 0.95
    assert regressor.coef_ == pytest.approx([1 / 900, 100], rel=0.1)
    assert regressor.intercept_ == pytest.approx([0], abs=0.5)


def test_partial_fit_refuses_what_it_was_not_told_of():
    fitted = TLUClassifier(simulator="golden").partial_fit([[0], [1]], ["a", "b"])
    with pytest.raises(ValueError, match="label c"):
        fitted.partial_fit([[2]], ["c"])
    with pytest.raises(ValueError, match="classes must stay"):
        fitted.partial_fit([[2]], ["a"], classes=["a", "c"])
    with pytest.raises(ValueError, match="1 column"):
        TLURegressor(simulator="golden").partial_fit([[0]], [1]).partial_fit([[0]], [[1, 2]])


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"shuffle": "no"}, "^shuffle: 'no'"),
        ({"rate": 10}, "diverged.* Try rate=0.0"),
        ({"margin": 1}, "^margin belongs .* not to rule='delta'"),
        ({"input_format": "--rate"}, "^input_format: '--rate' is not"),
    ],
)
def test_bad_parameters_are_named(options, named):
    with pytest.raises(ValueError, match=named):
        TLURegressor(simulator="golden", **options).fit(*IRIS)


def test_fitting_arrays_forgets_the_column_names_of_an_earlier_fit():
    named = load_iris(as_frame=True)
    fitted = TLUClassifier(simulator="golden").fit(named.data, named.target).fit(*IRIS)
    assert not hasattr(fitted, "feature_names_in_")


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_features_that_floats_cannot_scale_are_refused(scale):
    with pytest.raises(ValueError, match="too huge or too tiny"):
        TLUClassifier(simulator="golden").fit(IRIS[0] * scale, IRIS[1])
