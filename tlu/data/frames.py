"""Reads a pandas DataFrame as a file is read, without importing pandas."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from tlu.data import features, inputs
from tlu.data.column import CELL_BREAK, Column
from tlu.data.header import distinct_names
from tlu.data.matching import model_columns
from tlu.data.missing import for_training
from tlu.data.schema import Dataset, Field, Schema
from tlu.data.table import Table, require_size
from tlu.errors import InputError


def load_frame(
    frame: Any,
    y: np.ndarray,
    target_names: Iterable[str],
    classes: Iterable[Iterable[object]],
    *,
    exact: bool = False,
) -> tuple[Schema, Dataset]:
    """Describe and encode a frame of features. `y` and `classes` are as in `Dataset`, `Schema`."""
    notes: list[str] = []
    table = for_training(_table(frame), (), notes)
    every_row = np.ones(len(table), bool)
    insisted = {column.position for column in table.columns if column.nominal}
    fitted = features.fit(table.columns, table, every_row, insisted, exact=exact, notes=notes)
    sources = [table.columns[feature.position] for feature in fitted]
    schema = Schema(
        fitted,
        tuple(Field(name, at) for at, name in enumerate(target_names, len(table.columns))),
        tuple(tuple(map(str, labels)) for labels in classes),
        table.named,
        tuple(Field(c.name, c.position) for c in table.columns if c not in sources),
    )
    x = inputs.encode(fitted, sources, exact=exact, notes=notes)
    return schema, Dataset(x, y, tuple(notes))


def load_frame_like(schema: Schema, frame: Any, *, exact: bool = False) -> Dataset:
    """Encode another frame's features as the training frame's, or the training file's, were."""
    notes: list[str] = []
    sources, _ = model_columns(schema, _table(frame), (), labelled=False, notes=notes)
    x = inputs.encode(schema.features, sources, exact=exact, notes=notes)
    return Dataset(x, None, tuple(notes))


def _table(frame: Any) -> Table:
    require_size(*frame.shape)
    if frame.empty:
        raise InputError("the frame is empty")
    named = all(isinstance(name, str) for name in frame.columns)
    names = distinct_names([name if named else "" for name in frame.columns])
    lines = np.arange(1, len(frame) + 1)
    columns = []
    for at, name in enumerate(names):
        series = frame.iloc[:, at]
        nominal = series.dtype == "category"
        columns.append(Column(name, at, _cells(series), lines, nominal=nominal, in_frame=True))
    return Table(tuple(columns), named)


def _cells(series: Any) -> str | np.ndarray:
    if series.dtype.kind in "iuf":
        return np.asarray(series.to_numpy(np.float64, na_value=np.nan))
    cells = ["" if gap else str(value) for value, gap in zip(series, series.isna(), strict=True)]
    if any(CELL_BREAK in cell for cell in cells):
        raise InputError(f"a cell in column {series.name!r} holds a NUL character")
    return CELL_BREAK.join(cells)
