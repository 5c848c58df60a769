"""The whole of what a core computes."""

import json
import zlib
from dataclasses import dataclass, fields, is_dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

from tlu import limits
from tlu.errors import InputError
from tlu.spec.formats import Format, is_dyadic, to_significant_bits
from tlu.spec.outputs import Outputs
from tlu.spec.rule import Rule
from tlu.spec.stages import Products, RawScaling, Stage, Tables, Vector, Window


@dataclass(frozen=True, kw_only=True)
class Spec:
    """Two cores with one spec give the same results from the same weights and rows.

    ::

        inputs ─▶ stages ─▶ features ─▶ units ─▶ nets ─▶ outputs
                                          ▲       │
                                          └─ rule ┘
    """

    inputs: Vector
    stages: tuple[Stage, ...] = ()
    weight_format: Format
    outputs: Outputs = Outputs()
    rule: Rule = Rule()
    """Its rate is replaced by the nearest that shifts and additions can apply."""

    def __post_init__(self) -> None:
        limits.require_between("--inputs", self.inputs.size, 1, limits.INPUTS)
        self._check_size()
        self._check_rule()
        self._hold_rate()

    @cached_property
    def vectors(self) -> tuple[Vector, ...]:
        """What goes into each stage, and then what comes out of the last."""
        vectors = [self.inputs]
        for stage in self.stages:
            vectors.append(stage.output(vectors[-1]))
        return tuple(vectors)

    @property
    def features(self) -> Vector:
        """What the weights multiply, without the bias's 1. With tables, their addresses."""
        return self.vectors[-1]

    @cached_property
    def tables(self) -> Tables | None:
        return next((stage for stage in self.stages if isinstance(stage, Tables)), None)

    @property
    def scales_inputs(self) -> bool:
        return any(isinstance(stage, RawScaling) for stage in self.stages)

    @property
    def has_window(self) -> bool:
        return any(isinstance(stage, Window) for stage in self.stages)

    @cached_property
    def terms(self) -> tuple[tuple[int, ...], ...]:
        """For each feature, the inputs that it is the product of. A window's count as inputs."""
        for stage, source in zip(self.stages, self.vectors, strict=False):
            if isinstance(stage, Products):
                return tuple(stage.terms(source.size))
        return tuple((k,) for k in range(self.features.size))

    @property
    def regression(self) -> bool:
        return self.outputs.regression

    @cached_property
    def units(self) -> int:
        return self.outputs.units

    @cached_property
    def weights_per_unit(self) -> int:
        """One for each feature and then the bias, or one for each place of each table."""
        if self.tables:
            return self.tables.count * self.tables.places
        return self.features.size + 1

    @cached_property
    def feature_one(self) -> int:
        """The real value 1 as a feature. It is the bias's input, and an addressed weight's."""
        held = self.features.format
        return held.one if isinstance(held, Format) else 1

    @cached_property
    def largest_feature(self) -> int:
        """The greatest size of anything that a weight is multiplied by."""
        return 1 if self.tables else max(-self.features.format.lowest, self.feature_one)

    @cached_property
    def net_one(self) -> int:
        """The real value 1 as a net."""
        return self.feature_one * self.weight_format.one

    @cached_property
    def fingerprint(self) -> int:
        """A 32-bit checksum. A field added later leaves it alone for cores that do not use it."""
        return zlib.crc32(json.dumps(_canonical(self), sort_keys=True).encode())

    @property
    def bias_moves(self) -> bool:
        """Whether the perceptron's step for an input of 1 is learned, and survives rounding."""
        return not self.rule.fixed_bias and 2 * self.rule.rate > self.weight_format.step

    def require_movement(self, largest_feature: Fraction) -> None:
        """Unless `bias_moves`, features up to this size must not all round to no update."""
        if 2 * self.rule.rate * largest_feature <= self.weight_format.step:
            raise InputError(
                f"at --rate {float(self.rule.rate):.3g} every update rounds to nothing in weights "
                f"of {self.weight_format}: raise --rate, or give --weight-format more places"
            )

    def _check_size(self) -> None:
        weights = self.units * self.weights_per_unit
        most = limits.TABLE_WEIGHTS if self.tables else limits.WEIGHTS
        if weights > most:
            cure = "--tables or --table-bits" if self.tables else "inputs, classes or --degree"
            raise InputError(
                f"{self.units:,} units of {self.weights_per_unit:,} make {weights:,} weights; "
                f"the limit is {most:,}: use fewer {cure}"
            )

    def _check_rule(self) -> None:
        rule, outputs = self.rule, self.outputs
        if self.tables and rule.fixed_bias:
            raise InputError("--fixed-bias cannot go with --tables, which have no bias")
        if self.tables and rule.batch > 1:
            raise InputError("--batch cannot go with --tables, which leave no RAM for its sums")
        if not rule.is_delta:
            if outputs.regression:
                raise InputError("--regress needs --rule delta")
            return
        formats = self.features.format, self.weight_format, outputs.target_format
        if any(isinstance(held, Format) and held.base != 2 for held in formats):
            raise InputError("--rule delta needs binary formats")
        targets = [outputs.target_format.step] if outputs.target_format else rule.levels
        if any((target * self.net_one).denominator != 1 for target in targets):
            raise InputError("the targets are finer than the net: give --weight-format more places")

    def _hold_rate(self) -> None:
        # An update is a feature times this, counted in weight steps.
        gain = self.rule.rate * self.weight_format.one / self.feature_one
        if not is_dyadic(gain):
            scaled_inputs = self.vectors[1] if self.scales_inputs else self.inputs
            held = to_significant_bits(gain, max(8, scaled_inputs.format.width))
            object.__setattr__(self, "rule", replace(self.rule, rate=self.rule.rate * held / gain))
        if not (self.rule.is_delta or self.bias_moves):
            largest = 1 if self.tables else -self.features.format.lowest
            self.require_movement(Fraction(largest, self.feature_one))


def _canonical(value: Any) -> Any:
    """`value` as plain JSON, without the fields that are at their defaults."""
    if is_dataclass(value):
        chosen = {
            field.name: _canonical(getattr(value, field.name))
            for field in fields(value)
            if getattr(value, field.name) != field.default
        }
        return {type(value).__name__: chosen}
    if isinstance(value, tuple):
        return [_canonical(item) for item in value]
    return str(value)
