"""Finds the table in rows of cells: under its title and header, without what is not data."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, dropwhile, islice, tee
from statistics import median_high, multimode

import numpy as np

from tlu.data.column import Cells
from tlu.data.readers.cells import SAMPLE_ROWS, Row, as_table, gather
from tlu.data.spelling import as_label, bare_name, folded, is_number, is_word, tidy
from tlu.data.table import Hints, Table, require_size
from tlu.errors import InputError, spelled
from tlu.wording import counted

_COMMENT_MARK = re.compile(r"^#+ ?(?=[^\s#])(?!of )")  # "#" and "# of rooms" are names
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
    """`whole_rows(skip, width)` is the quick way to the columns, if all lines are alike."""
    ahead, rows = tee(rows)
    head = list(islice((row for row in ahead if _holds_values(row[1])), SAMPLE_ROWS))
    del ahead  # or `tee` would keep every row for it
    if not head:
        raise InputError("the file is empty")
    require_size(len(head), max(len(cells) for _, cells in head))
    sample = [[tidy(cell) for cell in cells] for _, cells in head]
    widths = [len(cells) for cells in sample if not _is_comment(cells)]
    width = max(multimode([count for count in widths if count > 1] or [1]))
    start, header = _first_row(sample, width, hints)
    top, top_cells = head[start]

    notes = [f"skipped {counted(start, 'line')} of title above the table"] if start else []
    if header and hints.header is None:
        no_header = spelled("header", False)
        if _is_comment(sample[start]):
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

    if header and len(header) == width - 1 and len(set(cells[0])) == len(lines):
        # R's write.table puts no name over the row names. But where every row has an empty cell,
        # the extra column comes from a trailing separator, or from tabs that align the others.
        has_gap = np.any([empty_cells(column) for column in cells], axis=0)
        header = header if has_gap.all() else ["", *header]
    names = ((header or []) + [""] * width)[:width]
    unnamed = cells[len(header) :] if header else []
    if header and (any(header[width:]) or not all(empty_cells(c).all() for c in unnamed)):
        counts = f"{counted(len(header), 'name')}, but the rows have {counted(width, 'value')}"
        raise UnevenRowsError(f"the header on line {top} has {counts}")
    if header or not (hints.like and len(hints.like.fields) == width):
        # A spreadsheet or a trailing separator leaves blank columns at the sides.
        used = [at for at, name in enumerate(names) if name or not empty_cells(cells[at]).all()]
        names, cells = names[used[0] : used[-1] + 1], cells[used[0] : used[-1] + 1]
    table = as_table(names if header else None, cells, lines, hints)
    maybe_cut = (len(table) - 1,) if may_be_cut else ()
    in_doubt = not header and hints.header is None
    return replace(table, notes=notes + table.notes, header_in_doubt=in_doubt, maybe_cut=maybe_cut)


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
            if len(cells) == width and (hints.predicting or hints.window):
                empty.append((line, cells))
        elif typed == header:  # as a logger writes each time that it starts
            skipped["repeated header"].append(line)
        elif len(cells) == width and not cells[0].startswith("# "):
            yield from empty
            empty.clear()
            yield line, cells
        elif _is_comment(cells):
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


def _first_row(sample: list[list[str]], width: int, hints: Hints) -> tuple[int, list[str] | None]:
    """Where the table starts, and the columns' names if it starts with a header."""
    # A title fills fewer cells than the rows further down usually do.
    filled = [0 if any(row[width:]) else sum(map(bool, row)) for row in sample]
    usual = median_high(filled[len(filled) // 2 :])
    full_rows = (
        at for at, row in enumerate(sample) if filled[at] >= usual and not _is_comment(row)
    )
    full = next(full_rows, 0)
    start = next((at for at in range(full) if not _is_title(sample[at], sample[full:])), full)
    if hints.header is False:
        return start, None
    # A header may leave names out, as over R's row names, and so precede the first full row.
    # A header whose first name is "#" may also have passed for the last comment.
    above = [at for at in range(max(start - 1, 0), full) if filled[at] > max(usual // 2, 1)]
    for at in [full, *sorted(above, key=lambda at: (-filled[at], -at))]:
        if _is_header(sample[at], sample[at + 1 :], hints):
            return at, _uncommented(sample[at])
    for at in reversed(range(start)):
        if _is_comment(sample[at]) and (names := _names_in_comment(sample[at], usual, hints)):
            return at, names
    return start, sample[start] if hints.header else None


def _uncommented(row: list[str]) -> list[str]:
    return [_COMMENT_MARK.sub("", row[0]), *row[1:]]


def _names_in_comment(comment: list[str], count: int, hints: Hints) -> list[str] | None:
    """NumPy's `savetxt` writes the header as a comment, with any separator that its user typed."""
    cells = [cell for cell in _uncommented(comment) if cell.strip("#")]
    text = " ".join(cells)
    for names in (re.split(" ?[,;] ?", text), cells, text.split()):
        if len(set(names)) == len(names) == count and all(map(_may_be_name, names)):
            # A remark may have a word for each column by chance, but not the model's words.
            known = hints.like.fields if hints.like and hints.like.named else []
            in_common = {bare_name(field.name) for field in known} & set(map(bare_name, names))
            return names if in_common or not known else None
    return None


def _may_be_name(cell: str) -> bool:
    return is_word(cell) and any(map(str.isalpha, cell)) and not cell.endswith(":")


def _is_comment(row: list[str]) -> bool:
    return row[0].startswith(("# ", "##")) or row[0] == "#"


def _is_title(row: list[str], below: list[list[str]]) -> bool:
    first, *others = filter(None, row)
    return _is_comment(row) or (is_word(first) and not others and first not in chain(*below))


def _is_header(row: list[str], below: list[list[str]], hints: Hints) -> bool:
    """A header has the model's names, words over numbers, or words that occur nowhere below."""
    known_values: set[str] = set()
    if hints.like:
        features = hints.like.features
        values = chain(*hints.like.classes, *(f.categories or () for f in features))
        known_values.update(map(folded, values))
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
    recurs = any(cell in column or folded(as_label(cell)) in known_values for cell, column in pairs)
    return bool(pairs) and not recurs
