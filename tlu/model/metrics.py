"""How far a model's outputs are from their targets."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from tlu.golden_model import classes
from tlu.machine import Array, Results
from tlu.settings import CoreSettings


class Errors(NamedTuple):
    l1: float
    sse: float
    mse: float
    """SSE over the rows, however many outputs there are."""
    rmse: float

    @classmethod
    def between(cls, outputs: ArrayLike, targets: ArrayLike) -> Self:
        """For one output, or for rows × outputs together."""
        misses = np.subtract(targets, outputs, dtype=float)
        sse = float((misses**2).sum())
        return cls(
            float(np.abs(misses).sum()), sse, sse / len(misses), math.sqrt(sse / len(misses))
        )


def real(raw: Array, one: int) -> Array:
    """Raw values as floats. Python's division is right for integers of any size."""
    return (raw / one).astype(float) if raw.dtype == object else raw / float(one)


def wrong_rows(chosen: Array, target: Array) -> Array:
    """Where any node is wrong. The nodes are the last axis."""
    wrong = chosen != target
    return wrong[..., 0] if wrong.shape[-1] == 1 else wrong.any(axis=-1)


@dataclass(frozen=True)
class Evaluation:
    """The results of one pass over labelled rows. Each figure is worked out on demand."""

    settings: CoreSettings
    target: Array
    results: Results

    @property
    def mistakes(self) -> int:
        return int(np.count_nonzero(wrong_rows(self.results.classes, self.target)))

    @property
    def accuracy(self) -> float | None:
        """The share of rows with every node right."""
        if self.settings.spec.regression:
            return None
        return (len(self.target) - self.mistakes) / len(self.target)

    @cached_property
    def unknown(self) -> Array:
        return classes.is_unknown(self.settings, self.results.nets)

    @property
    def accuracy_of_rest(self) -> float | None:
        """Of the rows that are not unknown, if there are any."""
        right = ~wrong_rows(self.results.classes, self.target)[~self.unknown]
        return float(right.mean()) if len(right) else None

    @property
    def mean_recall(self) -> float | None:
        """The accuracy with every class that occurs counting the same. It needs one target."""
        if self.settings.spec.regression or self.settings.nodes > 1:
            return None
        return self.weighted_accuracy(np.ones(self.settings.classes))

    def weighted_accuracy(self, shares: Array) -> float:
        """The mean of the classes' recalls, each counting by its share."""
        (confusion,) = self.confusion
        rows = confusion.sum(axis=1)
        recalls = confusion.diagonal()[rows > 0] / rows[rows > 0]
        return float(np.average(recalls, weights=shares[rows > 0]))

    @property
    def errors(self) -> Errors:
        return Errors.between(*self._outputs_and_targets)

    @property
    def errors_per_unit(self) -> list[Errors]:
        outputs, targets = self._outputs_and_targets
        return list(map(Errors.between, outputs.T, targets.T))

    @property
    def accuracy_per_unit(self) -> list[float | None]:
        """Over the rows that each unit learns from."""
        if self.settings.spec.regression:
            return [None] * self.settings.spec.units
        own = self._sides != 0
        right = own & (self._fires == (self._sides > 0))
        return [
            int(r) / int(n) if n else None for r, n in zip(right.sum(0), own.sum(0), strict=True)
        ]

    @property
    def confusion(self) -> list[Array]:
        """For each node, the count of rows by true class (down) and chosen class (across)."""
        if self.settings.spec.regression:
            return []
        size = self.settings.classes
        cells = self.target.astype(int) * size + self.results.classes
        return [np.bincount(node, minlength=size * size).reshape(size, size) for node in cells.T]

    @cached_property
    def _sides(self) -> Array:
        return classes.sides(self.settings.spec, self.target)

    @property
    def _fires(self) -> Array:
        spec = self.settings.spec
        if spec.outputs.relative:
            return self.results.classes == np.arange(spec.units)
        return self.results.nets >= classes.least_firing_net(spec)

    @cached_property
    def _outputs_and_targets(self) -> tuple[Array, Array]:
        """A perceptron is judged on its outputs, 0 and 1, and the delta rule on its nets."""
        settings = self.settings
        if settings.target_format:
            targets = real(self.target, settings.target_format.one)
            return real(self.results.nets, settings.spec.net_one), targets
        if settings.rule == "delta":
            outputs = real(self.results.nets, settings.spec.net_one)
            targets = np.where(self._sides > 0, *map(float, reversed(settings.levels)))
        else:
            outputs, targets = self._fires, self._sides > 0
        return np.where(self._sides == 0, targets, outputs), targets
