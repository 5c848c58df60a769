"""Finds the table in rows of cells: past any title, under its header, without blank rows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, dropwhile, islice, tee
from statistics import median_high, multimode

import numpy as np

from tlu.data.decimal_mark import decimal_mark
from tlu.data.spelling import as_label, is_number, is_word, tidy
from tlu.data.table import CELL_BREAK, Column, Hints, Table, require_size, unnamed
from tlu.errors import InputError
from tlu.wording import counted

Row = tuple[int, list[str]]  # a line number, and the cells that start on that line

SAMPLE_ROWS = 60
_TOTALS = ("total", "totals", "total:", "grand total", "sum")
_CHUNK_ROWS = 128  # few enough to stay in the processor's cache


def find_table(rows: Iterable[Row], hints: Hints) -> Table:
    head, rows = _peek(rows)
    if not head:
        raise InputError("the file is empty")
    require_size(len(head), max(len(cells) for _, cells in head))
    sample = [[tidy(cell) for cell in cells] for _, cells in head]
    widths = [len(cells) for cells in sample if not _is_comment(cells)]
    width = max(multimode([count for count in widths if count > 1] or [1]))
    start, named = _first_row(sample, width, hints)

    notes = [f"skipped {counted(start, 'line')} of title above the table"] if start else []
    top = head[start][0]
    if hints.keep_empty_rows and not named and top > 1:
        notes.append(f"took line {top} as the first row")
    rows = dropwhile(lambda row: row[0] < top + named, rows)
    lines, cells = gather(_body(rows, width, hints, notes), width)
    names = _aligned(head[start], cells) if named else [""] * width
    if not (hints.like and len(hints.like.fields) == width and not named):
        names, cells = _without_margins(names, cells)
    decimal = hints.decimal or decimal_mark(lines, cells)
    if decimal == ",":
        notes.append("read commas as decimal marks")
    if named and hints.header is None and not any(map(is_number, chain(*sample[start + 1 :]))):
        notes.append(f"took line {top} as the header; --no-header reads it as a row")

    columns = (
        Column(name, position, cells[position], lines, decimal)
        for position, name in enumerate(distinct_names(names))
    )
    table = Table(tuple(columns), named, tuple(notes), not named and hints.header is None)
    return _without_total(table, cells[0])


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


def distinct_names(names: Sequence[str]) -> list[str]:
    distinct: dict[str, None] = {}
    for position, typed in enumerate(names):
        name = tidy(typed) or unnamed(position)
        while name in distinct:
            name = f"{name} ({unnamed(position)})"
        distinct[name] = None
    return list(distinct)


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
        elif _is_comment(cells):
            comments.append(line)
        else:
            raise InputError(f"line {line} has {counted(len(cells), 'value')}, not {width}")
    if comments:
        skipped = counted(len(comments), "comment")
        notes.append(f"skipped {skipped} among the rows, from line {comments[0]}")


def _holds_values(cells: list[str]) -> bool:
    return any(map(str.strip, cells))


def _first_row(sample: list[list[str]], width: int, hints: Hints) -> tuple[int, bool]:
    """Where the table starts, and whether it starts with a header."""
    filled = [0 if any(row[width:]) else sum(map(bool, row)) for row in sample]
    usual = median_high(filled[len(filled) // 2 :])
    full = next(
        (at for at, count in enumerate(filled) if count >= usual and not _is_comment(sample[at])), 0
    )
    start = next((at for at in range(full) if not _is_title(sample[at], sample[full:])), full)
    # A header may leave names out, as over R's row names, and so precede the first full row.
    # It may also pass for the last comment, if its first name is "#".
    above = [at for at in range(max(start - 1, 0), full) if filled[at] > max(usual // 2, 1)]
    for at in [full, *sorted(above, key=lambda at: (-filled[at], -at))]:
        if hints.header is not False and _is_header(sample[at], sample[at + 1 :], hints):
            return at, True
    return start, bool(hints.header)


def _is_comment(row: list[str]) -> bool:
    return row[0].startswith(("# ", "##")) or row[0] == "#"


def _is_title(row: list[str], below: list[list[str]]) -> bool:
    first, *others = filter(None, row)
    return _is_comment(row) or (is_word(first) and not others and first not in chain(*below))


def _is_header(row: list[str], below: list[list[str]], hints: Hints) -> bool:
    known_values: set[str] = set()
    if hints.like:
        features = hints.like.features
        known_values.update(*hints.like.classes, *(f.categories or () for f in features))
        if hints.like.named and {feature.name for feature in features} <= set(row):
            return True
    if numbers := list(filter(is_number, row)):
        # pandas numbers the columns that have no name.
        counting = numbers == [str(n) for n in range(max(len(numbers), 4))]
        return counting and not hints.like and row not in below
    columns = [[other[at] for other in below if at < len(other)] for at in range(len(row))]
    pairs = [(cell, column) for cell, column in zip(row, columns, strict=True) if is_word(cell)]
    if any(sum(map(is_number, column)) > sum(map(is_word, column)) for _, column in pairs):
        return True
    recurs = any(cell in column or as_label(cell) in known_values for cell, column in pairs)
    return bool(pairs) and not recurs


def _aligned(header: Row, cells: list[str]) -> list[str]:
    """A name, perhaps empty, for each column."""
    line, names = header
    used = max(at for at, column in enumerate(cells, 1) if not _is_blank(column))
    if len(names) == used - 1 and _all_differ(cells[0].split(CELL_BREAK)):
        names = ["", *names]  # R's write.table puts no name over the row names
    if len(names) < used or "".join(names[len(cells) :]).strip():
        raise InputError(
            f"the header on line {line} has {counted(len(names), 'name')}, "
            f"but the rows have {counted(len(cells), 'value')}"
        )
    return (names + [""] * len(cells))[: len(cells)]


def _all_differ(cells: list[str]) -> bool:
    return len(set(cells)) == len(cells)


def _without_total(table: Table, first_column: str) -> Table:
    above, _, last = first_column.rpartition(CELL_BREAK)
    if not above or last in above or tidy(last).lower() not in _TOTALS:
        return table
    note = f"skipped the totals on line {table.columns[0].lines[-1]}"
    return replace(table.rows(np.arange(len(table)) < len(table) - 1), notes=(*table.notes, note))


def _is_blank(column: str) -> bool:
    return not column.strip(CELL_BREAK + " \t")


def _without_margins(names: list[str], cells: list[str]) -> tuple[list[str], list[str]]:
    """Drop the blank columns that a spreadsheet or a trailing separator leaves at the sides."""
    used = [at for at, name in enumerate(names) if name.strip() or not _is_blank(cells[at])]
    inside = slice(used[0], used[-1] + 1)
    return names[inside], cells[inside]
