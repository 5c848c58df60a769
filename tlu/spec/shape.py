"""A core's shape: what each of its weights stands for, before any number is chosen."""

import math
from dataclasses import dataclass, fields
from functools import cached_property

from tlu import limits
from tlu.errors import InputError, OptionError, spelled
from tlu.spec.formats import Code
from tlu.spec.outputs import Multiclass, Outputs


@dataclass(frozen=True, kw_only=True)
class Shape:
    """The fields are named after the options. Weights can move between cores of one shape."""

    inputs: int
    classes: int = 2
    nodes: int = 1
    regress: bool = False
    multiclass: Multiclass = "ovr"
    raw_input: Code | None = None
    window: int = 1
    frame: int | None = None
    kernels: int | None = None
    degree: int = 1
    tables: int | None = None
    table_bits: int | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "multiclass", self.outputs.multiclass)
        limits.require_option("inputs", self.inputs, 1, limits.INPUTS)
        limits.require_option("window", self.window, 1, limits.INPUTS)
        limits.require_option("degree", self.degree, 1, limits.DEGREE)
        if self.frame is not None:
            limits.require_option("frame", self.frame, 2, limits.FRAME)
            limits.require_option("kernels", self.kernels or 0, 1, limits.INPUTS)
            if self.window > 1:
                raise OptionError("frame", f"cannot go with {spelled('window')}")
        if self.width > limits.INPUTS:
            problem = f"makes {self.width:,} inputs; the limit is {limits.INPUTS:,}"
            raise OptionError("window", problem, self.window)
        most, cure = limits.WEIGHTS, f"inputs, classes or {spelled('degree')}"
        if self.tables is not None:
            limits.require_option("tables", self.tables, 1, limits.TABLES)
            limits.require_option("table_bits", self.table_bits or 0, 1, limits.TABLE_BITS)
            if self.degree > 1:
                raise OptionError("degree", f"cannot go with {spelled('tables')}")
            most, cure = limits.TABLE_WEIGHTS, f"{spelled('tables')} or {spelled('table_bits')}"
        if (weights := self.units * self.weights_per_unit) > most:
            raise InputError(
                f"{self.units:,} units of {self.weights_per_unit:,} make {weights:,} weights; "
                f"the limit is {most:,}: use fewer {cure}"
            )

    @classmethod
    def names(cls) -> list[str]:
        return [field.name for field in fields(cls)]

    @cached_property
    def outputs(self) -> Outputs:
        return Outputs(classes=self.classes, nodes=self.nodes, multiclass=self.multiclass)

    @property
    def units(self) -> int:
        return self.outputs.units

    @property
    def width(self) -> int:
        """The values that go into the products or the threshold units."""
        return self.kernels or self.inputs * self.window

    @property
    def active_weights(self) -> int:
        """How many of a unit's weights add to one row's net: all, or one from each table."""
        return self.tables or math.comb(self.width + self.degree, self.degree)

    @property
    def weights_per_unit(self) -> int:
        return self.active_weights << (self.table_bits or 0)
