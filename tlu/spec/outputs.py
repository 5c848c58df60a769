"""What a core's units stand for."""

import itertools
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Literal, get_args

from tlu import limits
from tlu.errors import OptionError, spelled
from tlu.spec.formats import Format

Multiclass = Literal["ovr", "ovo", "joint", "hebb"]
"""Hebb's rule brings its own: a unit for each class, even if there are two, or only one."""


@dataclass(frozen=True, kw_only=True)
class Outputs:
    """Classes, several yes-or-no nodes, or values to fit."""

    classes: int = 2
    nodes: int = 1
    """Two-class or regression outputs that learn side by side."""
    multiclass: Multiclass = "ovr"
    target_format: Format | None = None
    """Set for regression, where a target is a value instead of a class."""
    threshold: Fraction = Fraction(0)
    tie: int = 0
    """A unit's output when its net equals the threshold."""
    rejects: bool = False
    """Whether a result has a score, and is unknown if that is under a floor."""

    def __post_init__(self) -> None:
        hebb = self.multiclass == "hebb"
        limits.require_option("classes", self.classes, 1 if hebb else 2, limits.CLASSES)
        limits.require_option("nodes", self.nodes, 1, limits.CLASSES)
        limits.require_option("tie", self.tie, 0, 1)
        if self.multiclass not in get_args(Multiclass):
            raise OptionError("multiclass", f"is ovr, ovo or joint, not {self.multiclass!r}")
        if hebb and (self.nodes > 1 or self.regression):
            raise OptionError("rule", "needs the classes of one target", "hebb")
        if self.rejects and self.regression:
            raise OptionError("floor", f"and {spelled('reject')} cannot go with regression")
        if self.binary:  # two classes have one unit, however more would be handled
            object.__setattr__(self, "multiclass", "ovr")
        elif self.nodes > 1 or self.regression:
            raise OptionError("classes", f"cannot go with {spelled('nodes')} or regression")
        if self.joint and (self.threshold or self.tie):
            raise OptionError(
                "threshold" if self.threshold else "tie",
                "cannot go with the joint rule, which compares the nets with each other: "
                f"leave it out, or change the rule with {spelled('multiclass', 'ovr')}",
            )
        if self.units > limits.UNITS:
            raise OptionError(
                "multiclass",
                f"makes {self.units:,} units of {self.classes} classes; "
                f"the limit is {limits.UNITS:,}",
                value="ovo",
            )

    @property
    def regression(self) -> bool:
        return self.target_format is not None

    @property
    def binary(self) -> bool:
        """Whether each unit decides between two classes alone. Otherwise the classes compete."""
        return self.classes == 2 and self.multiclass != "hebb"

    @property
    def relative(self) -> bool:
        """Whether the nets count only beside each other, so no unit has an output of its own."""
        return self.multiclass in ("joint", "hebb")

    @property
    def class_bits(self) -> int:
        return max(1, (self.classes - 1).bit_length())

    @property
    def joint(self) -> bool:
        return self.multiclass == "joint"

    @cached_property
    def pairs(self) -> tuple[tuple[int, int], ...]:
        """One-vs-one's units, as (class of output 0, class of output 1). Empty otherwise."""
        if self.multiclass != "ovo":
            return ()
        return tuple(itertools.combinations(range(self.classes), 2))

    @property
    def units(self) -> int:
        if self.binary:
            return self.nodes
        return len(self.pairs) or self.classes
