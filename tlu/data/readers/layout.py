"""Finds the table in rows of cells: under its title and header, without what is not data."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, dropwhile, islice, tee
from statistics import multimode

import numpy as np

from tlu.data.column import Cells
from tlu.data.readers.cells import SAMPLE_ROWS, Row, as_table, gather
from tlu.data.readers.header import first_row, is_comment
from tlu.data.spelling import is_number, tidy
from tlu.data.table import Hints, Table, require_size
from tlu.errors import InputError, spelled
from tlu.wording import counted

_TOTALS = ("total", "totals", "total:", "grand total", "sum")


class UnevenRowsError(InputError):
    """The rows and the header do not all have the same number of cells."""


def find_table(
    rows: Iterable[Row],
    hints: Hints,
    whole_rows: Callable[[int, int], list[Cells] | None] = lambda skip, width: None,
    *,
    may_be_cut: bool = False,
) -> Table:
    """`whole_rows` is the quick way to the columns, which works if all lines are alike."""
    ahead, rows = tee(rows)
    head = list(islice((row for row in ahead if _holds_values(row[1])), SAMPLE_ROWS))
    del ahead  # or `tee` would keep every row for it
    if not head:
        raise InputError("the file is empty")
    require_size(len(head), max(len(cells) for _, cells in head))
    sample = [[tidy(cell) for cell in cells] for _, cells in head]
    widths = [len(cells) for cells in sample if not is_comment(cells)]
    width = max(multimode([count for count in widths if count > 1] or [1]))
    start, header = first_row(sample, width, hints)
    top, top_cells = head[start]

    notes = [f"skipped {counted(start, 'line')} of title above the table"] if start else []
    if not header and hints.keep_empty_rows and top > 1:
        notes.append(f"took line {top} as the first row")
    if header and hints.header is None:
        no_header = spelled("header", False)
        if is_comment(sample[start]):
            notes.append(f"took the comment on line {top} as the header; {no_header} skips it")
        elif not any(map(is_number, chain(*sample[start + 1 :]))):
            notes.append(f"took line {top} as the header; {no_header} reads it as a row")

    skip = top if header else top - 1
    header_cells = top_cells if header else []
    cells = whole_rows(skip, width)
    if cells and _are_all_data(cells, header_cells):
        lines = skip + 1 + np.arange(len(cells[0]))
    else:
        del cells
        rows = dropwhile(lambda row: row[0] <= skip, rows)
        body = _data_rows(rows, width, header_cells, hints, notes, may_be_cut=may_be_cut)
        cells, lines = gather(body, width, hints)
    if _ends_in_totals(cells[0]):
        notes.append(f"skipped the totals on line {lines[-1]}")
        cells, lines = [column[:-1] for column in cells], lines[:-1]

    names = _name_for_each(header, top, cells) if header else [""] * width
    if header or not (hints.like and len(hints.like.fields) == width):
        # A spreadsheet or a trailing separator leaves blank columns at the sides.
        used = [at for at, name in enumerate(names) if name or not empty_cells(cells[at]).all()]
        names, cells = names[used[0] : used[-1] + 1], cells[used[0] : used[-1] + 1]
    table = as_table(names if header else None, cells, lines, hints).noting(*notes)
    in_doubt = not header and hints.header is None
    return replace(
        table, header_in_doubt=in_doubt, maybe_cut=(len(table) - 1,) if may_be_cut else ()
    )


def empty_cells(cells: Cells) -> np.ndarray:
    if isinstance(cells, np.ndarray):
        return np.isnan(cells)
    return (cells.str.strip_chars() == "").to_numpy()


def _are_all_data(columns: list[Cells], header: list[str]) -> bool:
    """Whether `_data_rows` would surely leave out none of these rows."""
    first = columns[0]
    if not isinstance(first, np.ndarray):
        if first.str.starts_with("#").any():
            return False
        if header and (first.str.strip_chars() == header[0].strip()).any():
            return False
    empty = empty_cells(first)
    return not (empty.any() and np.all([empty_cells(c)[empty] for c in columns], axis=0).any())


def _data_rows(
    rows: Iterator[Row],
    width: int,
    header: list[str],
    hints: Hints,
    notes: list[str],
    *,
    may_be_cut: bool,
) -> Iterator[Row]:
    """The rows that hold data, each with `width` cells."""
    skipped: dict[str, list[int]] = {"comment": [], "repeated header": []}
    empty: list[Row] = []  # held back, since those at the end are only a sheet's margin
    for line, typed in rows:
        cells = typed if _holds_values(typed[width:]) else typed[:width]
        if not _holds_values(cells):
            if len(cells) == width and hints.keep_empty_rows:
                empty.append((line, cells))
        elif typed == header:  # as a logger writes each time that it starts
            skipped["repeated header"].append(line)
        elif len(cells) == width and not cells[0].startswith("# "):
            yield from empty
            empty.clear()
            yield line, cells
        elif is_comment(cells):
            skipped["comment"].append(line)
        elif may_be_cut and len(cells) < width and next(rows, None) is None:
            notes.append(f"left out line {line}, the last, which is cut short")
        else:
            raise UnevenRowsError(f"line {line} has {counted(len(cells), 'value')}, not {width}")
    for kind, lines in skipped.items():
        if lines:
            count = counted(len(lines), kind)
            notes.append(f"skipped {count} among the rows, from line {lines[0]}")


def _holds_values(cells: list[str]) -> bool:
    return any(map(str.strip, cells))


def _ends_in_totals(first: Cells) -> bool:
    if isinstance(first, np.ndarray) or len(first) < 2:
        return False
    return tidy(first[-1]).lower() in _TOTALS and (first == first[-1]).sum() == 1


def _name_for_each(names: list[str], line: int, columns: list[Cells]) -> list[str]:
    """A name, perhaps empty, for each column."""
    used = len(columns)
    while used > 1 and empty_cells(columns[used - 1]).all():
        used -= 1
    if len(names) == used - 1 and len(set(columns[0])) == len(columns[0]):
        # R's write.table puts no name over the row names. But where every row has an empty cell,
        # the extra column comes from tabs that align the others.
        has_gap = np.any([empty_cells(column) for column in columns[:used]], axis=0)
        names = names if has_gap.all() else ["", *names]
    if len(names) < used or any(names[len(columns) :]):
        raise UnevenRowsError(
            f"the header on line {line} has {counted(len(names), 'name')}, "
            f"but the rows have {counted(len(columns), 'value')}"
        )
    return (names + [""] * len(columns))[: len(columns)]
