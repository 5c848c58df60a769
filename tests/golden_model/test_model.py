"""The golden model against exact fractions, and against scikit-learn."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.preprocessing import PolynomialFeatures

from tests.emitted import slow_after
from tests.oracle import Oracle
from tests.strategies import cores, stimulus
from tlu.golden_model import GoldenModel, stages
from tlu.golden_model.classes import rejection
from tlu.machine import Rows, in_order
from tlu.settings import CoreSettings
from tlu.spec.formats import Format


@pytest.mark.parametrize("compiled", slow_after(1, [False, True]))
@settings(max_examples=200)
@given(core=cores(), seed=st.integers(0, 999))
def test_every_core_equals_exact_fractions(compiled, core, seed):
    rows, schedule = stimulus(core, 30, seed)
    model, oracle = GoldenModel(core, compiled=compiled), Oracle(core)
    results = model.run(rows, schedule)
    added = rejection(core, results.nets)
    answers = [
        oracle.present(rows.x[row].tolist(), rows.target[row].tolist(), *controls)
        for row, *controls in schedule.tolist()
    ]
    assert len(results.nets) == 30 // core.spec.rows_per_result
    for k, (nets, classes) in enumerate(filter(None, answers)):
        assert [Fraction(net, core.spec.net_one) for net in results.nets[k].tolist()] == nets
        assert results.classes[k].tolist() == classes
        if core.floor is not None:
            score, unknown = (int(column[k, 0]) for column in added.values())
            assert Fraction(score, core.spec.net_one) == oracle.score(nets, classes)
            assert unknown == (oracle.score(nets, classes) < core.floor)
    assert (
        model.read_weights().astype(object) * core.weight_format.step
    ).tolist() == oracle.weights
    counts = oracle.updates, oracle.saturations, oracle.clipped
    assert model.take_counters() == tuple(min(n, 2**core.counter_width - 1) for n in counts)


@pytest.mark.parametrize("width", [8, 16, 29, 30, 31, 32, 33, 62, 63, 64, 65, 200])
def test_the_largest_net_is_right_on_both_sides_of_64_bits(width):
    held = Format(width, 0)
    start = ((held.lowest,) * 3 + (0,),)
    core = CoreSettings(inputs=3, input_format=held, weight_format=held, init=start)
    rows = Rows(np.full((1, 3), held.lowest, object), np.zeros((1, 1), int))
    results = GoldenModel(core).run(rows, in_order(1, learn=True))
    assert results.nets.tolist() == [[3 * 4 ** (width - 1)]]


def test_products_are_in_scikit_learns_order():
    x = np.array([[2, 3, 5], [-7, 11, 13]])
    core = CoreSettings(inputs=3, degree=3, input_format=Format(8, 0))
    expected = PolynomialFeatures(3, include_bias=False).fit_transform(x)
    assert stages.Stages(core.spec).apply(x)[0].tolist() == expected.tolist()


def test_a_row_that_does_not_exist_is_refused():
    rows = Rows(np.zeros((2, 1), int), np.zeros((2, 1), int))
    with pytest.raises(IndexError, match="past the 2"):
        GoldenModel(CoreSettings(inputs=1)).run(rows, in_order(3, learn=True))


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize(("rate", "step"), [(Fraction(1), 8), (Fraction(7, 32), 2)])
def test_a_weight_that_creeps_to_its_end_saturates_on_time(rate, step, compiled):
    """Each step is the longest there can be, and the second is rounded up from 1.75."""
    formats = {"input_format": Format(4, 0), "weight_format": Format(8, 0)}
    core = CoreSettings(inputs=1, rate=rate, margin=Fraction(9999), fixed_bias=True, **formats)
    model, row = GoldenModel(core, compiled=compiled), Rows(np.array([[-8]]), np.array([[0]]))
    nets = model.run(row, in_order(1, learn=True).repeat(80)).nets[:, 0]
    assert nets.tolist() == [-8 * min(k * step, 127) for k in range(80)]
    assert model.take_counters().saturations == 80 - 127 // step
