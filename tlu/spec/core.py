"""The whole of what a core computes."""

import json
import zlib
from dataclasses import dataclass, fields, is_dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

from tlu.errors import OptionError, spelled
from tlu.spec.formats import Format, is_dyadic, to_significant_bits
from tlu.spec.outputs import Outputs
from tlu.spec.rule import Rule
from tlu.spec.stages import Frame, Products, RawScaling, Stage, Tables, Vector, Window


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
        self._check_rule()
        self._round_rate()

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

    @cached_property
    def frame(self) -> Frame | None:
        return next((stage for stage in self.stages if isinstance(stage, Frame)), None)

    @property
    def rows_per_result(self) -> int:
        return self.frame.length if self.frame else 1

    @property
    def row_name(self) -> str:
        """What reports call one row at the core's input."""
        return "sample" if self.frame else "row"

    @property
    def scales_inputs(self) -> bool:
        return any(isinstance(stage, RawScaling) for stage in self.stages)

    @property
    def has_window(self) -> bool:
        return any(isinstance(stage, Window) for stage in self.stages)

    @cached_property
    def degree(self) -> int:
        """The most inputs in one product. Products, if there are any, are the last stage."""
        return next((stage.degree for stage in self.stages if isinstance(stage, Products)), 1)

    @cached_property
    def terms(self) -> tuple[tuple[int, ...], ...]:
        """For each feature, the inputs that it is the product of. A window's count as inputs."""
        factors = self.vectors[-2] if self.degree > 1 else self.features
        return tuple(Products(self.degree).terms(factors.size))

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
        features = self.features.format
        return features.one if isinstance(features, Format) else 1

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
        return checksum(self)

    @property
    def bias_moves(self) -> bool:
        """Whether the perceptron's step for an input of 1 is learned, and survives rounding."""
        return not self.rule.fixed_bias and 2 * self.rule.rate > self.weight_format.step

    def require_movement(self, largest_feature: Fraction) -> None:
        """Unless `bias_moves`, features up to this size must not all round to no update."""
        if 2 * self.rule.rate * largest_feature <= self.weight_format.step:
            raise OptionError(
                "rate",
                f"is so low that every update rounds to nothing in weights of {self.weight_format}"
                f": raise it, or give {spelled('weight_format')} more places",
                value=float(f"{float(self.rule.rate):.3g}"),
            )

    def _check_rule(self) -> None:
        rule, outputs = self.rule, self.outputs
        tables, delta = spelled("tables"), spelled("rule", "delta")
        if self.tables and rule.fixed_bias:
            raise OptionError("fixed_bias", f"cannot go with {tables}, which have no bias")
        if self.tables and rule.batch > 1:
            raise OptionError("batch", f"cannot go with {tables}, which leave no RAM for its sums")
        if rule.is_hebb:
            self._check_hebb()
        elif outputs.multiclass == "hebb":
            raise OptionError("multiclass", f"goes with {spelled('rule', 'hebb')}", "hebb")
        if not rule.is_delta:
            if outputs.regression:
                raise OptionError("rule", f"cannot fit values: regression needs {delta}", rule.name)
            return
        if outputs.joint:
            raise OptionError("multiclass", f"is a perceptron rule: not for {delta}", "joint")
        formats = self.features.format, self.weight_format, outputs.target_format
        if any(isinstance(each, Format) and each.base != 2 for each in formats):
            raise OptionError("rule", "needs binary formats", "delta")
        targets = [outputs.target_format.step] if outputs.target_format else rule.levels
        if any((target * self.net_one).denominator != 1 for target in targets):
            raise OptionError(
                "weight_format", "needs more places: the targets are finer than the net"
            )

    def _check_hebb(self) -> None:
        rule, outputs, hebb = self.rule, self.outputs, spelled("rule", "hebb")
        if not self.tables:
            raise OptionError("rule", f"needs {spelled('tables')}", "hebb")
        unusual: dict[str, object] = {"rate": rule.rate != 1, "decay": rule.decay}
        unusual |= {"threshold": outputs.threshold, "tie": outputs.tie}
        for name in filter(unusual.get, unusual):
            raise OptionError(name, f"cannot go with {hebb}, which only counts rows")

    def _round_rate(self) -> None:
        # An update is a feature times this, counted in weight steps.
        gain = self.rule.rate * self.weight_format.one / self.feature_one
        if not is_dyadic(gain):
            scaled_inputs = self.vectors[1] if self.scales_inputs else self.inputs
            nearest = to_significant_bits(gain, max(8, scaled_inputs.format.width))
            object.__setattr__(
                self, "rule", replace(self.rule, rate=self.rule.rate * nearest / gain)
            )
        if not (self.rule.is_delta or self.bias_moves):
            largest = 1 if self.tables else -self.features.format.lowest
            self.require_movement(Fraction(largest, self.feature_one))


def checksum(value: Any) -> int:
    """A CRC-32 of tuples, plain values and parts of a spec. Every release gives the same one."""
    return zlib.crc32(json.dumps(_canonical(value), sort_keys=True).encode())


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
