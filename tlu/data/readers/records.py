"""Reads files in which each line names its values: JSON lines, and a serial monitor's log."""

import io
import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import dropwhile, islice

from tlu.data.readers.arrays import as_cell
from tlu.data.readers.cells import SAMPLE_ROWS, Row, as_table, gather
from tlu.data.spelling import is_number
from tlu.data.table import Hints, Table, require_size
from tlu.errors import InputError
from tlu.wording import listed

_TIME = rb"(?:[\d/-]+[ T])?\d+:\d\d:\d\d(?:[.:]\d+)?"
_TIMESTAMP = re.compile(rb"(?m)^(?:%b *-?>|\[%b\](?![,;\t|])) *" % (_TIME, _TIME))
_NAMED_VALUE = re.compile(r"(?:([^\W\d][\w ./()\[\]-]{0,40}?) *[:=] *)?([^\s,;|]+)")
_SAMPLE_BYTES = 1 << 16


def read_json_lines(text: bytes, hints: Hints) -> Table:
    orders = Counter(tuple(record) for _, record in _json_objects(text))
    usual = orders.most_common(1)[0][0]
    # Rarer keys go first, so that the usual last key is the default label.
    rare = dict.fromkeys(key for order in orders for key in order if key not in usual)
    names = [*rare, *usual]
    require_size(orders.total(), len(names))
    if not names:
        raise InputError("most of its objects are empty")
    rows = ((n, [as_cell(record.get(key)) for key in names]) for n, record in _json_objects(text))
    return as_table(names, *gather(rows, len(names), hints), hints)


def _json_objects(text: bytes) -> Iterator[tuple[int, dict[str, object]]]:
    decoder = json.JSONDecoder(parse_float=str, parse_int=str)  # which keeps numbers as typed
    for line, typed in _lines(text):
        try:
            record = decoder.decode(typed)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise InputError(f"line {line} is not a whole JSON object, as each line must be")
        yield line, record


def without_timestamps(text: bytes) -> bytes:
    """Remove the `10:15:00.000 -> ` or `[10:15:00] ` that a monitor puts before each line."""
    return _TIMESTAMP.sub(b"", text) if _TIMESTAMP.search(text, 0, _SAMPLE_BYTES) else text


def read_serial_log(text: bytes, hints: Hints) -> Table | None:
    """A table only if most lines are like `x:503,y:498`, as Arduino's plotter takes them."""
    sample = list(islice(_named_values(text), SAMPLE_ROWS))
    counts = Counter(
        names
        for _, names, values in sample
        if all(names) and 2 * sum(map(is_number, values)) >= len(values)
    )
    usual = next((names for names, count in counts.items() if 2 * count > len(sample)), None)
    if not usual:
        return None

    def differs(names: tuple[str, ...]) -> bool:
        return str(names).lower() != str(usual).lower()

    def rows() -> Iterator[Row]:
        for line, names, values in dropwhile(lambda row: differs(row[1]), _named_values(text)):
            if differs(names):
                raise InputError(f"line {line} does not have the values {listed(usual)}, in order")
            yield line, values

    cells, lines = gather(rows(), len(usual), hints)
    table = as_table(usual, cells, lines, hints)
    if differs(sample[0][1]):
        table.notes.append(f"skipped all above line {lines[0]}")
    return table


def _named_values(text: bytes) -> Iterator[tuple[int, tuple[str, ...], list[str]]]:
    """Each line's number, names and values. A value that has no name gets an empty one."""
    for line, typed in _lines(text):
        if pairs := _NAMED_VALUE.findall(typed):
            yield line, tuple(name for name, _ in pairs), [value for _, value in pairs]


def _lines(text: bytes) -> Iterator[tuple[int, str]]:
    """The numbered lines, but for blank ones and comments."""
    lines = enumerate(io.TextIOWrapper(io.BytesIO(text), "utf-8"), 1)
    return ((line, typed) for line, typed in lines if typed.strip() and typed[0] != "#")
