"""Sizes past which a job is refused at once. `docs/reference.md` lists them for users."""

from tlu.errors import InputError, OptionError

ROWS = 1 << 24
CELLS = 1 << 29
INPUTS = 4096
FRAME = 1 << 16
PLAIN_INPUTS = 128
CLASSES = 256
UNITS = 1024
DEGREE = 8
WEIGHTS = 1 << 18
ADDER_GRAPH_WEIGHTS = 1 << 13
TABLES = 8192
TABLE_BITS = 12
TABLE_WEIGHTS = 1 << 24
TABLE_CELLS = 1 << 31
FORMAT_BITS = 512
FLOOR_BITS = 32
DECIMAL_EXPONENT = 100
EPOCHS = 10_000_000


def require_between(name: str, value: int, low: int, high: int) -> None:
    if not low <= value <= high:
        raise InputError(f"{name} must be from {low:,} to {high:,}, not {value:,}")


def require_option(field: str, value: int, low: int, high: int) -> None:
    if not low <= value <= high:
        raise OptionError(field, f"must be from {low:,} to {high:,}, not {value:,}")
