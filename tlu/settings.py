"""Everything that shapes a core. The hardware and the golden model share this and nothing else."""

import copy
import itertools
import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Literal, Self

from tlu import limits
from tlu.errors import InputError
from tlu.formats import Code, Format, is_dyadic, to_significant_bits

DEEPEST_PIPELINE = {"perceptron": 6, "delta": 11}
DEEPEST_LOOKAHEAD = 4
MOST_DEFAULT_LANES = 64
MOST_DEFAULT_LOGIC_BITS = 12 * 8 * 16
"""Inputs × input bits × weight bits. Each costs about a LUT and a half."""

RawWeights = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class RawInput:
    """Scaling on chip: input `k` is `(code - offsets[k]) * gains[k]`, as a real value."""

    code: Code
    offsets: tuple[int, ...]
    gains: tuple[Fraction, ...]

    def __post_init__(self) -> None:
        if not all(gain > 0 and is_dyadic(gain) for gain in self.gains):
            raise InputError("a raw input's gain must be a positive integer over a power of two")


@dataclass(frozen=True, kw_only=True)
class CoreSettings:
    """One core, validated. Fractions are real values; `init` alone holds raw integers."""

    inputs: int
    classes: int = 2
    nodes: int = 1
    """Two-class or regression outputs that learn side by side."""
    multiclass: Literal["ovr", "ovo"] = "ovr"
    degree: int = 1

    input_format: Format = Format(8, 4)
    weight_format: Format = Format(16, 8)
    target_format: Format | None = None
    """Set for regression, where the target is a value instead of a class."""
    raw_input: RawInput | None = None

    rule: Literal["perceptron", "delta"] = "perceptron"
    rate: Fraction = Fraction(1)
    """Replaced by the nearest rate that shifts and additions can apply."""
    margin: Fraction | None = None
    threshold: Fraction = Fraction(0)
    tie: int = 0
    fixed_bias: bool = False
    levels: tuple[Fraction, Fraction] = (Fraction(-1), Fraction(1))
    """The nets that the delta rule aims at, for outputs 0 and 1."""
    batch: int = 1
    decay: int | None = None
    """Epochs between halvings of the rate."""
    max_shift: int = 0
    """The most halvings, from `decay` and the `shift` port together."""
    reversible: bool = False
    """Whether a row can ask for its update to be applied the wrong way."""
    init: RawWeights | None = None

    lanes: int | None = None
    pipeline: int | None = None
    lookahead: bool = False
    """Asks for what `looks_ahead` may also choose by itself."""
    logic_multipliers: bool | None = None
    """`None` leaves the choice to `multiplies_in_logic`."""
    counter_width: int = 32

    def __post_init__(self) -> None:
        self._check_shape()
        self._check_rule()
        self._check_structure()
        self._hold_rate()
        self._check_init()

    @property
    def regression(self) -> bool:
        return self.target_format is not None

    @cached_property
    def pairs(self) -> tuple[tuple[int, int], ...]:
        """One-vs-one's units, as (class of output 0, class of output 1). Empty otherwise."""
        if self.classes == 2 or self.multiclass == "ovr":
            return ()
        return tuple(itertools.combinations(range(self.classes), 2))

    @cached_property
    def units(self) -> int:
        return self.nodes if self.classes == 2 else len(self.pairs) or self.classes

    @cached_property
    def terms(self) -> tuple[tuple[int, ...], ...]:
        """For each weight but the bias, the inputs whose product it applies to."""
        return tuple(
            term
            for degree in range(1, self.degree + 1)
            for term in itertools.combinations_with_replacement(range(self.inputs), degree)
        )

    @cached_property
    def weights_per_unit(self) -> int:
        return math.comb(self.inputs + self.degree, self.degree)

    @property
    def port_format(self) -> Format | Code:
        """What each input is when it arrives."""
        return self.raw_input.code if self.raw_input else self.input_format

    @cached_property
    def feature_one(self) -> int:
        """The bias's input. Inputs and products are all counted in steps of one over this."""
        return int(self.input_format.one**self.degree)

    @cached_property
    def net_one(self) -> int:
        """The real value 1, as a net."""
        return self.feature_one * self.weight_format.one

    @property
    def start_weights(self) -> RawWeights:
        return self.init or ((0,) * self.weights_per_unit,) * self.units

    def starting_from(self, weights: RawWeights | None) -> Self:
        """The same core with other start weights, which are all that needs checking again."""
        changed = copy.copy(self)
        object.__setattr__(changed, "init", weights)
        changed._check_init()
        return changed

    @property
    def parallel_lanes(self) -> int:
        """The multipliers that it takes to accept a row on every clock."""
        return self.units * (self.weights_per_unit - 1)

    @property
    def lane_limit(self) -> int:
        if self.lanes:
            return self.lanes
        pipelined = self.lookahead or self.pipeline
        return self.parallel_lanes if pipelined else min(self.parallel_lanes, MOST_DEFAULT_LANES)

    @property
    def folded(self) -> bool:
        return self.lane_limit < self.parallel_lanes

    @property
    def looks_ahead(self) -> bool:
        """With many units, most rows update some, and they all share lookahead's multipliers."""
        free = not (self.lanes or self.pipeline or self.folded or self.logic_multipliers)
        suits = self.rule == "perceptron" and self.batch == 1 and self.units >= 4
        return self.lookahead or (free and suits)

    @property
    def multiplies_in_logic(self) -> bool:
        """Adders outrun a DSP block. They are the default where small, and nothing else is slow."""
        if self.logic_multipliers is not None:
            return self.logic_multipliers
        free = not (self.lanes or self.pipeline or self.lookahead or self.folded)
        plain = self.rule == "perceptron" and self.batch == self.units == self.degree == 1
        suits = plain and not (self.raw_input or self.max_shift)
        bits = self.inputs * self.input_format.width * self.weight_format.width
        return free and suits and bits <= MOST_DEFAULT_LOGIC_BITS

    @property
    def depth(self) -> int:
        """Clocks from reading the weights to writing them, in a core that is not folded."""
        if self.pipeline:
            return self.pipeline
        if self.looks_ahead:
            return 3
        if self.rule == "perceptron":
            return 5 if self.multiplies_in_logic else 4
        # The delta rule updates on every row, so only a batch can keep a pipeline full.
        return 1 if self.batch < 8 else 11 if self.logic_multipliers else 10

    def _check_shape(self) -> None:
        limits.require_between("--inputs", self.inputs, 1, limits.INPUTS)
        limits.require_between("--classes", self.classes, 2, limits.CLASSES)
        limits.require_between("--nodes", self.nodes, 1, limits.CLASSES)
        limits.require_between("--degree", self.degree, 1, limits.DEGREE)
        if self.multiclass not in ("ovr", "ovo"):
            raise InputError(f"--multiclass is ovr or ovo, not {self.multiclass!r}")
        if self.classes > 2 and (self.nodes > 1 or self.regression):
            raise InputError("--classes cannot go with --nodes or --regress")
        if self.units > limits.UNITS:
            raise InputError(
                f"--multiclass ovo makes {self.units:,} units of {self.classes} classes; "
                f"the limit is {limits.UNITS:,}"
            )
        if (weights := self.units * self.weights_per_unit) > limits.WEIGHTS:
            raise InputError(
                f"{self.units:,} units on {self.inputs:,} inputs at --degree {self.degree} make "
                f"{weights:,} weights; the limit is {limits.WEIGHTS:,}"
            )
        if self.input_format.width * self.degree > limits.FORMAT_BITS:
            raise InputError(
                f"--degree {self.degree} makes products past {limits.FORMAT_BITS} bits"
            )
        raw = self.raw_input
        if raw and {len(raw.offsets), len(raw.gains)} != {self.inputs}:
            raise InputError(f"--raw-input needs {self.inputs} offsets and gains")

    def _check_rule(self) -> None:
        if self.rule not in DEEPEST_PIPELINE:
            raise InputError(f"--rule is perceptron or delta, not {self.rule!r}")
        limits.require_between("--tie", self.tie, 0, 1)
        limits.require_between("--batch", self.batch, 1, limits.ROWS)
        limits.require_between("--max-shift", self.max_shift, 0, 31)
        if self.decay is not None:
            limits.require_between("--decay", self.decay, 1, limits.EPOCHS)
            if not self.max_shift:
                raise InputError("--decay needs a --max-shift of 1 or more")
        if self.margin is not None and self.margin < 0:
            raise InputError(f"--margin cannot be negative, and is {float(self.margin):g}")
        if self.rule == "perceptron":
            if self.regression:
                raise InputError("--regress needs --rule delta")
            return
        if self.margin is not None:
            raise InputError("--margin belongs to the perceptron rule, not to --rule delta")
        if any(
            f and f.base != 2 for f in (self.input_format, self.weight_format, self.target_format)
        ):
            raise InputError("--rule delta needs binary formats")
        aims = [self.target_format.step] if self.target_format else self.levels
        if any((aim * self.net_one).denominator != 1 for aim in aims):
            raise InputError("the targets are finer than the net: give --weight-format more places")

    def _check_structure(self) -> None:
        limits.require_between("counter_width", self.counter_width, 1, 63)
        if self.lanes is not None and self.lanes < 1:
            raise InputError(f"--lanes must be 1 or more, not {self.lanes}")
        if self.pipeline is not None:
            limits.require_between("--pipeline", self.pipeline, 1, DEEPEST_PIPELINE[self.rule])
        if self.lookahead:
            if self.rule != "perceptron" or self.batch > 1 or self.folded:
                raise InputError("--lookahead needs the perceptron rule, no --batch and no --lanes")
            limits.require_between("--pipeline with --lookahead", self.depth, 2, DEEPEST_LOOKAHEAD)

    def _hold_rate(self) -> None:
        rate = Fraction(self.rate)
        if rate.numerator <= 0:
            raise InputError(f"--rate must be above 0, not {float(rate):g}")
        # An update is an input times this, counted in weight steps.
        gain = Fraction(
            rate.numerator * self.weight_format.one, rate.denominator * self.feature_one
        )
        if not is_dyadic(gain):
            rate *= to_significant_bits(gain, max(8, self.input_format.width)) / gain
        object.__setattr__(self, "rate", rate)
        if self.rule == "perceptron" and not self.bias_moves:
            self.require_movement(Fraction(-self.input_format.lowest, self.input_format.one))

    @property
    def bias_moves(self) -> bool:
        """Whether the perceptron's step for an input of 1 is learned, and survives rounding."""
        steps, per = self.rate.numerator * self.weight_format.one, self.rate.denominator
        return not self.fixed_bias and 2 * steps > per

    def require_movement(self, largest_input: Fraction) -> None:
        """Unless `bias_moves`, inputs up to this size must not all round to no update."""
        largest = max(largest_input, largest_input**self.degree)
        if 2 * self.rate * largest <= self.weight_format.step:
            raise InputError(
                f"at --rate {float(self.rate):.3g} every update rounds to nothing in weights of "
                f"{self.weight_format}: raise --rate, or give --weight-format more places"
            )

    def _check_init(self) -> None:
        if self.init is None:
            return
        if [len(unit) for unit in self.init] != [self.weights_per_unit] * self.units:
            raise InputError(f"init needs {self.units} unit(s) of {self.weights_per_unit} weights")
        held = self.weight_format
        if min(map(min, self.init)) < held.lowest or max(map(max, self.init)) > held.highest:
            raise InputError(f"a start weight is outside {held}, which spans {held.span}")
