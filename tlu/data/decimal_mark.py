"""Tells whether a file writes one and a half as 1.5 or as 1,5."""

from collections.abc import Iterable

import numpy as np

from tlu.data.column import CELL_BREAK
from tlu.data.spelling import as_number, tidy
from tlu.errors import InputError

_SAMPLE_CELLS = 60


def decimal_mark(lines: np.ndarray, cells: list[str]) -> str:
    """The mark under which more cells are numbers, judged on each column's first marked cells."""
    sample = {
        tidy(cell): lines[row]
        for column in cells
        for mark in ".,"
        for row, cell in _cells_from(mark, column)
        if mark in cell
    }
    points, commas = ({cell for cell in sample if as_number(cell, mark)} for mark in ".,")
    if points == commas and (cell := next((c for c in sample if c in commas and "," in c), None)):
        raise InputError(
            f"line {sample[cell]}: the comma in {cell!r} may mark decimals or thousands; "
            "say which is the decimal mark with --decimal , or --decimal ."
        )
    return "," if len(commas) > len(points) else "."


def _cells_from(mark: str, column: str) -> Iterable[tuple[int, str]]:
    """A few rows and their cells, from the first cell that holds the mark."""
    if mark not in column:
        return ()
    start = column.rfind(CELL_BREAK, 0, column.index(mark)) + 1
    cells = column[start:].split(CELL_BREAK, _SAMPLE_CELLS)[:_SAMPLE_CELLS]
    return enumerate(cells, column.count(CELL_BREAK, 0, start))
