"""The few figures that a rule's constants and its weights' format are chosen from.

Training measures them on its rows. A core with no data assumes them from its formats.
"""

import math
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from tlu.defaults import formats, least_squares
from tlu.golden_model.stages import real_features
from tlu.machine import Array
from tlu.settings import CoreSettings
from tlu.spec.formats import Format

ASSUMED_ROWS = 128
WEIGHT_PER_TARGET = 64
"""Features that nearly cancel need weights far larger than the targets."""


@dataclass(frozen=True, kw_only=True)
class Summary:
    rows: int
    typical_length: int
    """x·x for a typical row's features: how far a step at rate 1 moves that row's own net"""

    # Only the delta rule needs the rest.
    curvature: float = 1
    """the most that a batch's steps, at rate 1, can multiply an error by"""
    largest_target: Fraction = Fraction(1)
    largest_weight: Fraction = Fraction(1)
    least_error: float = 1
    """about the smallest error that matters. One 256 times smaller still moves the weights"""
    settling: float = 0
    """the rate × rows that it takes to come close to the best fit, where that is known"""

    @property
    def stable_rate(self) -> Fraction:
        """A power of two at which no batch overshoots under the delta rule."""
        return Fraction(2) ** -math.ceil(math.log2(self.curvature))


def of_standardized(shape: CoreSettings, rows: int) -> Summary:
    """For a perceptron on features that are each about 1 in size, as those of tables are."""
    spec = shape.spec
    return Summary(rows=rows, typical_length=spec.features.size + (not spec.tables))


def of_unscaled(shape: CoreSettings, inputs: Array) -> Summary:
    """For a perceptron on features of any size."""
    lengths = (real_features(shape.degree, inputs) ** 2).sum(axis=1)
    return Summary(rows=len(inputs), typical_length=round(lengths.mean()))


def of_rows(
    shape: CoreSettings, inputs: Array, targets: Array, batch: int, *, noisy: bool, redrawn: bool
) -> Summary:
    """For the delta rule. Epochs may present the rows `noisy`, or `redrawn` at random."""
    features = real_features(shape.degree, inputs)
    lengths = np.einsum("ij,ij->i", features, features)
    sizes = np.maximum(features.max(axis=0), -features.min(axis=0))

    # The sum over a batch of x·xᵀ has no eigenvalue above the batch size times the longest x·x,
    # nor, unless rows can repeat or change, above the largest eigenvalue of the whole set.
    # Under noise, any column's largest value can meet any other's.
    curvature = batch * (sizes @ sizes if noisy else lengths.max())
    if batch > 1 and not (noisy or redrawn):
        curvature = min(curvature, np.linalg.norm(features, 2) ** 2)

    largest_target = formats.magnitude(targets) or Fraction(1)
    return Summary(
        rows=len(inputs),
        typical_length=round(lengths.mean()),
        curvature=curvature,
        largest_target=largest_target,
        largest_weight=WEIGHT_PER_TARGET * largest_target / Fraction(sizes[sizes > 0].min()),
        least_error=_spread(targets),
    )


def with_best_fit(summary: Summary, shape: CoreSettings, inputs: Array, targets: Array) -> Summary:
    """Closer figures than the bounds of `of_rows`, where a least-squares fit is quick."""
    if not (least_squares.can_fit(len(inputs), shape.spec.weights_per_unit) and targets.std()):
        return summary
    fit = least_squares.best_fit(real_features(shape.degree, inputs), targets)
    # The weights' format also holds each row's error, times the rate.
    largest = 4 * max(Fraction(fit.largest_weight), summary.stable_rate * summary.largest_target)
    return replace(
        summary,
        largest_weight=min(summary.largest_weight, largest),
        least_error=min(summary.least_error, 16 * fit.rmse or math.inf),
        settling=fit.settling,
    )


def of_tables(shape: CoreSettings, targets: Array) -> Summary:
    """Whatever the inputs are, a row addresses one weight in each table."""
    tables = shape.spec.features.size
    return Summary(
        rows=len(targets),
        typical_length=tables,
        curvature=tables,
        largest_target=formats.magnitude(targets) or Fraction(1),
        least_error=_spread(targets),
    )


def of_formats(shape: CoreSettings, inputs: Format, targets: Format | None, batch: int) -> Summary:
    """For standardized inputs, of which the longest row has all at half their format's range.

    Rows that fill the format evenly are a third longer than that, and still do not diverge.
    """
    spec = shape.spec
    half = float(-inputs.lowest * inputs.step) / 2
    longest = 1 + sum(half ** (2 * len(term)) for term in spec.terms)
    largest_target = -targets.lowest * targets.step if targets else Fraction(1)
    return Summary(
        rows=ASSUMED_ROWS,
        typical_length=of_standardized(shape, ASSUMED_ROWS).typical_length,
        curvature=spec.features.size if spec.tables else batch * longest,
        largest_target=largest_target,
        largest_weight=WEIGHT_PER_TARGET * largest_target,
        least_error=min(1, float(largest_target) / 8) if targets else 1,
    )


def _spread(targets: Array) -> float:
    """The deviation of values to fit, or the size of the two levels that stand for classes."""
    if ((targets == targets.min()) | (targets == targets.max())).all():
        return float(np.abs(targets).max() or 1)
    return float(targets.std(axis=0).min() or targets.std())
