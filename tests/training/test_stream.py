"""`partial_fit` on streams that change, and on ones that do not."""

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.linear_model import SGDRegressor

import tlu
from tlu import TLUClassifier, TLURegressor
from tlu.data import Dataset

pytestmark = pytest.mark.filterwarnings("ignore::tlu.estimators.ClippingWarning")


@pytest.fixture(params=range(3))
def random(request):
    return np.random.default_rng(request.param)


def streamed(estimator, x, y, size=50, **arguments):
    for first in range(0, len(x), size):
        estimator.partial_fit(x[first : first + size], y[first : first + size], **arguments)
    return estimator


def classifier(x, y, **options):
    return streamed(TLUClassifier(simulator="golden", **options), x, y, classes=[False, True])


@pytest.mark.parametrize("options", [{}, {"tables": 16}])
def test_a_sensor_that_idles_at_first(random, options):
    x = np.append(random.normal(size=150), random.uniform(0, 1000, 1850))[:, None]
    y = x[:, 0] > 500
    assert classifier(x, y, **options).score(x, y) > 0.95


def test_a_boundary_in_the_old_range_is_kept(random):
    x = np.append(random.uniform(0, 1, 1000), random.uniform(0, 100, 200))[:, None]
    y = x[:, 0] > 0.5
    assert classifier(x, y).score(x[:1000], y[:1000]) > 0.95


def test_a_column_of_noise_that_grows_does_not_drown_the_others(random):
    x = random.normal(size=(1200, 2))
    x[1000:, 1] *= 300
    y = x[:, 0] > 0
    assert classifier(x, y).score(x[1000:], y[1000:]) > 0.9


@pytest.mark.parametrize("degree", [1, 2])
def test_a_fitted_line_goes_on_into_a_new_range(random, degree):
    x = np.append(random.normal(size=500), random.uniform(0, 1000, 1500))[:, None]
    y = 3 * x[:, 0] + random.normal(0, 0.1, 2000)
    assert streamed(TLURegressor(simulator="golden", degree=degree), x, y).score(x, y) > 0.95


def test_a_placeholder_in_a_stream_changes_no_scale(random):
    x = random.normal(40, 10, (1000, 1))
    y = 2 * x[:, 0]
    before = streamed(TLURegressor(simulator="golden"), x[:900], y[:900])
    deviations = before.model_.scaling.deviations
    x[920] = 999_999
    after = streamed(before, x[900:], y[900:])
    assert after.model_.scaling.deviations == deviations
    assert after.coef_ == pytest.approx([2], rel=0.02)


def test_the_regressor_settles_as_scikit_learns_does(random):
    x = random.normal(size=(6000, 5))
    y = x @ random.normal(size=5) + random.normal(0, 2, 6000)
    ours, peer = (
        streamed(model, x[:5000], y[:5000], 100).score(x[5000:], y[5000:])
        for model in (TLURegressor(simulator="golden"), SGDRegressor(random_state=0))
    )
    assert ours > peer - 0.01


@pytest.mark.slow
def test_a_window_reaches_back_into_the_last_call(random):
    x = random.normal(size=(1500, 1))
    y = np.convolve(x[:, 0], [1, 0, -2])[:1500]
    fitted = streamed(TLURegressor(simulator="golden", window=3), x, y, size=5)
    assert fitted.coef_ == pytest.approx([1, 0, -2], abs=0.05)


@pytest.mark.parametrize("loaded", [False, True])
def test_an_odd_row_leaves_a_fitted_models_scaling_alone(tmp_path, loaded):
    x, y = load_iris(return_X_y=True)
    fitted = TLUClassifier(simulator="golden").fit(x, y)
    if loaded:
        fitted.save(tmp_path / "iris.json")
        fitted = tlu.load(tmp_path / "iris.json", simulator="golden")
    scaling = fitted.model_.scaling
    fitted.partial_fit([[5.1, 3.5, 140, 0.2]], [2])
    assert fitted.model_.scaling == scaling
    assert fitted.score(x, y) > 0.95


@pytest.mark.parametrize("options", [{}, {"tables": 8}, {"rule": "delta"}, {"raw_input": "s12"}])
def test_a_loaded_model_goes_on_as_its_chip_does(tmp_path, random, options):
    x = random.normal(0, 100, (400, 3)).round()
    x[300:, 0] += 200
    y = (x[:, 0] + x[:, 1] > 0).astype(int)
    TLUClassifier(simulator="golden", **options).fit(x[:200], y[:200]).save(tmp_path / "m.json")
    loaded = tlu.load(tmp_path / "m.json", simulator="golden")
    chip = tlu.GoldenModel(loaded.model_.settings)
    for row, target in zip(loaded.model_.rows(Dataset(x[200:], None))[0].x, y[200:], strict=True):
        chip.step(row, target)
    loaded.partial_fit(x[200:], y[200:])
    assert np.array_equal(loaded.model_.settings.init, chip.read_weights())


def test_rows_are_shuffled_only_on_request():
    x, y = load_iris(return_X_y=True)

    def order(**options):
        fitted = TLUClassifier(simulator="golden", trace=True, **options).partial_fit(x, y)
        return [int(step["target"][0]) for step in fitted.trace_]

    assert order() == y.tolist() != order(shuffle=True)
