"""Reads CSV and its relatives, whatever separates the cells."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice

import numpy as np

from tlu.data import serial_log
from tlu.data.column import compact
from tlu.data.layout import SAMPLE_ROWS, Row, UnevenRowsError, find_table
from tlu.data.spelling import is_number, tidy
from tlu.data.table import Hints, Table, require_size
from tlu.errors import InputError

_SAMPLE_BYTES = 1 << 18
_BLOCK_BYTES = 1 << 15  # few enough to stay in the processor's cache
_SINGLE_QUOTED = re.compile(rb"(?m)(^|[,;\t| ])'[^'\n]*'([,;\t| \r]|$)")
_WHOLE_NUMBERS = re.compile(rb"[-+\d\s,;|]*+")
_EXACT_UP_TO = 2**53


def read(text: bytes, hints: Hints) -> Table:
    text = serial_log.without_timestamps(text)
    if serial_log.names_its_values(text):
        return serial_log.read(text, hints)
    # Strict parsing catches a quote left open, but would also refuse spaces after a closing one.
    text = re.sub(rb'" +(?=[,;\t|\r\n]|\Z)', b'"', text)
    start = text[:_SAMPLE_BYTES]
    quote = "'" if b'"' not in start and _SINGLE_QUOTED.search(start) else '"'
    separator = _separator(text, quote)
    shortcut = partial(_plain_numbers, text, separator, hints)
    try:
        return find_table(_rows(text, separator, quote), hints, shortcut)
    except UnevenRowsError as error:
        if separator != "\t":
            raise
        # Several tabs in a row may be there to align the columns, and not around empty cells.
        rows = ((n, list(filter(str.strip, cells))) for n, cells in _rows(text, separator, quote))
        try:
            return find_table(rows, hints)
        except UnevenRowsError:
            raise error from None


def _plain_numbers(text: bytes, separator: str, hints: Hints, first_line: int) -> list[np.ndarray]:
    """The columns, read quickly, or none unless each line is a row of plain numbers."""
    rows = text.count(b"\n") + (not text.endswith(b"\n")) - (first_line - 1)
    if hints.exact or hints.decimal == "," or rows < SAMPLE_ROWS:
        return []
    stream = io.BytesIO(text)
    rows_start = sum(map(len, islice(stream, first_line - 1)))
    delimiter = None if separator == " " else separator
    try:
        # Whole numbers, such as pixels and a sensor's codes, are read the fastest of all.
        if _WHOLE_NUMBERS.fullmatch(text, rows_start):
            numbers = np.loadtxt(stream, np.int64, comments=None, delimiter=delimiter, ndmin=2)
        else:
            numbers = np.vstack(list(_blocks_of_decimals(stream, delimiter)))
    except ValueError:
        return []
    require_size(*numbers.shape)
    # Blank lines would upset the line numbers, and a float cannot tell long codes apart.
    if len(numbers) != rows or not -_EXACT_UP_TO < numbers.min() <= numbers.max() < _EXACT_UP_TO:
        return []
    return [compact(column.astype(np.float64)) for column in numbers.T]


def _blocks_of_decimals(stream: io.BytesIO, delimiter: str | None) -> Iterator[np.ndarray]:
    """Twice as fast as `np.loadtxt`. A word or an uneven row raises `ValueError`."""
    from fastnumbers import try_array

    mark = delimiter.encode() if delimiter else None
    while lines := stream.readlines(_BLOCK_BYTES):
        rows = [line.split(mark) for line in lines]
        if len(set(map(len, rows))) > 1:
            raise ValueError("the rows are uneven")
        yield try_array(list(chain.from_iterable(rows))).reshape(len(rows), -1)


def _separator(text: bytes, quote: str) -> str:
    """Of the separators that split most lines, the one that leaves the most text as numbers."""
    samples = {separator: _sample(text, separator, quote) for separator in "\t;|, "}
    scores = {
        separator: _numeric_characters(rows)
        for separator, rows in samples.items()
        if 2 * sum(len(row) > 1 for row in rows) >= len(rows) > 0
    }
    # Spaces also occur inside words, so they separate only numbers that nothing else does.
    spaces_part_numbers = scores.pop(" ", 0) > 0
    is_aligned = scores == {"\t": 0} and len(set(map(len, samples[" "][-10:]))) == 1
    if spaces_part_numbers and (not scores or is_aligned):
        return " "
    return max(scores, key=scores.__getitem__, default=",")


def _numeric_characters(rows: list[list[str]]) -> int:
    return sum(len(cell) for row in rows[-10:] for cell in row[:200] if is_number(tidy(cell)))


def _sample(text: bytes, separator: str, quote: str) -> list[list[str]]:
    rows = (cells for _, cells in _rows(text, separator, quote, strict=False) if any(cells))
    sample: list[list[str]] = []
    with suppress(InputError):  # a wrong separator may well make the text unreadable
        sample.extend(islice(rows, SAMPLE_ROWS))
    return sample


def _rows(text: bytes, separator: str, quote: str, *, strict: bool = True) -> Iterator[Row]:
    stream = io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="")
    reader = csv.reader(
        (" ".join(line.split()) for line in stream) if separator == " " else stream,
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
