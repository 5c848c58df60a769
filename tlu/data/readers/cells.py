"""Has Polars split rows into columns and parse their numbers."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np
import polars as pl

from tlu.data.column import Cells
from tlu.data.spelling import as_number, is_number, tidy
from tlu.data.table import Hints, Table, require_size
from tlu.errors import InputError, spelled

Row = tuple[int, list[str]]
"""A line's number, and the cells that start on that line."""

SAMPLE_ROWS = 60
"""How many rows are looked at to make a guess about the whole file."""

_BLOCK_BYTES = 1 << 22  # a block at a time, so that Polars never holds a whole file's numbers
_EXACT_UP_TO = 2**53


def split(
    text: bytes, skip: int, width: int, hints: Hints, separator: str = ",", quote: str = '"'
) -> list[Cells] | None:
    """The columns below the first `skip` lines, with a short row padded with empty cells.

    None if a row is too long, or is not on one line, or has a stray quote.
    """
    rows = text.count(b"\n") + (not text.endswith(b"\n")) - skip
    require_size(rows, width)
    as_text = dict.fromkeys(map(str, range(width)), pl.String)

    def blocks(types: Mapping[str, type[pl.DataType]], size: int) -> Iterator[pl.DataFrame]:
        start = sum(map(len, islice(io.BytesIO(text), skip)))
        while start < len(text):
            stop = text.find(b"\n", start + size) + 1 or len(text)
            # Without a line before it, a block that starts with "x^" would pass for zlib's.
            yield pl.read_csv(
                b"\n" + memoryview(text)[start:stop],
                skip_lines=1,
                has_header=False,
                separator=separator,
                quote_char=quote,
                schema={**as_text, **types},
            )
            start = stop

    # Columns that start with numbers are parsed as they are split, in the least room that works.
    for kind in (pl.String,) if hints.exact else (pl.Int16, pl.Float64, pl.String):
        with suppress(pl.exceptions.PolarsError):
            numeric = [] if kind is pl.String else _numeric(blocks({}, _BLOCK_BYTES >> 6))
            numbers = np.empty((len(numeric), rows), np.float32 if kind is pl.Int16 else float)
            columns = _joined(blocks(dict.fromkeys(numeric, kind), _BLOCK_BYTES), numeric, numbers)
            if not columns:
                continue
            # Where "1,5" is a number, "1.200" may be a thousand times what was parsed.
            has_commas = hints.decimal == "," or _numbers_with(",", columns.values())
            if not (kind is pl.Float64 and has_commas):
                return [columns[name] for name in as_text]
    return None


def gather(rows: Iterable[Row], width: int, hints: Hints) -> tuple[list[Cells], np.ndarray]:
    """The columns of rows that another reader has found, and the rows' line numbers."""
    text = io.TextIOWrapper(io.BytesIO(), "utf-8", errors="replace", newline="")
    writer = csv.writer(text)
    lines = []
    for line, cells in rows:
        lines.append(line)
        writer.writerow(map(tidy, cells) if "\n" in "".join(cells) else cells)
    text.flush()
    if not (columns := split(text.buffer.getvalue(), 0, width, hints)):
        raise InputError("it has a header but no rows")
    return columns, np.array(lines)


def as_table(
    names: Sequence[str] | None, cells: list[Cells], lines: np.ndarray, hints: Hints
) -> Table:
    """A table of cells that people typed, with either decimal mark."""
    decimal = hints.decimal or _decimal_mark(cells, lines)
    table = Table.of(names, cells, lines, decimal)
    return replace(table, notes=["read commas as decimal marks"] if decimal == "," else [])


def _numeric(blocks: Iterator[pl.DataFrame]) -> list[str]:
    """The columns that have only plain numbers and empty cells in the first block."""
    block = next(blocks, pl.DataFrame())
    numbers = block.select(pl.all().str.strip_chars_start().cast(float, strict=False))
    return [cells.name for cells in block if cells.null_count() == numbers[cells.name].null_count()]


def _joined(
    blocks: Iterator[pl.DataFrame], numeric: list[str], numbers: np.ndarray
) -> dict[str, Cells] | None:
    """Whole columns by name. The `numeric` ones fill the array of `numbers`, if they suit it."""
    texts, top = [], 0
    for block in blocks:
        if numeric:
            of_numbers = block[numeric]
            values, gaps = of_numbers.to_numpy(), sum(of_numbers.null_count().row(0))
            # A float cannot tell long codes apart, nor `NAN` from an empty cell.
            if np.count_nonzero(abs(values) < _EXACT_UP_TO) + gaps < values.size:
                return None
            numbers[:, top : top + len(block)] = values.T
        texts.append(block.drop(numeric).fill_null(""))
        top += len(block)
    if not texts or top != numbers.shape[1]:
        return None
    return {**pl.concat(texts).to_dict(), **dict(zip(numeric, numbers, strict=True))}


def _numbers_with(mark: str, columns: Iterable[Cells]) -> dict[str, int]:
    """Each text column's first few numbers that hold the mark, and their rows."""
    marked = {
        tidy(column[row]): row
        for column in columns
        if isinstance(column, pl.Series)
        for row in column.str.contains(mark, literal=True).arg_true().head(SAMPLE_ROWS)
    }
    return {cell: row for cell, row in marked.items() if is_number(cell)}


def _decimal_mark(columns: list[Cells], lines: np.ndarray) -> str:
    """Whether one and a half is 1.5 or 1,5: the mark under which more cells are numbers."""
    if not (with_commas := _numbers_with(",", columns)):
        return "."
    sample = [*with_commas, *_numbers_with(".", columns)]
    by_point, by_comma = ({cell for cell in sample if as_number(cell, mark)} for mark in ".,")
    if by_point == by_comma:
        cell, row = next(iter(with_commas.items()))
        raise InputError(
            f"line {lines[row]}: the comma in {cell!r} may mark decimals or thousands; say which "
            f"is the decimal mark with {spelled('decimal', ',')} or {spelled('decimal', '.')}"
        )
    return "," if len(by_comma) > len(by_point) else "."
