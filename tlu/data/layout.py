"""Finds the table in rows of cells: past any title, under its header, without blank rows."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, dropwhile, islice, tee
from statistics import multimode

import numpy as np

from tlu.data.column import CELL_BREAK, Column
from tlu.data.decimal_mark import decimal_mark
from tlu.data.header import distinct_names, first_row, is_comment
from tlu.data.spelling import is_number, tidy
from tlu.data.table import Hints, Table, require_size
from tlu.errors import InputError
from tlu.wording import counted

Row = tuple[int, list[str]]  # a line number, and the cells that start on that line
Cells = str | np.ndarray  # a column's, as `Column.packed` holds them

SAMPLE_ROWS = 60
_TOTALS = ("total", "totals", "total:", "grand total", "sum")
_CHUNK_ROWS = 128  # few enough to stay in the processor's cache


class UnevenRowsError(InputError):
    """The rows and the header do not all have the same number of cells."""


def find_table(
    rows: Iterable[Row],
    hints: Hints,
    numbers_from: Callable[[int], list[np.ndarray]] = lambda line: [],
) -> Table:
    """`numbers_from` is a shortcut: the columns from a line on, if they hold only numbers."""
    head, rows = _peek(rows)
    if not head:
        raise InputError("the file is empty")
    require_size(len(head), max(len(cells) for _, cells in head))
    sample = [[tidy(cell) for cell in cells] for _, cells in head]
    widths = [len(cells) for cells in sample if not is_comment(cells)]
    width = max(multimode([count for count in widths if count > 1] or [1]))
    start, header = first_row(sample, width, hints)
    named = header is not None

    notes = [f"skipped {counted(start, 'line')} of title above the table"] if start else []
    top = head[start][0]
    if hints.keep_empty_rows and not named and top > 1:
        notes.append(f"took line {top} as the first row")
    cells: list[Cells] = [*numbers_from(top + named)]
    if len(cells) == width:
        lines, decimal = top + named + np.arange(len(cells[0])), "."
    else:
        rows = dropwhile(lambda row: row[0] < top + named, rows)
        lines, texts = gather(_body(rows, width, hints, notes), width)
        cells, decimal = [*texts], hints.decimal or decimal_mark(lines, texts)
    names = _aligned(header, top, cells) if header else [""] * width
    if not (hints.like and len(hints.like.fields) == width and not named):
        names, cells = _without_margins(names, cells)
    if decimal == ",":
        notes.append("read commas as decimal marks")
    if named and hints.header is None and is_comment(sample[start]):
        notes.append(f"took the comment on line {top} as the header; --no-header skips it")
    elif named and hints.header is None and not any(map(is_number, chain(*sample[start + 1 :]))):
        notes.append(f"took line {top} as the header; --no-header reads it as a row")

    columns = (
        Column(name, position, cells[position], lines, decimal)
        for position, name in enumerate(distinct_names(names))
    )
    table = Table(tuple(columns), named, tuple(notes), not named and hints.header is None)
    return _without_total(table, cells[0]) if isinstance(cells[0], str) else table


def gather(rows: Iterator[Row], width: int) -> tuple[np.ndarray, list[str]]:
    """The rows' line numbers, and each column's packed cells."""
    lines: list[int] = []
    pieces = []
    while chunk := list(islice(rows, _CHUNK_ROWS)):
        numbers, cells = zip(*chunk, strict=True)
        lines += numbers
        require_size(len(lines), width)
        pieces.append(list(map(CELL_BREAK.join, zip(*cells, strict=True))))
    if not lines:
        raise InputError("the file has a header but no rows")
    columns = list(map(CELL_BREAK.join, zip(*pieces, strict=True)))
    if any(column.count(CELL_BREAK) >= len(lines) for column in columns):
        raise InputError("a cell holds a NUL character")
    return np.array(lines), columns


def _peek(rows: Iterable[Row]) -> tuple[list[Row], Iterator[Row]]:
    """The first rows that hold something, and all the rows again."""
    ahead, again = tee(rows)
    return list(islice((row for row in ahead if _holds_values(row[1])), SAMPLE_ROWS)), again


def _body(rows: Iterable[Row], width: int, hints: Hints, notes: list[str]) -> Iterator[Row]:
    """The rows of data, each of `width` cells."""
    comments: list[int] = []
    empty: list[Row] = []  # held back, since those at the end are only a sheet's margin
    for line, cells in rows:
        if len(cells) > width and not _holds_values(cells[width:]):
            cells = cells[:width]
        if not _holds_values(cells):
            if len(cells) == width and hints.keep_empty_rows:
                empty.append((line, cells))
        elif len(cells) == width and not cells[0].startswith("# "):
            if empty:
                yield from empty
                empty.clear()
            yield line, cells
        elif is_comment(cells):
            comments.append(line)
        else:
            raise UnevenRowsError(f"line {line} has {counted(len(cells), 'value')}, not {width}")
    if comments:
        skipped = counted(len(comments), "comment")
        notes.append(f"skipped {skipped} among the rows, from line {comments[0]}")


def _holds_values(cells: list[str]) -> bool:
    return any(map(str.strip, cells))


def _aligned(names: list[str], line: int, cells: list[Cells]) -> list[str]:
    """A name, perhaps empty, for each column."""
    used = max(at for at, column in enumerate(cells, 1) if not _is_blank(column))
    if len(names) == used - 1 and _all_differ(cells[0]) and not _has_gap(cells[:used]):
        names = ["", *names]  # R's write.table puts no name over the row names
    if len(names) < used or "".join(names[len(cells) :]).strip():
        raise UnevenRowsError(
            f"the header on line {line} has {counted(len(names), 'name')}, "
            f"but the rows have {counted(len(cells), 'value')}"
        )
    return (names + [""] * len(cells))[: len(cells)]


def _all_differ(column: Cells) -> bool:
    cells = column.split(CELL_BREAK) if isinstance(column, str) else column
    return len(set(cells)) == len(cells)


def _has_gap(cells: list[Cells]) -> bool:
    """Whether every row has an empty cell, as where tabs align the columns."""
    is_empty = [[not cell for cell in c.split(CELL_BREAK)] for c in cells if isinstance(c, str)]
    return bool(np.any(is_empty, axis=0).all())


def _without_total(table: Table, first_column: str) -> Table:
    above, _, last = first_column.rpartition(CELL_BREAK)
    if not above or last in above or tidy(last).lower() not in _TOTALS:
        return table
    note = f"skipped the totals on line {table.columns[0].lines[-1]}"
    return replace(table.rows(np.arange(len(table)) < len(table) - 1), notes=(*table.notes, note))


def _is_blank(column: Cells) -> bool:
    return isinstance(column, str) and not column.strip(CELL_BREAK + " \t")


def _without_margins(names: list[str], cells: list[Cells]) -> tuple[list[str], list[Cells]]:
    """Drop the blank columns that a spreadsheet or a trailing separator leaves at the sides."""
    used = [at for at, name in enumerate(names) if name.strip() or not _is_blank(cells[at])]
    inside = slice(used[0], used[-1] + 1)
    return names[inside], cells[inside]
