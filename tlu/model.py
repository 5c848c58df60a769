"""A trained model: a core with its weights, and how to turn a file's columns into its inputs."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from tlu.data import Dataset, Schema
from tlu.errors import InputError
from tlu.golden_model.stages import real_features
from tlu.machine import Array, Rows
from tlu.quantize import Scaling, quantize
from tlu.settings import CoreSettings, RawWeights


@dataclass(frozen=True, kw_only=True)
class Model:
    settings: CoreSettings
    """`settings.init` holds the weights."""
    schema: Schema
    scaling: Scaling | None
    """What the host does to the features. With raw inputs, the core does it instead."""
    options: dict[str, str | bool]
    """The options that training was given, as they would be typed."""

    def __post_init__(self) -> None:
        settings, schema = self.settings, self.schema
        classes = [] if settings.spec.regression else [settings.classes] * settings.nodes
        if (
            len(schema.feature_names) != settings.inputs
            or len(schema.target_names) != settings.nodes
            or list(map(len, schema.classes)) != classes
            or (self.scaling and len(self.scaling.means) != settings.inputs)
        ):
            raise InputError("the model's columns, classes and scaling do not fit its core")

    @property
    def textbook(self) -> bool:
        return bool(self.options.get("textbook"))

    @property
    def weights(self) -> Array:
        """units × weights, as real numbers that apply to the scaled features."""
        one = self.settings.weight_format.one
        return np.array([[raw / one for raw in unit] for unit in self.settings.start_weights])

    @property
    def standardization(self) -> tuple[Array, Array]:
        """Offsets and gains from the user's units to the core's inputs, on chip or off."""
        if raw := self.settings.raw_input:
            return np.array(raw.offsets, float), np.array(raw.gains, float)
        if self.scaling:
            return np.array(self.scaling.means), 1 / np.array(self.scaling.deviations)
        return np.zeros(self.settings.inputs), np.ones(self.settings.inputs)

    @property
    def weights_in_user_units(self) -> Array:
        """The weights, with the scaling multiplied out. The last column is the constant term."""
        offsets, gains = self.standardization
        terms = [*self.settings.spec.terms, ()]
        places = {term: k for k, term in enumerate(terms)}
        expanded = np.zeros(self.weights.shape)
        for term, weights in zip(terms, self.weights.T, strict=True):
            # Each factor is gain · x - gain · offset, so it gives a term with x and one without.
            for with_x in itertools.product((True, False), repeat=len(term)):
                factors = (
                    gains[k] * (1 if has else -offsets[k])
                    for k, has in zip(term, with_x, strict=True)
                )
                expanded[:, places[tuple(itertools.compress(term, with_x))]] += weights * math.prod(
                    factors
                )
        return expanded

    @property
    def unit_names(self) -> list[str]:
        if self.settings.classes == 2:
            return list(self.schema.target_names)
        (labels,) = self.schema.classes
        return [f"{labels[b]} vs {labels[a]}" for a, b in self.settings.spec.outputs.pairs] or list(
            labels
        )

    def labels(self, classes: Iterable[int]) -> list[str]:
        """One row's class indices, a node each, as labels."""
        return [labels[k] for labels, k in zip(self.schema.classes, classes, strict=True)]

    def nets(self, x: Array) -> Array:
        """The nets in floating point, without rounding the inputs: smooth, for drawing."""
        offsets, gains = self.standardization
        return np.asarray(
            real_features(self.settings.degree, (x - offsets) * gains) @ self.weights.T
        )

    def with_weights(self, raw: Array) -> "Model":
        weights: RawWeights = tuple(map(tuple, raw.tolist()))
        return replace(self, settings=self.settings.starting_from(weights))

    def rows(self, data: Dataset) -> tuple[Rows, int]:
        """`data` as the core's ports take it, and how many values had to be clipped for that."""
        settings = self.settings
        if settings.raw_input:
            x, clipped = self._codes(data.x), 0
        else:
            x, clipped = quantize(data.x, settings.input_format, self.scaling)
        if data.y is None:
            return Rows(x, np.zeros((len(x), settings.nodes), np.uint8)), clipped
        if settings.target_format:
            target, clipped_targets = quantize(data.y, settings.target_format)
            return Rows(x, target), clipped + clipped_targets
        return Rows(x, data.y.astype(np.uint8)), clipped

    def crushed_features(self, x: Array) -> list[str]:
        """Features whose outliers set the scale, so that most rows round to about one value."""
        if not (self.scaling or self.settings.raw_input):
            return []
        sample = x[:: 1 + len(x) // 10_000].astype(float)
        low, middle, high = np.percentile(sample, [10, 50, 90], axis=0, method="nearest")
        steps = (high - low) * self.standardization[1] * self.settings.input_format.one
        crushed = (low < middle) & (middle < high) & (steps < 2)
        return list(itertools.compress(self.schema.feature_names, crushed))

    def _codes(self, x: Array) -> Array:
        assert self.settings.raw_input
        code, x = self.settings.raw_input.code, x.astype(float)
        bad = (x != np.rint(x)) | (x < code.lowest) | (x > code.highest)
        for row, column in np.argwhere(bad)[:1]:
            raise InputError(
                f"row {row + 1}, column {self.schema.feature_names[column]!r}: "
                f"{x[row, column]:g} is not a --raw-input {code} code, "
                f"a whole number from {code.lowest} to {code.highest}"
            )
        return x.astype(np.int64)
