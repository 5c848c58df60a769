"""Reads the largest visible sheet of an Excel or OpenDocument workbook."""

import io
from datetime import time, timedelta
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from tlu.data.readers.arrays import as_cell
from tlu.data.readers.layout import find_table
from tlu.data.table import Hints, Table, require_size
from tlu.errors import InputError


def read(content: bytes, hints: Hints) -> Table:
    is_excel = b"META-INF/manifest.xml" not in content  # calamine finds only Excel's merged cells
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [
            book.get_sheet_by_name(sheet.name, load_merged_cells=is_excel)
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible
        ]
    except CalamineError as error:
        raise InputError(f"it is an archive or a damaged workbook ({error})") from None
    if not sheets:
        raise InputError("the workbook has no visible sheet")
    sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    require_size(sheet.height, sheet.width)
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if is_excel else ():
        _fill_merged(rows[top : bottom + 1], left, right)
    table = find_table(enumerate(([_shown(cell) for cell in row] for row in rows), 1), hints)
    if sum(sheet.height > 0 for sheet in sheets) > 1:
        table.notes.append(f"read the largest sheet, {sheet.name!r}")
    if any(isinstance(cell, time | timedelta) for cell in rows[-1]):
        table.notes.append("read times and durations as seconds")
    return table


def _fill_merged(rows: list[list[Any]], left: int, right: int) -> None:
    """Give a merged cell's value to the cells that it covers in these rows."""
    if not rows or left >= len(rows[0]):
        return
    # Merged across a row with no numbers, it is a title or a heading over a group of columns.
    if not any(isinstance(cell, int | float) for cell in rows[0]):
        right = left
    for row in rows:
        if any(cell != "" for cell in row):  # or else the row only makes the one above taller
            row[left : right + 1] = [rows[0][left]] * len(row[left : right + 1])


def _shown(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    # Spreadsheets keep 15 digits: past those, 0.1 + 0.2 holds noise that nobody typed.
    return f"{cell:.15g}" if isinstance(cell, float) else as_cell(cell)
