"""Reads LIBSVM's sparse format: a label, then `index:value` pairs."""

import io
import re
from dataclasses import replace

import numpy as np
from sklearn.datasets import load_svmlight_file

from tlu.data.schema import Schema
from tlu.data.table import Hints, Table, require_size
from tlu.errors import InputError
from tlu.wording import counted, listed

_ROW = re.compile(rb"\s*[^#\s]")


def read(text: bytes, hints: Hints) -> Table:
    """The label becomes the last column, or takes the place that it has in the model."""
    rows = {n: row for n, row in enumerate(text.splitlines(), 1) if _ROW.match(row)}
    stream = io.BytesIO(b"\n".join(rows.values()))
    try:
        x, y = load_svmlight_file(stream, zero_based=True)
    except (ValueError, OverflowError) as error:
        # The parser stops just after the line that it could not read.
        line = list(rows)[stream.getvalue().count(b"\n", 0, stream.tell() - 1)]
        raise InputError(f"line {line} is not valid LIBSVM: {error}") from None

    written = range(0 if 0 in x.indices else 1, x.shape[1])
    indices, label_at = _layout(hints.like, written) if hints.like else (written, len(written))
    require_size(len(y), len(indices) + 1)
    is_wider = written.start < indices.start or written.stop > indices.stop
    note = f"left out the features outside indices {indices.start} to {indices.stop - 1}"
    x.resize(len(y), indices.stop)

    names, cells = list(map(_name, indices)), list(x.toarray(order="F").T[indices.start :])
    names.insert(label_at, "label")
    cells.insert(label_at, y)
    table = Table.of(names, cells, np.array(list(rows)))
    return replace(table, named=False, notes=[note] if is_wider else [])


def _layout(model: Schema, written: range) -> tuple[range, int]:
    """The model's indices, and its label's place. A file cannot show them, as it omits zeros."""
    count = len(model.fields) - 1
    for first in (0, 1):
        if not model.named and model.fields[0].name == _name(first):  # trained on LIBSVM too
            return range(first, first + count), count
    if model.left_out and len(written) < count:
        raise InputError(
            f"it has {counted(len(written), 'feature')}, and the model needs {count}, "
            f"counting {listed(field.name for field in model.left_out)}"
        )
    return range(written.start, written.start + count), model.targets[0].position


def _name(index: int) -> str:
    return f"feature {index}"
