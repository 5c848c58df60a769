"""Which build a spec, a part and a goal give."""

import itertools
from dataclasses import replace
from fractions import Fraction

import pytest

from tests.strategies import tables
from tlu.build import costs
from tlu.build.parts import PARTS
from tlu.errors import InputError
from tlu.settings import CoreSettings
from tlu.spec.formats import Format

DELTA = {"rule": "delta", "rate": Fraction(1, 64)}
TINY = {"input_format": "Q2.0", "weight_format": "Q6.0"}
MNIST = {"inputs": 784, "classes": 10, "input_format": "Q4.0", "weight_format": "Q8.0"}


def blocks(settings):
    return costs.least_cells(settings.spec, settings.build, PARTS[settings.part]).multipliers


@pytest.mark.parametrize(
    ("core", "engine", "lanes", "multipliers"),
    [
        ({"inputs": 8}, "parallel", 8, 8),
        ({"inputs": 8, "optimize": "speed"}, "lookahead", 8, 24),
        ({"inputs": 8, "optimize": "speed", "lookahead": False}, "parallel", 8, 8),
        ({"inputs": 8, "optimize": "area"}, "folded", 1, 1),
        # Synthesis finds one clock smaller than a folded core up to about three weights.
        ({"inputs": 2, "input_format": "Q4.0", "optimize": "area"}, "parallel", 2, 2),
        ({"inputs": 3, "optimize": "area"}, "folded", 1, 1),
        ({"inputs": 3, "optimize": "area", "part": "up5k"}, "parallel", 3, 3),
        ({"inputs": 8, "part": "up5k"}, "parallel", 8, 8),
        ({"inputs": 7, "classes": 4}, "parallel", 28, 28),
        ({"inputs": 9, "classes": 4}, "folded", 10, 10),
        ({"inputs": 8, "classes": 4, "optimize": "speed"}, "lookahead", 32, 0),
        ({"inputs": 9, "classes": 4, "optimize": "speed"}, "parallel", 36, 0),
        ({"inputs": 4, "part": "up5k", "optimize": "speed"}, "lookahead", 4, 8),
        # With lookahead, these two would overflow the part.
        ({"inputs": 2, "classes": 4, "part": "up5k", "optimize": "speed"}, "parallel", 8, 8),
        ({"inputs": 7, "part": "up5k", "optimize": "speed"}, "parallel", 7, 7),
        ({"inputs": 8, "optimize": "area", "lookahead": True}, "lookahead", 8, 16),
        ({"inputs": 784, "classes": 10}, "folded", 28, 28),
        ({"inputs": 784, "classes": 10, "pipeline": 4}, "parallel", 7840, 7840),
        ({"inputs": 100, "part": "ecp5-85f"}, "parallel", 100, 100),
        ({"inputs": 64, "classes": 10, "part": "up5k"}, "folded", 8, 8),
        ({"inputs": 15, "part": "up5k", **DELTA}, "folded", 4, 8),
        ({"inputs": 15, "part": "up5k", "weight_format": "Q16.8"}, "folded", 4, 8),
        ({"inputs": 2, "degree": 2, "part": "up5k"}, "parallel", 5, 8),
        ({"inputs": 12, "part": "up5k", **TINY}, "parallel", 12, 0),
        ({"inputs": 40, "logic_multipliers": True, "lanes": 40}, "parallel", 40, 0),
        ({**MNIST, "tables": tables(784, Format(4, 0), 640, 4), "lanes": 10}, "tables", 10, 0),
    ],
)
def test_what_is_built(core, engine, lanes, multipliers):
    settings = CoreSettings(**core)
    assert (settings.build.engine, settings.build.lanes) == (engine, lanes)
    assert blocks(settings) == multipliers


def every_shape():
    sizes = itertools.product((1, 3, 9, 30, 64), (2, 4, 10), (1, 2), ({}, DELTA))
    for (inputs, classes, degree, rule), part in itertools.product(sizes, ("up5k", "ecp5-25f")):
        yield CoreSettings(inputs=inputs, classes=classes, degree=degree, part=part, **rule)


def test_no_default_core_has_more_multipliers_than_its_part():
    for settings in every_shape():
        assert blocks(settings) <= PARTS[settings.part].cells.multipliers, settings
        assert not settings.build.logic_multipliers


@pytest.mark.parametrize("goal", [None, "area", "speed"])
def test_naming_a_choices_own_value_changes_nothing(goal):
    for shape in itertools.islice(every_shape(), 0, None, 3):
        settings = replace(shape, optimize=goal)
        build = settings.build
        own = {
            "lanes": build.lanes,
            "pipeline": build.depth,
            "lookahead": build.engine == "lookahead",
            "logic_multipliers": build.logic_multipliers,
        }
        for name, value in own.items():
            assert replace(settings, **{name: value}).build == build, (name, settings)


@pytest.mark.parametrize("degree", [2, 3])
def test_lanes_bound_the_products_multipliers_too(degree):
    settings = CoreSettings(inputs=20, classes=10, degree=degree, lanes=60)
    nets, *products = costs.multipliers(settings.spec, settings.build)
    assert nets.count <= 60
    assert sum(each.count for each in products) <= 60


@pytest.mark.parametrize(
    ("core", "named"),
    [
        ({"classes": 3, "multiclass": "joint", "lookahead": True}, "multiclass='ovr'"),
        ({"lookahead": True, "lanes": 1}, "^lookahead.*lanes=1"),
        ({"tables": tables(2, Format(8, 4), 2, 2), "pipeline": 3}, "^pipeline"),
        ({"optimize": "power"}, "^optimize"),
        ({"part": "zynq"}, "part is one of"),
    ],
)
def test_a_wish_that_no_build_meets_is_refused_by_name(core, named):
    with pytest.raises(InputError, match=named):
        CoreSettings(inputs=2, **core)
