"""Integers side by side in one word or in a line of bytes, as ports and buses carry them.

The first value is always lowest, and negative ones are in two's complement.
"""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray


def joined(values: Iterable[int], width: int) -> int:
    return sum(value % (1 << width) << k * width for k, value in enumerate(values))


def split(word: int, width: int, count: int) -> list[int]:
    """The inverse of `joined`, for unsigned values."""
    return [(word >> k * width) % (1 << width) for k in range(count)]


def wrapped(value: int, width: int) -> int:
    """What is left of `value` in a signed number of so many bits."""
    half = 1 << width - 1
    return (value + half) % (2 * half) - half


def slot_size(width: int) -> int:
    """Bytes for a value of this many bits: 1, 2, 4, or a multiple of 8."""
    return next((size for size in (1, 2, 4) if width <= 8 * size), -(-width // 64) * 8)


def to_bytes(table: NDArray[Any], size: int) -> NDArray[np.uint8]:
    """A line of bytes for each line of `table`, with `size` bytes to a value."""
    if size in (1, 2, 4, 8) and table.dtype != object:
        return np.ascontiguousarray(table, f"<i{size}").view(np.uint8)
    values = (int(value) % (1 << 8 * size) for value in table.flat)
    content = b"".join(value.to_bytes(size, "little") for value in values)
    return np.frombuffer(content, np.uint8).reshape(len(table), table.shape[1] * size)


def from_bytes(lines: NDArray[Any], size: int) -> NDArray[Any]:
    """The inverse of `to_bytes`, for signed values. Past 8 bytes they are Python's integers."""
    piece = math.gcd(size, 8)
    pieces = size // piece
    table = lines.view(f"<i{piece}")[:, pieces - 1 :: pieces].astype(np.int64, copy=False)
    for lower in reversed(range(pieces - 1)):
        lower_bits = lines.view(f"<u{piece}")[:, lower::pieces].astype(object)
        table = table.astype(object) << 8 * piece | lower_bits
    return table
