"""Reads sources whose columns already have types: WAV, `.npy`, Parquet and pandas's DataFrames."""

import io
import warnings
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from typing import Any

import numpy as np

from tlu.data.column import Cells, text_cells
from tlu.data.schema import Sampling
from tlu.data.table import Hints, Table, require_size
from tlu.errors import InputError


def read_wav(content: bytes) -> Table:
    """A column for each channel, with the samples' codes as they are stored."""
    from scipy.io import wavfile

    try:
        # SciPy warns of the tags that recorders add, and of a length that they never filled in.
        with warnings.catch_warnings(action="ignore", category=wavfile.WavFileWarning):
            rate, samples = wavfile.read(io.BytesIO(content))
    except Exception as error:  # SciPy's parser lets many kinds through
        raise InputError(f"it is a damaged or compressed WAV file ({error})") from None
    if not samples.size:
        raise InputError("it has no samples")
    channels = np.atleast_2d(samples.T)
    bits = 8 * samples.itemsize
    # SciPy gives 24-bit samples at the top of 32 bits. The format chunk has their real size.
    at = content.index(b"fmt ") + 20
    if samples.dtype.kind == "i" and content[at] == 3 * len(channels):
        channels, bits = channels >> 8, 24
    is_float = samples.dtype.kind == "f"
    names = [f"channel {number}" for number in range(1, len(channels) + 1)]
    table = Table.of(names, list(map(_cells, channels)), unit="sample")
    sampling = Sampling(rate, f"{bits}-bit float" if is_float else f"{bits}-bit")
    return replace(table, named=False, sampling=sampling)


def read_npy(content: bytes) -> Table:
    try:
        array = np.load(io.BytesIO(content), allow_pickle=False)
    except Exception as error:  # NumPy's parser lets many kinds through
        raise InputError(f"it is a damaged .npy file, or holds Python objects ({error})") from None
    names = array.dtype.names
    if array.ndim not in ((1,) if names else (1, 2)):
        raise InputError(f"its array has the shape {array.shape}, and a table is rows by columns")
    columns = [array[name] for name in names] if names else np.atleast_2d(array.T)
    require_size(len(array), len(columns))
    return Table.of(names, list(map(_cells, columns)))


def read_parquet(content: bytes) -> Table:
    import polars as pl

    try:
        query = pl.scan_parquet(io.BytesIO(content))
        require_size(query.select(pl.len()).collect().item(), len(query.collect_schema()))
        dataframe = query.collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"it is a damaged Parquet file ({str(error).splitlines()[0]})") from None
    # pandas stores its row numbers last, where they would pass for the label.
    names = [name for name in dataframe.columns if not name.startswith("__index_level_")]
    columns = [dataframe[name] for name in names]
    return Table.of(names, [_cells(c.to_numpy() if c.dtype.is_numeric() else c) for c in columns])


def read_dataframe(dataframe: Any, hints: Hints) -> Table:
    """pandas itself is not imported, and need not be installed."""
    named = all(isinstance(name, str) for name in dataframe.columns)
    cells = [
        _cells(series.to_numpy(float, na_value=np.nan))
        if series.dtype.kind in "iuf"
        else _cells(series.to_numpy(object, na_value=None))
        for _, series in dataframe.items()
    ]
    table = Table.of(list(dataframe.columns) if named else None, cells)
    nominal = [dtype == "category" for dtype in dataframe.dtypes]
    columns = tuple(replace(column, nominal=nominal[column.position]) for column in table.columns)
    return replace(table, columns=columns, hints=hints)


def as_cell(value: object) -> str:
    """A value as text. A duration, or a time of day, is its number of seconds."""
    if isinstance(value, time):
        value = datetime.combine(date.min, value, None) - datetime.min
    if isinstance(value, timedelta):
        value = value.total_seconds()
    return "" if value is None else str(value)


def _cells(values: Any) -> Cells:
    if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind in "iuf":
        return values.astype(float, copy=False) if values.dtype.kind == "f" else values
    return text_cells(map(as_cell, values))
