"""What a spec derives, and what it refuses."""

from fractions import Fraction

import pytest

from tlu.errors import InputError
from tlu.settings import CoreSettings
from tlu.spec.formats import Format
from tlu.spec.stages import Comparison, Tables


def test_each_stage_gives_the_next_its_size_and_format():
    spec = CoreSettings(inputs=3, window=2, degree=2).spec
    assert [(size, str(held)) for size, held in spec.vectors] == [
        (3, "Q4.4"),
        (6, "Q4.4"),
        (6 + 21, "Q8.8"),
    ]
    assert (spec.weights_per_unit, spec.net_one) == (28, 256 * 256)


def test_settings_take_plain_values():
    typed = CoreSettings(inputs=1, input_format="Q2.6", rate=0.25, margin=3)
    exact = {"input_format": Format(8, 6), "rate": Fraction(1, 4), "margin": Fraction(3)}
    assert typed == CoreSettings(inputs=1, **exact)


def test_two_classes_have_one_spec_whatever_more_would_do():
    specs = {CoreSettings(inputs=2, multiclass=way).spec for way in ("ovr", "ovo", "joint")}
    assert len(specs) == 1


ONE_TABLE = Tables(1, (Comparison(0, 0, 0, 0),))


@pytest.mark.parametrize(
    ("core", "message"),
    [
        ({"tables": Tables(1, (Comparison(2, 0, 0, 0),))}, "names input 2"),
        ({"tables": Tables(1, (Comparison(0, 1, -1, 0),))}, "names input -1"),
        ({"tables": Tables(1, (Comparison(0, 0, 0, 10**9),))}, "threshold within"),
        ({"tables": Tables(2, ONE_TABLE.wiring * 3)}, "2 threshold units for each"),
        ({"tables": Tables(13, ONE_TABLE.wiring * 13)}, "table_bits"),
        ({"tables": Tables(12, ONE_TABLE.wiring * 12 * 4097)}, "16,777,216"),
        ({"tables": ONE_TABLE, "degree": 2}, "degree cannot"),
        ({"tables": ONE_TABLE, "fixed_bias": True}, "fixed_bias cannot"),
        ({"tables": ONE_TABLE, "batch": 2}, "batch cannot"),
        ({"window": 3000}, "6,000 inputs"),
        ({"classes": 3, "multiclass": "joint", "rule": "delta"}, "rule='delta'"),
        ({"classes": 3, "multiclass": "joint", "tie": 1}, "tie cannot"),
        ({"init": [[1, 1, -1.5]]}, "3 integers.* steps of Q8.8, so a weight of 1 is 256"),
        ({"init": [1, 1, -2]}, "one list for each unit"),
    ],
)
def test_what_is_refused(core, message):
    with pytest.raises(InputError, match=message):
        CoreSettings(inputs=2, **core)
