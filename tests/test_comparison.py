"""`tlu.compare`, and the golden model by hand."""

from fractions import Fraction

import numpy as np
import pytest
from amaranth import Const

import tlu
from tlu import CoreSettings, GoldenModel
from tlu.hdl import rules
from tlu.settings import RawInput
from tlu.spec.formats import Code
from tlu.spec.stages import Comparison, Tables

GATE = [[0, 0], [0, 1], [1, 0], [1, 1]]
TWO_INPUTS = CoreSettings(inputs=2, logic_multipliers=False)


def compare(settings, *data, **options):
    return tlu.compare(settings, *data, simulator="pysim", **options)


def test_the_worked_example():
    x = [[0, 0, 1], [1, 1, 1], [1, 0, 1], [0, 1, 1]]
    both = compare(CoreSettings(inputs=3, input_format="Q2.0"), x, [0, 1, 1, 0], epochs=2)
    assert both.nets[:, 0].tolist() == [0, 0, 3, 3, 0, 1, 1, 0]
    assert both.outputs.tolist() == [0, 0, 1, 1, 0, 1, 1, 0]
    assert (both.weights.tolist(), both.updates) == ([[1, 0, 0, 0]], 2)
    assert both.cycles > 8


@pytest.mark.parametrize("labels", [[0, 0, 0, 1], [-1, -1, -1, 1], ["no", "no", "no", "yes"]])
def test_labels_of_any_kind(labels):
    assert compare(TWO_INPUTS, GATE, labels, epochs=6).weights.tolist() == [[2, 1, -2]]


def test_hardware_that_never_learns_fails_at_the_first_row_that_shows_it(monkeypatch):
    monkeypatch.setattr(rules, "is_wrong", lambda task, excess: Const(0))
    with pytest.raises(AssertionError, match=r"^row 3 .* gives net 0.0 .* golden model net 1.0"):
        compare(TWO_INPUTS, GATE, [0, 1, 1, 1])
    with pytest.raises(AssertionError, match="after 4 rows, weight 0 of unit 0"):
        compare(TWO_INPUTS, GATE, [0, 0, 0, 1])


def test_regression():
    settings = CoreSettings(inputs=1, rule="delta", rate=0.5, target_format="Q4.4")
    both = compare(settings, [1, 0.5], [2, 1])
    assert (both.outputs.tolist(), both.weights.tolist()) == ([0, 1.5], [[0.875, 0.75]])


def test_raw_codes_are_scaled_on_chip_and_clipping_is_counted():
    raw = RawInput(Code.parse("u8"), (100,), (Fraction(1, 8),))
    settings = CoreSettings(inputs=1, raw_input=raw, init=((256, 0),))
    both = compare(settings, [116, 255])
    assert (both.nets[:, 0].tolist(), both.clipped, both.updates) == ([2, 7.9375], 1, 0)
    with pytest.raises(ValueError, match=r"1\.5 is not a raw_input='u8' code"):
        compare(settings, [1.5])


def test_a_sample_without_a_label_only_fills_the_window():
    both = compare(CoreSettings(inputs=1, window=2), [2, 3, 1], [None, 1, np.nan])
    assert (both.weights.tolist(), both.nets[:, 0].tolist()) == ([[3, 2, 1]], [0, 0, 10])


def test_a_table_learns_xor():
    wiring = Comparison(0, 0, 0, 8), Comparison(1, 0, 0, 8)
    settings = CoreSettings(inputs=2, tables=Tables(2, wiring), weight_format="Q8.0")
    assert compare(settings, GATE, [0, 1, 1, 0], epochs=2).outputs[4:].tolist() == [0, 1, 1, 0]


def test_several_nodes():
    targets = [[0, 0], [0, 1], [0, 1], [1, 1]]
    both = compare(CoreSettings(inputs=2, nodes=2), GATE, targets, epochs=6)
    assert both.outputs[-4:].tolist() == targets


@pytest.mark.parametrize(
    ("x", "y", "named"),
    [
        ([[1, 2, 3]], [0], "rows of 2 inputs"),
        ([[1, np.nan]], [0], "row 1 of X"),
        (GATE, [0, 1], "y needs 4 rows"),
        (GATE, [0, 1, 2, 3], "class indices from 0 to 1"),
    ],
)
def test_bad_rows_are_named(x, y, named):
    with pytest.raises(ValueError, match=named):
        compare(TWO_INPUTS, x, y)


def test_a_frozen_core_is_sent_to_verify():
    with pytest.raises(ValueError, match="tlu verify"):
        compare(CoreSettings(inputs=2, frozen=True, init=((1, 1, 1),)), GATE)


def test_the_golden_model_alone_is_no_comparison():
    with pytest.raises(ValueError, match="not 'golden'"):
        tlu.compare(TWO_INPUTS, GATE, simulator="golden")


def test_the_golden_model_steps_in_the_ports_integers():
    golden = GoldenModel(TWO_INPUTS, compiled=False)
    assert golden.step([16, 8], target=1) == ([0], [0])
    assert golden.read_weights().tolist() == [[256, 128, 256]]
    assert golden.step([16, 0]) == ([2 * 16 * 256], [1])
    for x in ([0.5, 1], [128, 0], [1]):
        with pytest.raises(ValueError, match=r"x needs 2 integer\(s\) from -128 to 127"):
            golden.step(x)
