"""Signed integers of any size to and from little-endian bytes."""

import numpy as np

from tlu.machine import Array


def to_bytes(values: Array, size: int) -> Array:
    """A row of bytes for each row of `values`, `size` to a value."""
    if size <= 8:
        return np.ascontiguousarray(values, f"<i{size}").view(np.uint8)
    packed = b"".join(int(value).to_bytes(size, "little", signed=True) for value in values.flat)
    return np.frombuffer(packed, np.uint8).reshape(len(values), values.shape[1] * size)


def from_bytes(rows: Array, size: int) -> Array:
    """The inverse of `to_bytes`, for sizes that are a multiple of 8."""
    words = size // 8
    values = rows.view("<i8")[:, words - 1 :: words]
    for word in reversed(range(words - 1)):
        values = values.astype(object) << 64 | rows.view("<u8")[:, word::words].astype(object)
    return values
