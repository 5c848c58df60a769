"""Reads a WAV file: a column for each channel, with the samples' codes as they are stored."""

import io
import warnings
from dataclasses import replace

import numpy as np
from scipy.io import wavfile

from tlu.data.column import Places
from tlu.data.schema import Sampling
from tlu.data.table import Table
from tlu.errors import InputError


def read(content: bytes) -> Table:
    try:
        # SciPy warns of the tags that recorders add, and of a length that they never filled in.
        with warnings.catch_warnings(action="ignore", category=wavfile.WavFileWarning):
            rate, samples = wavfile.read(io.BytesIO(content))
    except Exception as error:  # SciPy's parser lets many kinds through
        raise InputError(f"it is a damaged or compressed WAV file ({error})") from None
    if not samples.size:
        raise InputError("it has no samples")
    channels = np.atleast_2d(samples.T)
    bits = 8 * samples.itemsize
    # SciPy gives 24-bit samples at the top of 32 bits. The format chunk has their real size.
    at = content.index(b"fmt ") + 20
    if samples.dtype.kind == "i" and content[at] == 3 * len(channels):
        channels, bits = channels >> 8, 24
    is_float = samples.dtype.kind == "f"
    names = [f"channel {number}" for number in range(1, len(channels) + 1)]
    places = Places(np.arange(len(samples)) + 1, "sample")
    table = Table.of(names, list(channels.astype(float) if is_float else channels), places)
    sampling = Sampling(rate, f"{bits}-bit float" if is_float else f"{bits}-bit")
    return replace(table, named=False, sampling=sampling)
