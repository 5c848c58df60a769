"""Reads CSV and its relatives, whatever separates the cells.

Polars splits a file whose every line is a whole row. Python's `csv`, which can say what is on which
line, splits the first lines of any file, and all the lines of an untidy one.
"""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import compress, islice

import numpy as np

from tlu.data.column import Cells
from tlu.data.readers.cells import SAMPLE_ROWS, Row, split
from tlu.data.readers.layout import UnevenRowsError, empty_cells, find_table
from tlu.data.spelling import is_number, tidy
from tlu.data.table import Hints, Table
from tlu.errors import InputError

_SAMPLE_BYTES = 1 << 18
_SINGLE_QUOTED = re.compile(rb"(?m)(^|[,;\t| ])'[^'\n]*'([,;\t| \r]|$)")
_SPACES_AFTER_QUOTE = re.compile(r'" +(?=[,;\t|\r\n]|\Z)')


def read(text: bytes, hints: Hints) -> Table:
    start = text[:_SAMPLE_BYTES]
    if re.search(rb"\r[^\n]", start):
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    quote = "'" if b'"' not in start and _SINGLE_QUOTED.search(start) else '"'
    separator = _separator(text, quote)
    may_be_cut = not (hints.exact or text.endswith((b"\n", b"\r")))

    def table_in(text: bytes) -> Table:
        whole_rows = partial(_whole_rows, text, separator, quote, hints)
        return find_table(_rows(text, separator, quote), hints, whole_rows, may_be_cut=may_be_cut)

    if separator == " ":
        text = _unaligned(text, " ")
    try:
        return table_in(text)
    except UnevenRowsError:
        # Several tabs in a row may be there to align the columns, and not around empty cells.
        if separator == "\t":
            with suppress(UnevenRowsError):
                return table_in(_unaligned(text, "\t"))
        raise


def _whole_rows(
    text: bytes, separator: str, quote: str, hints: Hints, skip: int, width: int
) -> list[Cells] | None:
    """The columns below the first `skip` lines, if each of the other lines has `width` cells."""
    if not (columns := split(text, skip, width, hints, separator, quote)):
        return None
    texts = [column for column in columns if not isinstance(column, np.ndarray)]
    if any(column.str.contains(f"[{quote}\r]").any() for column in texts):  # perhaps split wrongly
        return None
    ending = text[-_SAMPLE_BYTES:]
    blank_at_end = max(ending[len(ending.rstrip()) :].count(b"\n") - 1, 0)
    columns = [column[: len(column) - blank_at_end] for column in columns]
    # Polars pads a short row, so a line whose last cell came out empty has its cells counted.
    if (padded := empty_cells(columns[-1])).any():
        suspects = compress(islice(io.BytesIO(text), skip, None), padded)
        rows = _rows(b"".join(suspects), separator, quote, strict=False)
        if any(len(cells) != width for _, cells in rows):
            return None
    return columns if len(columns[0]) else None


def _unaligned(text: bytes, separator: str) -> bytes:
    """The text with just one space, or one tab, between cells."""
    lines = io.TextIOWrapper(io.BytesIO(text), "utf-8")
    rows = (line.split(None if separator == " " else separator) for line in lines)
    unaligned = io.BytesIO()
    for cells in rows:
        unaligned.write(separator.join(filter(str.strip, cells)).rstrip().encode() + b"\n")
    return unaligned.getvalue()


def _separator(text: bytes, quote: str) -> str:
    """Of the separators that split most lines, the one that leaves the most text as numbers."""
    start = b"".join(islice(io.BytesIO(text), 10 * SAMPLE_ROWS))
    samples = {separator: _sample(start, separator, quote) for separator in "\t;|,"}
    samples[" "] = _sample(_unaligned(start, " "), " ", quote)
    scores = {
        separator: sum(len(c) for row in rows[-10:] for c in row[:200] if is_number(tidy(c)))
        for separator, rows in samples.items()
        if 2 * sum(len(row) > 1 for row in rows) >= len(rows) > 0
    }
    # Spaces also occur inside words, so they separate only numbers that nothing else does.
    spaces_part_numbers = scores.pop(" ", 0) > 0
    is_aligned = scores == {"\t": 0} and len(set(map(len, samples[" "][-10:]))) == 1
    if spaces_part_numbers and (not scores or is_aligned):
        return " "
    return max(scores, key=scores.__getitem__, default=",")


def _sample(text: bytes, separator: str, quote: str) -> list[list[str]]:
    rows = (cells for _, cells in _rows(text, separator, quote, strict=False) if any(cells))
    sample: list[list[str]] = []
    with suppress(InputError):  # a wrong separator may well make the text unreadable
        sample.extend(islice(rows, SAMPLE_ROWS))
    return sample


def _rows(text: bytes, separator: str, quote: str, *, strict: bool = True) -> Iterator[Row]:
    lines = io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="")
    # Strict parsing catches a quote left open, but would also refuse spaces after a closing one.
    reader = csv.reader(
        (_SPACES_AFTER_QUOTE.sub('"', line) if '" ' in line else line for line in lines),
        delimiter=separator,
        quotechar=quote,
        skipinitialspace=True,
        strict=strict,
    )
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line} has an unmatched quote or a huge cell ({error})") from None
