"""Counting how often each kernel fires along a frame.

Frames are held as channels × samples × frames, so that each step works on all frames at once.
"""

import numpy as np

from tlu.machine import Array, integer_type
from tlu.spec.stages import Frame, Kernel


def cut(samples: Array, length: int, width: int) -> Array:
    """The whole frames in a stream of `width`-bit samples, with room for a kernel's sums."""
    whole = samples[: len(samples) // length * length]
    frames = whole.reshape(-1, length, samples.shape[1])
    return frames.T.astype(integer_type(width + 3), order="C")


def kernel_sums(kernel: Kernel, frames: Array) -> Array:
    """samples × frames: what the kernel compares with its threshold."""
    x = frames[kernel.channel]
    sums = x.copy()
    for combine, lag in zip((np.subtract, np.add, np.subtract), kernel.lags, strict=False):
        combine(sums[lag:], x[: len(x) - lag], out=sums[lag:])
    return sums


def count_firings(kernel: Kernel, frames: Array) -> Array:
    fires = kernel_sums(kernel, frames) > kernel.threshold
    return fires.sum(axis=0, dtype=integer_type(len(fires).bit_length() + 1))


def frame_features(stage: Frame, width: int, samples: Array) -> Array:
    """A line for each whole frame of `samples`."""
    frames = cut(samples, stage.length, width)
    features = np.empty((frames.shape[2], len(stage.kernels)), integer_type(stage.format.width))
    for k, kernel in enumerate(stage.kernels if len(features) else ()):
        centred = count_firings(kernel, frames) - kernel.centre
        features[:, k] = np.rint(centred / 2**stage.dropped_bits).astype(int)  # ties go to even
    return features
