"""From a file or a name to rows of numbers."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from tlu.data import features, inputs, targets
from tlu.data.builtin import NAMES, read_builtin
from tlu.data.column import Column
from tlu.data.file_formats import read_file
from tlu.data.holdout import held_out, held_out_stretches, split
from tlu.data.matching import model_columns
from tlu.data.missing import for_training
from tlu.data.schema import Dataset, Field, Schema
from tlu.data.table import Hints, Table
from tlu.errors import InputError
from tlu.wording import counted


def load(
    source: str,
    *,
    target: Sequence[str] = (),
    ignore: Sequence[str] = (),
    categorical: Sequence[str] = (),
    header: bool | None = None,
    decimal: str | None = None,
    missing: Sequence[str] = (),
    regress: bool = False,
    exact: bool = False,
    holdout: float | None = None,
    seed: int = 0,
    window: int | None = None,
) -> tuple[Schema, Dataset, Dataset | None]:
    """Read training data: its schema, the training rows and any held-out rows, in file order.

    Columns are given by name or 1-based number. With `exact`, numbers are Fractions, and nothing
    is dropped or filled. With a `window`, rows are successive samples: see `Dataset.labelled`.
    The notes on the whole file come with the training rows.
    """
    as_samples = window is not None
    with _named_in_errors(source):
        table = _read(source, Hints(header, decimal, keep_empty_rows=as_samples, exact=exact))
        notes = list(table.notes)
        table = for_training(table, missing, notes)
        ignored = {column.position for column in table.pick("--ignore", ignore)}
        insisted = {column.position for column in table.pick("--categorical", categorical)}
        outputs = _target_columns(table, target, ignored)
        labelled = targets.has_label(outputs, exact=exact, as_samples=as_samples, notes=notes)
        if not as_samples:
            table, labelled = table.rows(labelled), labelled[labelled]
            outputs = [table.columns[column.position] for column in outputs]

        labels = [column.rows(labelled) for column in outputs]
        classes = () if regress else targets.find_classes(labels, table, insisted, notes)
        y = _spread(targets.encode(classes, labels, exact=exact), labelled)
        strata = np.zeros((len(y), 1)) if regress else y
        if holdout is None:
            held = np.zeros(len(y), bool)
        elif window is None:
            held = held_out(strata, holdout, seed)
        else:
            held = held_out_stretches(strata, labelled, holdout, seed, window)

        candidates = [c for c in table.columns if c not in outputs and c.position not in ignored]
        fitted = features.fit(candidates, table, ~held, insisted, exact=exact, notes=notes)
        sources = [table.columns[feature.position] for feature in fitted]
        left_out = _fields([c for c in table.columns if c not in sources and c not in outputs])
        schema = Schema(fitted, _fields(outputs), classes, table.named, left_out, tuple(missing))
        x = inputs.encode(fitted, sources, exact=exact, notes=notes)
        del table, candidates, sources  # to make room for the split's copy of x

    rows = Dataset(x, y, tuple(notes), labelled if as_samples else None)
    return (schema, rows, None) if holdout is None else (schema, *split(rows, held, window))


def load_like(
    schema: Schema,
    source: str,
    *,
    labelled: bool,
    header: bool | None = None,
    decimal: str | None = None,
    missing: Sequence[str] = (),
    exact: bool = False,
    window: int | None = None,
) -> Dataset:
    """Read more rows as the training file was read, or with other `missing` words.

    Every row is kept, unless it must be `labelled` and there is no `window`.
    """
    as_samples = window is not None
    hints = Hints(header, decimal, schema, keep_empty_rows=as_samples or not labelled, exact=exact)
    with _named_in_errors(source):
        table = _read(source, hints)
        notes = list(table.notes)
        sources, outputs = model_columns(schema, table, missing, labelled=labelled, notes=notes)
        y = has_label = None
        if labelled:
            has_label = targets.has_label(outputs, exact=exact, as_samples=as_samples, notes=notes)
            labels = [column.rows(has_label) for column in outputs]
            y = targets.encode(schema.classes, labels, exact=exact)
            if as_samples:
                y = _spread(y, has_label)
            else:
                sources = [column.rows(has_label) for column in sources]
        x = inputs.encode(schema.features, sources, exact=exact, notes=notes)
    return Dataset(x, y, tuple(notes), has_label if as_samples else None)


def _read(source: str, hints: Hints) -> Table:
    is_builtin = source in NAMES and not os.path.isfile(source)
    return read_builtin(source) if is_builtin else read_file(source, hints)


def _spread(y: np.ndarray, labelled: np.ndarray) -> np.ndarray:
    """The labelled rows' targets in their places among all rows, with 0 for the others."""
    spread = np.zeros((len(labelled), y.shape[1]), y.dtype)
    spread[labelled] = y
    return spread


@contextmanager
def _named_in_errors(source: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def _target_columns(table: Table, choices: Sequence[str], ignored: set[int]) -> list[Column]:
    usable = [column for column in table.columns if column.position not in ignored]
    if len(usable) < 2:
        raise InputError(
            f"it has {counted(len(usable), 'column')} to use, and training needs a feature and a "
            "label, separated by a comma, semicolon, tab, bar or space"
        )
    chosen = table.pick("--target", choices) or usable[-1:]
    if clash := [column for column in chosen if column.position in ignored]:
        raise InputError(f"{clash[0]} is given to both --target and --ignore")
    return chosen


def _fields(columns: Sequence[Column]) -> tuple[Field, ...]:
    return tuple(Field(column.name, column.position) for column in columns)
