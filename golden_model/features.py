"""From what arrives at the ports to what the weights multiply."""

import numpy as np

from tlu.machine import Array
from tlu.settings import CoreSettings


def scale_codes(settings: CoreSettings, codes: Array) -> tuple[Array, Array]:
    """Raw codes as inputs, and how many of each row's were clipped."""
    assert settings.raw_input
    held = settings.input_format
    inputs = np.empty(codes.shape, object)
    clipped = np.zeros(len(codes), np.int64)
    scaling = zip(settings.raw_input.offsets, settings.raw_input.gains, strict=True)
    for k, (offset, gain) in enumerate(scaling):
        distinct, places = np.unique(codes[:, k], return_inverse=True)
        # Python rounds a fraction to nearest, ties to even.
        exact = np.array([round((c - offset) * gain * held.one) for c in distinct.tolist()], object)
        kept = np.clip(exact, held.lowest, held.highest)
        inputs[:, k] = kept[places]
        clipped += (kept != exact)[places]
    return inputs, clipped


def expand(settings: CoreSettings, inputs: Array, dtype: type, padding: int = 0) -> Array:
    """A column for each weight, all in the step of the longest product, and `padding` of zeros."""
    bias = settings.weights_per_unit - 1
    features: Array = np.zeros((len(inputs), bias + 1 + padding), dtype)
    features[:, bias] = settings.feature_one
    if settings.degree == 1:
        features[:, :bias] = inputs
        return features
    inputs = inputs.astype(dtype)
    for j, term in enumerate(settings.terms):
        to_step = settings.input_format.one ** (settings.degree - len(term))
        features[:, j] = inputs[:, term].prod(axis=1) * to_step
    return features


def real_features(settings: CoreSettings, inputs: Array) -> Array:
    """The same columns in floating point, from inputs that are real values."""
    return expand(settings, inputs * float(settings.input_format.one), float) / float(
        settings.feature_one
    )
