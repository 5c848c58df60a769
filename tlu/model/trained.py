"""A trained model: a core with its weights, and how to turn a file's columns into its inputs."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from tlu.data import Dataset, Schema
from tlu.data.schema import NORMAL, UNKNOWN, spare
from tlu.errors import InputError, spelled
from tlu.golden_model import stages
from tlu.machine import Array, Rows, integer_type
from tlu.model.encoding import Gaps, Scaling, quantize
from tlu.settings import CoreSettings, RawWeights


@dataclass(frozen=True, kw_only=True)
class Model:
    settings: CoreSettings
    """`settings.init` holds the weights."""
    schema: Schema
    gaps: Gaps
    scaling: Scaling | None
    """What the host does to the features. With raw inputs, the core does it instead."""
    options: dict[str, Any]
    """The `TrainingOptions` that training was given."""

    def __post_init__(self) -> None:
        settings, schema = self.settings, self.schema
        classes = [] if settings.spec.regression else [settings.classes] * settings.nodes
        if (
            len(schema.feature_names) != settings.inputs
            or len(schema.target_names) != settings.nodes
            or list(map(len, schema.classes)) != classes
            or len(self.gaps.fills) != settings.inputs
            or (self.scaling and len(self.scaling.means) != settings.inputs)
        ):
            raise InputError("the model's columns, classes and scaling do not fit its core")
        if settings.floor is not None and any(UNKNOWN in labels for labels in schema.classes):
            raise InputError(f"a class is called {UNKNOWN!r}, as rows under a floor are: rename it")

    @classmethod
    def of_core(cls, settings: CoreSettings, schema: Schema | None = None) -> Self:
        """A bare core as a model: its inputs are not scaled, and its classes are numbered."""
        labels = [str(k) for k in range(settings.classes)] if settings.classes > 1 else [NORMAL]
        schema = schema or Schema.numeric(
            (f"x{k + 1}" for k in range(settings.inputs)),
            (f"y{k + 1}" for k in range(settings.nodes)),
            [] if settings.spec.regression else [labels] * settings.nodes,
            named=False,
        )
        gaps = Gaps((0.0,) * settings.inputs)
        return cls(settings=settings, schema=schema, gaps=gaps, scaling=None, options={})

    @property
    def textbook(self) -> bool:
        return bool(self.options.get("textbook"))

    @property
    def without_spares(self) -> Schema:
        """The schema, less the spare classes at its end that nothing has been taught."""
        if self.settings.rule != "hebb":
            return self.schema
        labels, units = list(self.schema.classes[0]), self.settings.start_weights
        while labels[-1] == spare(len(labels) - 1) and not any(units[len(labels) - 1]):
            labels.pop()
        return replace(self.schema, classes=(tuple(labels),))

    @property
    def weights(self) -> Array:
        """units × weights, as real numbers that apply to the scaled features."""
        one = self.settings.weight_format.one
        return np.array([[raw / one for raw in unit] for unit in self.settings.start_weights])

    @property
    def input_names(self) -> list[str]:
        """The features' names, and with a window those of each earlier sample after them."""
        if frame := self.settings.frame:
            return [f"kernel{k + 1}" for k in range(len(frame.kernels))]
        names, window = self.schema.feature_names, self.settings.window
        return [f"{name}[-{age}]" if age else name for age in range(window) for name in names]

    @property
    def standardization(self) -> tuple[Array, Array]:
        """Offsets and gains from the user's units to the core's inputs, on chip or off."""
        if raw := self.settings.raw_input:
            return np.array(raw.offsets, float), np.array(raw.gains, float)
        if self.scaling:
            return np.array(self.scaling.means), 1 / np.array(self.scaling.deviations)
        return np.zeros(self.settings.inputs), np.ones(self.settings.inputs)

    @property
    def is_linear(self) -> bool:
        """Whether its weights multiply the user's values, or products of them."""
        return not (self.settings.tables or self.settings.frame)

    @property
    def weights_in_user_units(self) -> Array:
        """The weights, with the scaling multiplied out. The last column is the constant term."""
        return self.weights_before(*self.standardization)

    def weights_before(self, offsets: Array, gains: Array) -> Array:
        """The weights that give from `x` what this model's give from `(x - offsets) * gains`."""
        assert self.is_linear
        window = self.settings.window
        terms = [*self.settings.spec.terms, ()]
        return _multiplied_out(
            self.weights, terms, np.tile(offsets, window), np.tile(gains, window)
        )

    @property
    def unit_names(self) -> list[str]:
        if self.settings.spec.outputs.binary:
            return list(self.schema.target_names)
        (labels,), pairs = self.schema.classes, self.settings.spec.outputs.pairs
        return [f"{labels[b]} vs {labels[a]}" for a, b in pairs] or list(labels)

    def labels(self, classes: Iterable[int]) -> list[str]:
        """One row's class indices, a node each, as labels."""
        return [labels[k] for labels, k in zip(self.schema.classes, classes, strict=True)]

    def nets(self, x: Array) -> Array:
        """The nets in floating point, for drawing. Only tables round their inputs."""
        settings = self.settings
        offsets, gains = self.standardization
        inputs = (x - offsets) * gains
        if not (tables := settings.tables):
            return stages.real_features(settings.degree, inputs) @ self.weights.T
        raw, _ = quantize(inputs, settings.input_format)
        addresses = stages.addresses(
            tables, raw.astype(integer_type(settings.input_format.width + 1))
        )
        addressed = stages.weight_indices(tables, addresses)
        by_place = self.weights.T
        return sum((by_place[places] for places in addressed.T), np.zeros((len(x), 1)))

    def with_weights(self, raw: Array) -> "Model":
        weights: RawWeights = tuple(map(tuple, raw.tolist()))
        return replace(self, settings=self.settings.starting_from(weights))

    def rows(self, data: Dataset) -> tuple[Rows, int]:
        """`data` as the core's ports take it, and how many values had to be clipped for that."""
        settings, x = self.settings, self.gaps.filled(data.x)
        if settings.raw_input:
            x, clipped = self._codes(x), 0
        else:
            x, clipped = quantize(x, settings.input_format, self.scaling)
        if data.y is None:
            return Rows(x, np.zeros((len(x), settings.nodes), np.uint8)), clipped
        y = data.y if data.labelled is None else np.where(data.labelled[:, None], data.y, 0)
        if settings.target_format:
            target, clipped_targets = quantize(y, settings.target_format)
            return Rows(x, target), clipped + clipped_targets
        return Rows(x, y.astype(np.uint8)), clipped

    def _codes(self, x: Array) -> Array:
        assert self.settings.raw_input
        code, x = self.settings.raw_input.code, x.astype(float)
        bad = (x != np.rint(x)) | (x < code.lowest) | (x > code.highest)
        for row, column in np.argwhere(bad)[:1]:
            raise InputError(
                f"row {row + 1}, column {self.schema.feature_names[column]!r}: "
                f"{x[row, column]:g} is not a {spelled('raw_input', code)} code, "
                f"a whole number from {code.lowest} to {code.highest}"
            )
        return x.astype(np.int64)


def _multiplied_out(
    weights: Array, terms: Sequence[tuple[int, ...]], offsets: Array, gains: Array
) -> Array:
    places = {term: k for k, term in enumerate(terms)}
    expanded = np.zeros(weights.shape)
    for term, of_term in zip(terms, weights.T, strict=True):
        # Each factor is gain · x - gain · offset, so it gives a term with x and one without.
        for with_x in itertools.product((True, False), repeat=len(term)):
            factors = (
                gains[k] * (1 if has else -offsets[k]) for k, has in zip(term, with_x, strict=True)
            )
            shorter = tuple(itertools.compress(term, with_x))
            expanded[:, places[shorter]] += of_term * math.prod(factors)
    return expanded
