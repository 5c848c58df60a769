"""`TLUDetector`, and a classifier's `unknown`, `forget` and spare classes."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, load_wine
from sklearn.metrics import roc_auc_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import tlu
from tlu import TLUClassifier, TLUDetector

pytestmark = pytest.mark.filterwarnings("ignore::tlu.estimators.ClippingWarning")
X, Y = load_iris(return_X_y=True)


def hebb(**options):
    return TLUClassifier(rule="hebb", simulator="golden", **options)


# Two checks want a taught row to be unknown. Taught rows score higher than the new ones that set
# the floor, so at the default share that depends on the wiring's seed. At 0.05 it does not.
@parametrize_with_checks([TLUDetector(simulator="golden", reject=share) for share in (None, 0.05)])
@pytest.mark.slow
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_a_detector_tells_a_class_that_it_never_saw_and_is_the_same_when_loaded(tmp_path):
    x, y = load_wine(return_X_y=True, as_frame=True)
    detector = TLUDetector(reject=0.1, simulator="golden").fit(x[y < 2][::2])
    new = pd.concat([x[y < 2][1::2], x[y == 2]])
    assert roc_auc_score(y[new.index] < 2, detector.score_samples(new)) > 0.95
    detector.save(tmp_path / "m.json")
    loaded = tlu.load(tmp_path / "m.json", simulator="golden")
    assert (type(loaded), loaded.reject) == (TLUDetector, 0.1)
    assert (loaded.decision_function(new) == detector.decision_function(new)).all()
    assert "o_unknown" in loaded.to_verilog(frozen=True)


def test_teaching_and_forgetting_leave_a_detectors_floor():
    detector = TLUDetector(simulator="golden").fit(X[:50])
    floor = detector.offset_
    assert (detector.predict(X[100:]) == -1).all()
    assert (detector.forget().score_samples(X) == 0).all()
    for _ in range(3):
        detector.partial_fit(X[100:])
    assert (detector.predict(X[100:]) == 1).all()
    assert detector.offset_ == floor


def test_a_class_that_is_forgotten_is_unknown_until_it_is_taught_again():
    names = np.array(["x", "y", "z"])[Y]
    classifier = hebb(reject=0.05).fit(X, names)
    whole = classifier.model_
    classifier.forget("x")
    assert classifier.unknown(X)[:50].all()
    assert set(classifier.predict(X)) == {"y", "z"}
    assert classifier.partial_fit(X[:50], names[:50]).model_.settings == whole.settings
    with pytest.raises(ValueError, match="not among"):
        classifier.forget("w")


def test_a_stream_takes_new_labels_while_it_has_spare_classes(tmp_path):
    classifier = hebb(spare_classes=1).fit(X[50:], Y[50:])
    assert classifier.classes_.tolist() == [1, 2]
    assert ((classifier.decision_function(X) > 0) == (classifier.predict(X) == 2)).all()
    classifier.save(tmp_path / "m.json")
    for each in (classifier, tlu.load(tmp_path / "m.json", simulator="golden")):
        each.partial_fit(X[:50], Y[:50])
        assert (each.classes_.tolist(), each.model_.settings.classes) == ([1, 2, 0], 3)
        assert each.score(X, Y) > 0.9
        with pytest.raises(ValueError, match="not among"):
            each.partial_fit(X[:1], [7])


def test_a_stream_that_leaves_its_range_keeps_what_hebb_has_counted():
    classifier = hebb().partial_fit(X[50:], Y[50:], classes=[0, 1, 2])
    before = classifier.decision_function(X)[:, 1:]
    classifier.partial_fit(X[:50] * 100, Y[:50])
    assert (classifier.decision_function(X)[:, 1:] == before).all()


def test_each_call_names_what_it_needs():
    plain = TLUClassifier(simulator="golden").fit(X, Y)
    with pytest.raises(ValueError, match="rule='hebb'"):
        plain.forget()
    with pytest.raises(ValueError, match="reject or floor"):
        plain.unknown(X)


def test_no_input_of_thirty_can_rail_unseen():
    random = np.random.default_rng(0)
    detector = TLUDetector(simulator="golden").fit(random.normal(size=(2000, 30)))
    for railed in np.vstack([np.eye(30), -np.eye(30)]):
        rows = np.where(railed, 7.5 * railed, random.normal(size=(50, 30)))
        assert np.mean(detector.predict(rows) == -1) > 0.4
