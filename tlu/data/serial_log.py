"""Reads what a serial monitor captures: timestamps before the lines, and values after names."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from tlu.data.layout import SAMPLE_ROWS, Row, find_table
from tlu.data.spelling import is_number
from tlu.data.table import Hints, Table
from tlu.errors import InputError
from tlu.wording import counted, listed

_SAMPLE_BYTES = 1 << 16
_TIME = rb"(?:[\d/-]+[ T])?\d+:\d\d:\d\d(?:[.:]\d+)?"
_TIMESTAMP = re.compile(rb"(?m)^(?:%b *-?>|\[%b\](?![,;\t|])) *" % (_TIME, _TIME))
_NAMED_VALUE = re.compile(r"(?:([^\W\d][\w ./()\[\]-]{0,40}?) *[:=] *)?([^\s,;|]+)")


def without_timestamps(text: bytes) -> bytes:
    """Remove the `10:15:00.000 -> ` or `[10:15:00] ` that a monitor puts before each line."""
    return _TIMESTAMP.sub(b"", text) if _TIMESTAMP.search(text, 0, _SAMPLE_BYTES) else text


def names_its_values(text: bytes) -> bool:
    """Whether most lines are like `x:503,y:498`, as Arduino's plotter takes them."""
    return bool(_usual_names(text))


def read(text: bytes, hints: Hints) -> Table:
    names = _usual_names(text)
    notes = []

    def rows() -> Iterator[Row]:
        started = False
        for count, (line, found, values) in enumerate(_lines(text)):
            if found == names:
                if not started:
                    if count:
                        notes.append(f"skipped {counted(count, 'line')} above the readings")
                    yield 0, list(names)
                started = True
                yield line, values
            elif started:
                raise InputError(f"line {line} does not have the values {listed(names)}, in order")

    table = find_table(rows(), replace(hints, header=True))
    return replace(table, notes=(*notes, *table.notes))


def _usual_names(text: bytes) -> tuple[str, ...]:
    sample = list(islice(_lines(text), SAMPLE_ROWS))
    counts = Counter(names for _, names, values in sample if _are_readings(names, values))
    return next((names for names, count in counts.items() if 2 * count > len(sample)), ())


def _are_readings(names: tuple[str, ...], values: list[str]) -> bool:
    return all(names) and 2 * sum(map(is_number, values)) >= len(values)


def _lines(text: bytes) -> Iterator[tuple[int, tuple[str, ...], list[str]]]:
    """Each line's number, names and values. A value that has no name gets an empty one."""
    for line, typed in enumerate(io.TextIOWrapper(io.BytesIO(text), "utf-8"), 1):
        if not typed.startswith("#") and (pairs := _NAMED_VALUE.findall(typed)):
            yield line, tuple(name for name, _ in pairs), [value for _, value in pairs]
