"""Sets of option values. Each fills in only the options that the user left open."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

from tlu.options import TrainingOptions

Preset = dict[str, Any]

DEFAULT: Preset = {"scale": True, "exact": False, "shuffle": True, "keep": "best"}
"""What is still open after this is chosen from the data."""

TEXTBOOK: Preset = {
    "scale": False,
    "exact": True,
    "shuffle": False,
    "keep": "last",
    "patience": None,
    "multiclass": "ovr",
    "rate": Fraction(1),
    "margin": None,
    "decay": None,
}


def with_preset(options: TrainingOptions) -> TrainingOptions:
    preset = TEXTBOOK if options.textbook else DEFAULT
    return replace(options, **preset | options.given())
