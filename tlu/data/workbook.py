"""Reads a spreadsheet's largest sheet."""

import io
from dataclasses import replace

from python_calamine import CalamineError, CalamineWorkbook

from tlu.data.layout import find_table
from tlu.data.table import Hints, Table, require_size
from tlu.errors import InputError


def read(content: bytes, hints: Hints) -> Table:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [
            book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
        ]
    except CalamineError as error:
        raise InputError(f"it is an archive or a damaged workbook ({error})") from None
    sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    require_size(sheet.height, sheet.width)
    rows = ([_shown(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False))
    table = find_table(enumerate(rows, 1), hints)
    if sum(sheet.height > 0 for sheet in sheets) > 1:
        return replace(table, notes=(f"read the largest sheet, {sheet.name!r}", *table.notes))
    return table


def _shown(cell: object) -> str:
    # Spreadsheets keep 15 digits: past those, 0.1 + 0.2 holds noise that nobody typed.
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)
