"""The way to ask for a core: one flat list of settings, which give its spec and its build."""

import copy
import math
import operator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Self

from tlu import limits
from tlu.build import Build
from tlu.build.choice import Goal, Wishes, choose_build
from tlu.build.parts import DEFAULT_PART, PARTS
from tlu.errors import OptionError, spelled
from tlu.options import parsing
from tlu.spec import Outputs, Rule, Shape, Spec
from tlu.spec.formats import Code, Format
from tlu.spec.outputs import Multiclass
from tlu.spec.rule import LEVELS, RuleName
from tlu.spec.stages import Frame, Products, RawScaling, Stage, Tables, Vector, Window

RawWeights = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class RawInput:
    """Scaling on chip: input `k` is `(code - offsets[k]) * gains[k]`, as a real value."""

    code: Code
    offsets: tuple[int, ...]
    gains: tuple[Fraction, ...]


@dataclass(frozen=True, kw_only=True)
class CoreSettings:
    """One core, validated: what it computes (`spec`), how (`build`), and from which weights.

    Formats may be given as text, such as `"Q4.4"`. The rate, margin and threshold are real values.
    `tlu.spec` explains the fields that go into the spec, and `tlu.build.choice` the others.
    """

    # The inputs, and the stages that they go through.
    inputs: int
    input_format: Format = Format(8, 4)
    raw_input: RawInput | None = None
    window: int = 1
    frame: Frame | None = None
    degree: int = 1
    tables: Tables | None = None

    # The outputs.
    classes: int = 2
    nodes: int = 1
    multiclass: Multiclass = "ovr"
    target_format: Format | None = None
    threshold: Fraction = Fraction(0)
    tie: int = 0
    floor: Fraction | None = None
    """A result with a lower score is unknown. A core with one class always has a floor."""

    # The rule.
    rule: RuleName = "perceptron"
    rate: Fraction = Fraction(1)
    margin: Fraction | None = None
    fixed_bias: bool = False
    levels: tuple[Fraction, Fraction] = LEVELS
    batch: int = 1
    decay: int | None = None
    max_shift: int = 0
    reversible: bool = False

    # The weights.
    weight_format: Format = Format(16, 8)
    init: RawWeights | None = None
    """The weights to start from, in steps of their format: a tuple per unit, the bias last."""

    # A core that only classifies, with `init` as constants. It gives nets only on request.
    frozen: bool = False
    show_nets: bool = False

    # How to build it. `None` leaves the choice open.
    part: str = DEFAULT_PART
    optimize: Goal | None = None
    lanes: int | None = None
    pipeline: int | None = None
    lookahead: bool | None = None
    logic_multipliers: bool | None = None
    counter_width: int = 32

    def __post_init__(self) -> None:
        self._read_plain_values()
        if self.rule == "hebb":
            object.__setattr__(self, "multiclass", "hebb")
        if self.classes == 1 and self.floor is None:
            object.__setattr__(self, "floor", Fraction(0))
        self.shape  # noqa: B018  (which refuses an impossible size before a stage is made)
        object.__setattr__(self, "rate", self.spec.rule.rate)
        if self.part not in PARTS:
            raise OptionError("part", f"is one of {', '.join(PARTS)}, not {self.part!r}")
        limits.require_option("counter_width", self.counter_width, 1, 63)
        self.wishes.check(self.spec)
        self._check_init()
        if self.floor and (self.floor < 0 or self.start_floor >> limits.FLOOR_BITS):
            most = f"{2**limits.FLOOR_BITS / self.spec.net_one:g}"
            raise OptionError("floor", f"must be from 0 to below {most} with these formats")
        if self.frozen and self.init is None:
            raise OptionError(
                "frozen", f"needs weights to freeze: give {spelled('model')} or {spelled('init')}"
            )
        if self.show_nets and not self.frozen:
            raise OptionError(
                "nets", f"goes with {spelled('frozen')}: a core that learns always has o_net"
            )

    @cached_property
    def shape(self) -> Shape:
        return Shape(
            inputs=self.inputs,
            classes=self.classes,
            nodes=self.nodes,
            regress=self.target_format is not None,
            multiclass=self.multiclass,
            raw_input=self.raw_input.code if self.raw_input else None,
            window=self.window,
            frame=self.frame.length if self.frame else None,
            kernels=len(self.frame.kernels) if self.frame else None,
            degree=self.degree,
            tables=self.tables.count if self.tables else None,
            table_bits=self.tables.bits if self.tables else None,
        )

    @cached_property
    def spec(self) -> Spec:
        return Spec(
            inputs=Vector(
                self.inputs, self.raw_input.code if self.raw_input else self.input_format
            ),
            stages=self._stages(),
            weight_format=self.weight_format,
            outputs=Outputs(
                classes=self.classes,
                nodes=self.nodes,
                multiclass=self.multiclass,
                target_format=self.target_format,
                threshold=self.threshold,
                tie=self.tie,
                rejects=self.floor is not None,
            ),
            rule=Rule(
                name=self.rule,
                rate=self.rate,
                margin=self.margin,
                fixed_bias=self.fixed_bias,
                levels=self.levels,
                batch=self.batch,
                decay=self.decay,
                max_shift=self.max_shift,
                reversible=self.reversible,
            ),
        )

    @property
    def wishes(self) -> Wishes:
        return Wishes(
            frozen=self.frozen,
            optimize=self.optimize,
            lanes=self.lanes,
            pipeline=self.pipeline,
            lookahead=self.lookahead,
            logic_multipliers=self.logic_multipliers,
        )

    @cached_property
    def build(self) -> Build:
        return choose_build(self.spec, self.wishes, PARTS[self.part])

    @property
    def start_weights(self) -> RawWeights:
        return self.init or ((0,) * self.spec.weights_per_unit,) * self.spec.units

    @property
    def start_floor(self) -> int:
        """The least score that is not unknown, in steps of a net."""
        return math.ceil((self.floor or 0) * self.spec.net_one)

    def starting_from(self, weights: RawWeights | None) -> Self:
        """The same core with other start weights, which are all that needs checking again."""
        changed = copy.copy(self)
        object.__setattr__(changed, "init", weights)
        changed._check_init()
        return changed

    def require_separate_rows(self, other: str) -> None:
        if self.frame or self.window > 1:
            raise OptionError("frame" if self.frame else "window", f"cannot go with {other}")

    def without_delay_line(self) -> Self:
        """The core with the same weights that takes windows, or frames' counts, in any order."""
        if self.frame:
            kernels, counts = len(self.frame.kernels), self.frame.format
            return replace(self, inputs=kernels, input_format=counts, raw_input=None, frame=None)
        raw, times = self.raw_input, self.window
        repeated = raw and RawInput(raw.code, raw.offsets * times, raw.gains * times)
        return replace(self, inputs=self.inputs * times, raw_input=repeated, window=1)

    def _stages(self) -> tuple[Stage, ...]:
        stages: list[Stage] = []
        if raw := self.raw_input:
            stages.append(RawScaling(raw.offsets, raw.gains, self.input_format))
        if self.window != 1:
            stages.append(Window(self.window))
        if self.frame:
            stages.append(self.frame)
        if self.degree != 1:
            stages.append(Products(self.degree))
        if self.tables:
            stages.append(self.tables)
        return tuple(stages)

    def _read_plain_values(self) -> None:
        """Text becomes a format, and a number the fraction that it is written as."""
        for name in ("input_format", "weight_format", "target_format"):
            if isinstance(text := getattr(self, name), str):
                object.__setattr__(self, name, Format.parse(text))
        for name in ("rate", "margin", "threshold", "floor"):
            if not isinstance(number := getattr(self, name), Fraction | None):
                object.__setattr__(self, name, parsing.real(number))

    def _check_init(self) -> None:
        if self.init is None:
            return
        units, size, weights = self.spec.units, self.spec.weights_per_unit, self.weight_format
        try:
            whole = tuple(tuple(map(operator.index, unit)) for unit in self.init)
        except TypeError:
            whole = ()
        if list(map(len, whole)) != [size] * units:
            raise OptionError(
                "init",
                f"needs {units} list(s) of {size} integers, one list for each unit. They count "
                f"steps of {weights}, so a weight of 1 is {weights.one}",
            )
        if min(map(min, whole)) < weights.lowest or max(map(max, whole)) > weights.highest:
            raise OptionError(
                "init", f"has a start weight outside {weights}, which spans {weights.span}"
            )
        object.__setattr__(self, "init", whole)
