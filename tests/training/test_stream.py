"""`partial_fit` on streams that change, and on ones that do not."""

import numpy as np
import pytest
from sklearn.linear_model import SGDRegressor

from tlu import TLUClassifier, TLURegressor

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


def test_a_window_reaches_back_into_the_last_call(random):
    x = random.normal(size=(1500, 1))
    y = np.convolve(x[:, 0], [1, 0, -2])[:1500]
    fitted = streamed(TLURegressor(simulator="golden", window=3), x, y, size=5)
    assert fitted.coef_ == pytest.approx([1, 0, -2], abs=0.05)
