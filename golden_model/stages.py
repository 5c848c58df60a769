"""From what arrives at the ports to what the weights multiply. Arrays have a line per row."""

from typing import Any, assert_never

import numpy as np

from tlu.golden_model.frame import frame_features
from tlu.machine import Array, integer_type
from tlu.spec import Spec
from tlu.spec.formats import Format
from tlu.spec.stages import Frame, Products, RawScaling, Stage, Tables, Window


class Stages:
    """A core's stages, just after a reset. A window or a frame keeps rows for the next call."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self._earlier: Array | None = None

    def apply(self, x: Array, up_to: Stage | None = None) -> tuple[Array, Array | None]:
        """The rows' features and, if the core scales them, how many of each row's it clipped."""
        spec, clipped = self.spec, None
        for stage, source, result in zip(spec.stages, spec.vectors, spec.vectors[1:], strict=False):
            dtype = integer_type(result.format.width)
            match stage:
                case RawScaling():
                    x, clipped = scale(stage, x)
                case Window():
                    x, self._earlier = slide(stage, x.astype(dtype), self._earlier)
                case Frame():
                    x = x if self._earlier is None else np.vstack([self._earlier, x])
                    self._earlier = x[len(x) - len(x) % stage.length :].copy()
                    x = frame_features(stage, source.format.width, x)
                case Products():
                    assert isinstance(source.format, Format)
                    x = multiply(stage, x.astype(dtype), one=source.format.one)
                case Tables():
                    x = addresses(stage, x.astype(integer_type(source.format.width + 1)))
                case _:
                    assert_never(stage)
            if stage is up_to:
                break
        return x, clipped


def scale(stage: RawScaling, codes: Array) -> tuple[Array, Array]:
    """Raw codes as inputs, and how many of each row's were clipped."""
    into = stage.format
    inputs = np.empty(codes.shape, integer_type(into.width))
    clipped = np.zeros(len(codes), np.int64)
    for k, (offset, gain) in enumerate(zip(stage.offsets, stage.gains, strict=True)):
        distinct, places = np.unique(codes[:, k], return_inverse=True)
        # Python rounds a fraction to nearest, ties to even.
        exact = np.array([round((c - offset) * gain * into.one) for c in distinct.tolist()], object)
        kept = np.clip(exact, into.lowest, into.highest)
        inputs[:, k] = kept.astype(inputs.dtype)[places]
        clipped += (kept != exact)[places]
    return inputs, clipped


def slide(stage: Window, samples: Array, earlier: Array | None = None) -> tuple[Array, Array]:
    """The window that each sample ends, and the samples that are `earlier` for the next call."""
    kept = stage.length - 1
    if earlier is None:
        earlier = np.zeros((kept, samples.shape[1]), samples.dtype)
    log = np.vstack([earlier, samples])
    windows = np.hstack([log[kept - age : len(log) - age] for age in range(stage.length)])
    return windows, log[len(log) - kept :]


def multiply(stage: Products, x: Array, *, one: Any) -> Array:
    """Shorter products are multiplied by the value `one`, so that all count the same step."""
    terms = stage.terms(x.shape[1])
    products = np.empty((len(x), len(terms)), x.dtype)
    for j, term in enumerate(terms):
        products[:, j] = x[:, term].prod(axis=1) * one ** (stage.degree - len(term))
    return products


def addresses(stage: Tables, x: Array) -> Array:
    """Each table's address. The type of `x` must hold the sum of two inputs."""
    inputs = np.ascontiguousarray(x.T)
    found = np.zeros((stage.count, len(x)), np.uint16)
    for number, (first, sign, second, threshold) in enumerate(stage.wiring):
        table, bit = divmod(number, stage.bits)
        fires = inputs[first] + sign * inputs[second] > threshold
        found[table] |= fires.astype(np.uint16) << bit
    return found.T


def weight_indices(stage: Tables, addresses: Array) -> Array:
    """Where the addressed weights are among a unit's, which lie table after table."""
    first_places = np.arange(stage.count, dtype=np.uint32) * stage.places
    return np.add(addresses, first_places, order="C")


def with_bias(features: Array, one: Any, dtype: Any) -> Array:
    """The features, and after them the bias's input."""
    extended = np.full((len(features), features.shape[1] + 1), one, dtype)
    extended[:, :-1] = features
    return extended


def real_features(degree: int, inputs: Array) -> Array:
    """What the weights multiply, the bias's 1 included, from scaled inputs in floating point."""
    features = multiply(Products(degree), inputs, one=1.0) if degree > 1 else inputs
    return with_bias(features, 1.0, float)
