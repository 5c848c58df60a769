"""How large the rows, targets and weights are: what rates, margins and formats are chosen from.

Training measures them on its rows. A core with no data assumes them from its formats.
"""

import math
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from tlu.defaults import formats, least_squares
from tlu.defaults.inputs import Inputs
from tlu.defaults.request import Request
from tlu.defaults.summary import labelled_targets
from tlu.golden_model.stages import real_features
from tlu.machine import Array
from tlu.spec import Shape
from tlu.spec.formats import Format

ASSUMED_ROWS = 128
WEIGHT_PER_TARGET = 64
"""Features that nearly cancel need weights far larger than the targets."""


@dataclass(frozen=True, kw_only=True)
class Magnitudes:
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


def measure(request: Request, inputs: Inputs, levels: tuple[Fraction, Fraction]) -> Magnitudes:
    options, shape, summary = request.options, request.shape, request.summary
    rule, batch = request.rule, request.batch
    assert summary.data
    # Scaled features are each about 1 in size, and a table's input is exactly 1.
    sizes = Magnitudes(rows=summary.rows, typical_length=shape.active_weights)
    if rule == "delta":
        targets = _delta_targets(shape, labelled_targets(summary.data), levels)
        largest = formats.magnitude(targets) or Fraction(1)
        sizes = replace(sizes, largest_target=largest, least_error=_spread(targets))
    if shape.tables:
        return replace(sizes, curvature=shape.tables)
    if rule != "delta" and options.scale:
        return sizes

    features = real_features(shape.degree, inputs.real_windows(summary.data, shape.window))
    lengths = np.einsum("ij,ij->i", features, features)
    sizes = replace(sizes, typical_length=round(lengths.mean()))
    if rule != "delta":
        return sizes

    # The sum over a batch of x·xᵀ has no eigenvalue above the batch size times the longest x·x,
    # nor, unless rows can repeat or change, above the largest eigenvalue of the whole set.
    # Under noise, any column's largest value can meet any other's.
    reach = np.maximum(features.max(axis=0), -features.min(axis=0))
    noisy = options.noise and options.noise.input
    curvature = batch * (reach @ reach if noisy else lengths.max())
    if batch > 1 and not (noisy or options.resample or options.balance):
        curvature = min(curvature, np.linalg.norm(features, 2) ** 2)
    largest_weight = WEIGHT_PER_TARGET * sizes.largest_target / Fraction(reach[reach > 0].min())
    sizes = replace(sizes, curvature=curvature, largest_weight=largest_weight)
    return _with_best_fit(sizes, features, targets) if options.rate is None else sizes


def assume(shape: Shape, batch: int, inputs: Format, targets: Format | None) -> Magnitudes:
    """For standardized inputs, of which the longest row has all at half their format's range.

    Rows that fill the format evenly are a third longer than that, and still do not diverge.
    """
    half = float(-inputs.lowest * inputs.step) / 2
    longest = sum(
        math.comb(shape.width + factors - 1, factors) * half ** (2 * factors)
        for factors in range(shape.degree + 1)
    )
    largest_target = -targets.lowest * targets.step if targets else Fraction(1)
    return Magnitudes(
        rows=ASSUMED_ROWS,
        typical_length=shape.active_weights,
        curvature=shape.tables or batch * longest,
        largest_target=largest_target,
        largest_weight=WEIGHT_PER_TARGET * largest_target,
        least_error=min(1, float(largest_target) / 8) if targets else 1,
    )


def _delta_targets(shape: Shape, targets: Array, levels: tuple[Fraction, Fraction]) -> Array:
    """rows × units: the net that each unit is aimed at."""
    if shape.regress:
        return targets.astype(float)
    own_classes = [later for _, later in shape.outputs.pairs] or list(range(shape.classes))
    is_high = targets == (1 if shape.classes == 2 else np.array(own_classes))
    return np.where(is_high, float(levels[1]), float(levels[0]))


def _with_best_fit(sizes: Magnitudes, features: Array, targets: Array) -> Magnitudes:
    """Closer figures than the bounds, where a least-squares fit is quick."""
    if not (least_squares.can_fit(*features.shape) and targets.std()):
        return sizes
    fit = least_squares.best_fit(features, targets)
    # The weights' format also holds each row's error, times the rate.
    largest = 4 * max(Fraction(fit.largest_weight), sizes.stable_rate * sizes.largest_target)
    return replace(
        sizes,
        largest_weight=min(sizes.largest_weight, largest),
        least_error=min(sizes.least_error, 16 * fit.rmse or math.inf),
        settling=fit.settling,
    )


def _spread(targets: Array) -> float:
    """The deviation of values to fit, or the size of the two levels that stand for classes."""
    if ((targets == targets.min()) | (targets == targets.max())).all():
        return float(np.abs(targets).max() or 1)
    return float(targets.std(axis=0).min() or targets.std())
