"""From a file or a name to rows of numbers."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from tlu.data import features, inputs, targets
from tlu.data.builtin import NAMES, read_builtin
from tlu.data.file_formats import read_file
from tlu.data.holdout import held_out
from tlu.data.matching import locate
from tlu.data.schema import Dataset, Field, Schema
from tlu.data.table import Column, Hints, Table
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
    regress: bool = False,
    exact: bool = False,
    holdout: float | None = None,
    seed: int = 0,
) -> tuple[Schema, Dataset, Dataset | None]:
    """Read training data: its schema, the training rows and any held-out rows, in file order.

    Columns are given by name or 1-based number. With `exact`, numbers are Fractions, and nothing
    is dropped or filled. The notes on the whole file come with the training rows.
    """
    with _opened(source, Hints(header, decimal)) as table:
        notes = list(table.notes)
        ignored = {column.position for column in table.pick("--ignore", ignore)}
        insisted = {column.position for column in table.pick("--categorical", categorical)}
        chosen = _target_columns(table, target, ignored)
        table = targets.labelled_rows(table, chosen, exact=exact, notes=notes)
        outputs = [table.columns[column.position] for column in chosen]

        classes = () if regress else targets.find_classes(outputs, table, insisted, notes)
        y = targets.encode(classes, outputs, exact=exact)
        held = held_out(np.zeros(len(y)) if regress else y, holdout, seed)

        candidates = [c for c in table.columns if c not in outputs and c.position not in ignored]
        fitted = features.fit(candidates, table, ~held, insisted, exact=exact, notes=notes)
        sources = [table.columns[feature.position] for feature in fitted]
        used = {*sources, *outputs}
        left_out = [column for column in table.columns if column not in used]
        schema = Schema(fitted, _fields(outputs), classes, table.named, _fields(left_out))
        x = inputs.encode(fitted, sources, exact=exact, notes=notes)

    if holdout is None:
        return schema, Dataset(x, y, tuple(notes)), None
    return schema, Dataset(x[~held], y[~held], tuple(notes)), Dataset(x[held], y[held])


def load_like(
    schema: Schema,
    source: str,
    *,
    labelled: bool,
    header: bool | None = None,
    decimal: str | None = None,
    exact: bool = False,
) -> Dataset:
    """Read more rows as the training file was read. Unless `labelled`, every row is kept."""
    with _opened(source, Hints(header, decimal, schema, keep_empty_rows=not labelled)) as table:
        notes = list(table.notes)
        positions = locate(schema, table, labelled=labelled, notes=notes)

        def columns(fields: Sequence[Field]) -> list[Column]:
            return [table.columns[positions[field]] for field in fields]

        y = None
        if labelled:
            table = targets.labelled_rows(table, columns(schema.targets), exact=exact, notes=notes)
            y = targets.encode(schema.classes, columns(schema.targets), exact=exact)
        x = inputs.encode(schema.features, columns(schema.features), exact=exact, notes=notes)
    return Dataset(x, y, tuple(notes))


@contextmanager
def _opened(source: str, hints: Hints) -> Iterator[Table]:
    """Read a source, and name it in any error raised while it is in use."""
    try:
        is_builtin = source in NAMES and not os.path.isfile(source)
        yield read_builtin(source) if is_builtin else read_file(source, hints)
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
