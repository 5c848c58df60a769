"""A quick linear fit in floating point, to see what fixed point must be able to do.

It only sizes formats and rates. None of its weights reach a core.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tlu.golden_model.stages import real_features
from tlu.machine import Array

MOST_WEIGHTS = 128
ROWS_PER_WEIGHT = 4
MOST_PLACES = 16
CLOSE_ENOUGH = 0.01
"""The share of the least possible MSE that may be added to it without counting as a loss."""


class BestFit(NamedTuple):
    largest_weight: float
    rmse: float
    settling: float
    """the rate × rows that it takes to come close"""


def can_fit(rows: int, weights: int) -> bool:
    """Whether a fit is quick, and has rows enough to say something about the data."""
    return weights <= MOST_WEIGHTS and rows >= ROWS_PER_WEIGHT * weights


def places_for_values(inputs: Array, values: Array, degree: int, least: int) -> int:
    """The binary places at which rounding scaled `inputs` adds next to nothing to the MSE."""
    nets = _fit(inputs, values, degree)
    exact = nets(None)
    allowed = CLOSE_ENOUGH * np.mean((exact - values) ** 2)
    return _fewest_places(least, lambda places: np.mean((nets(places) - exact) ** 2) <= allowed)


def places_for_classes(inputs: Array, classes: Array, degree: int, least: int) -> int:
    """`least`, unless rounding to it loses rows. Then the places at which hardly any changes."""
    is_class = classes[:, None] == np.unique(classes)
    nets = _fit(inputs, is_class.astype(float), degree)

    def right(places: int | None) -> Array:
        return is_class[np.arange(len(classes)), nets(places).argmax(axis=1)]

    exact, rounded = right(None), right(least)
    lost, gained = np.count_nonzero(exact & ~rounded), np.count_nonzero(rounded & ~exact)
    # McNemar's test: by chance alone, rounding puts as many rows right as it puts wrong.
    if lost - gained <= max(2.5 * np.sqrt(lost + gained), len(classes) / 100):
        return least
    return _fewest_places(least, lambda places: np.mean(right(places) != exact) <= 1 / 200)


def best_fit(features: Array, values: Array) -> BestFit:
    """Where the delta rule is heading, and how long it takes to get there.

    Along each eigenvector of the mean x·xᵀ, the weights' error shrinks by a factor of
    1 - rate × eigenvalue with each row.
    """
    eigenvalues, directions = np.linalg.eigh(features.T @ features / len(features))
    matters = eigenvalues > 1e-9 * eigenvalues[-1]
    eigenvalues, directions = eigenvalues[matters], directions[:, matters]
    best = directions.T @ (features.T @ values) / len(features) / eigenvalues[:, None]
    weights = directions @ best
    least_mse = np.mean((features @ weights - values) ** 2)
    least_mse = max(least_mse, 1e-7 * values.var(axis=0).mean())

    excess_at_start = eigenvalues * (best**2).mean(axis=1)
    times = 2.0 ** np.arange(0, 40, 0.5)
    excess = np.exp(-2 * np.outer(times, eigenvalues)) @ excess_at_start
    time = times[excess <= CLOSE_ENOUGH * least_mse].min(initial=times[-1])
    return BestFit(float(np.abs(weights).max()), float(np.sqrt(least_mse)), float(time))


def _fit(inputs: Array, targets: Array, degree: int) -> Callable[[int | None], Array]:
    """A function that gives the fit's nets, from the inputs rounded to so many places, if any."""
    features = real_features(degree, inputs)
    weights = np.linalg.lstsq(features.T @ features, features.T @ targets, rcond=1e-11)[0]

    def nets(places: int | None) -> Array:
        if places is None:
            return features @ weights
        return real_features(degree, np.rint(inputs * 2**places) / 2**places) @ weights

    return nets


def _fewest_places(least: int, suffice: Callable[[int], object]) -> int:
    return next(filter(suffice, range(least, MOST_PLACES)), max(least, MOST_PLACES))
