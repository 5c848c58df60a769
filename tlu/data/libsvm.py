"""Reads LIBSVM's sparse format: a label, then `index:value` pairs."""

import io
import re

import numpy as np
from sklearn.datasets import load_svmlight_file

from tlu.data.table import Column, Hints, Table, require_size
from tlu.errors import InputError


def read(text: bytes, hints: Hints) -> Table:
    """The label becomes the last column, or takes the place that it has in the model."""
    rows = {n: row for n, row in enumerate(text.splitlines(), 1) if re.match(rb"\s*[^#\s]", row)}
    stream = io.BytesIO(b"\n".join(rows.values()))
    try:
        x, y = load_svmlight_file(stream, zero_based=True)
    except (ValueError, OverflowError) as error:
        # The parser stops just after the line that it could not read.
        line = list(rows)[stream.getvalue().count(b"\n", 0, stream.tell() - 1)]
        raise InputError(f"line {line} is not valid LIBSVM: {error}") from None

    # Zeros are not written, so only a model can tell which features a short file stands for.
    if hints.like:
        first = 0 if hints.like.features[0].name == "feature 0" else 1
        count = len(hints.like.fields) - 1
    else:
        first = 0 if 0 in x.indices else 1
        count = x.shape[1] - first
    require_size(len(y), count + 1)
    notes = (f"left out the features past index {first + count - 1}, which the model lacks",)
    is_wider = x.shape[1] > first + count
    x.resize(len(y), first + count)

    names = [*(f"feature {first + at}" for at in range(count)), "label"]
    cells = [*x.toarray(order="F").T[first:], y]
    if hints.like:
        label_at = hints.like.targets[0].position
        names.insert(label_at, names.pop())
        cells.insert(label_at, cells.pop())
    lines = np.array(list(rows))
    columns = (Column(name, at, cells[at], lines) for at, name in enumerate(names))
    return Table(tuple(columns), named=False, notes=notes if is_wider else ())
