"""Integers side by side in one word, as ports and buses carry them."""

from collections.abc import Iterable


def joined(values: Iterable[int], width: int) -> int:
    """The first value in the lowest bits, and negative ones in two's complement."""
    return sum(value % (1 << width) << k * width for k, value in enumerate(values))


def slot_size(width: int) -> int:
    """Bytes for a value of this many bits: 1, 2, 4, or a multiple of 8."""
    return next((size for size in (1, 2, 4) if width <= 8 * size), -(-width // 64) * 8)
