"""Drawing the kernels that look along a frame. It never looks at a target.

The idea is MiniRocket's (Dempster, Schmidt and Webb, 2021): kernels at every time scale, with
thresholds at quantiles of their own sums.
"""

import math

import numpy as np

from tlu.defaults.inputs import Inputs
from tlu.defaults.request import Request
from tlu.golden_model.frame import count_firings, cut, kernel_sums
from tlu.machine import Array
from tlu.seeds import stream
from tlu.spec.formats import Format
from tlu.spec.stages import Frame, Kernel

GRID = 9
"""A kernel's samples lie on so many evenly spaced places."""
LONGEST_SPAN = 256
"""The core keeps as many samples of each channel as a grid spans."""
LONE_SHARE = 1 / 16
"""Of kernels that look at one sample alone. The others cancel a signal's level."""
GOLDEN_RATIO = (1 + math.sqrt(5)) / 2
"""Its multiples, less their whole part, cover 0 to 1 evenly however many are taken."""
FRAMES, MOST_VALUES, SUMS = 256, 1 << 22, 1024
"""The frames to draw from, fewer if they are long; and the sums that are enough for a quantile."""


def choose_kernels(request: Request, inputs: Inputs) -> Frame | None:
    shape, summary = request.shape, request.summary
    if request.existing or not (shape.frame and shape.kernels):
        return request.existing.frame if request.existing else None
    random = stream(request.options.wiring_seed or 0, "kernels")
    count = min(FRAMES, MOST_VALUES // (shape.frame * shape.inputs) + 2)
    if summary.data:
        samples = inputs.frames(summary.data, shape.frame, random.permutation(summary.rows)[:count])
    else:
        samples = _noise((count, shape.frame, shape.inputs), inputs.format, random)
    return _fitted(shape.kernels, cut(samples, shape.frame, inputs.format.width), random)


def _fitted(count: int, frames: Array, random: np.random.Generator) -> Frame:
    channels, length, _ = frames.shape
    kernels, variances, first_share = [], [], random.random()
    for number, lags in enumerate(_lags(count, length, random)):
        turn, channel = divmod(number, channels)
        kernel = Kernel(channel, lags, threshold=0, centre=0)
        sums = np.sort(random.choice(kernel_sums(kernel, frames).ravel(), SUMS))
        share = (first_share + turn * GOLDEN_RATIO + channel / channels) % 1
        kernel = kernel._replace(threshold=int(sums[int(share * SUMS)]))
        counts = count_firings(kernel, frames)
        kernels.append(kernel._replace(centre=round(counts.mean())))
        variances.append(counts.var())
    # One scale for all, at which the counts' deviation is about 1. One each gains nothing.
    scale = round(math.log2(max(1, np.mean(variances))) / 2)
    # A centre of nearly 0 would cost every count a bit, when the length is a power of two.
    least = 1 << Frame(length, (), scale).dropped_bits
    return Frame(length, tuple(k._replace(centre=max(k.centre, least)) for k in kernels), scale)


def _noise(size: tuple[int, int, int], within: Format, random: np.random.Generator) -> Array:
    """With no data: frames of noise at every loudness and level that the format holds."""
    frames, _, channels = size
    octaves = random.uniform(0, min(within.width - 1, 8), (2, frames, 1, channels))
    level, loudness = within.highest / 2**octaves
    level *= random.choice([-1, 1], level.shape)
    noise = np.rint(level + loudness / 2 * random.standard_normal(size))
    return np.clip(noise, within.lowest, within.highest).reshape(-1, channels)


def _lags(count: int, length: int, random: np.random.Generator) -> list[tuple[int, ...]]:
    """The grids' spacings rise evenly on a log scale, until a grid spans the frame."""
    lone = int(count * LONE_SHARE)
    widest = max(1, (min(length, LONGEST_SPAN) - 1) / (GRID - 1))
    drawn: list[tuple[int, ...]] = [()] * lone
    for exponent in (np.arange(count - lone) + 0.5) / (count - lone):
        newest, *others = np.sort(random.permutation(min(GRID, length))[: 1 + Frame.LAGS])
        lags = (random.permutation(others) - newest) * int(widest**exponent)
        drawn.append(tuple(lags.tolist()))
    return drawn
