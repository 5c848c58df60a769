"""From a file, a name or a DataFrame to rows of numbers."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from tlu.data import features, holdout, readers, targets
from tlu.data.column import Column
from tlu.data.matching import find_columns
from tlu.data.readers.arrays import read_frame
from tlu.data.roles import Roles
from tlu.data.schema import Dataset, Field, Schema
from tlu.data.spelling import are_codes
from tlu.data.table import Hints, Table
from tlu.errors import InputError, spelled
from tlu.options import DataOptions, FileOptions


def load(
    source: str,
    options: DataOptions | None = None,
    *,
    exact: bool = False,
    seed: int = 0,
    window: int | None = None,
) -> tuple[Schema, Dataset, Dataset | None]:
    """Read training data: its schema, the training rows and any held-out rows, in file order.

    With `exact`, numbers are Fractions, and nothing is left out or filled. With the length of a
    `window` or frame, rows are successive samples: see `Dataset.labelled`. The notes on the whole
    file come with the training rows.
    """
    options = options or DataOptions()
    if readers.is_builtin(source):  # the points of `spirals` are in order, but are no series
        options = replace(options, series=options.series or False)
    with _named_in_errors(source):
        schema, rows, held = _load(source, options, exact, seed, window)
    if held is None:
        return schema, rows, None
    return schema, holdout.part(rows, ~held), replace(holdout.part(rows, held), notes=())


def _load(
    source: str, options: DataOptions, exact: bool, seed: int, window: int | None
) -> tuple[Schema, Dataset, np.ndarray | None]:
    as_samples = window is not None
    table = readers.read(source, Hints(options.header, options.decimal, None, as_samples, exact))
    notes = list(table.notes)
    roles = Roles.of(table, options)
    table = _prepared(table, roles, options, notes)

    outputs = [table.columns[at] for at in roles.targets]
    labelled = targets.labelled_rows(
        outputs, table, exact=exact, as_samples=as_samples, notes=notes
    )
    if not as_samples:
        table, labelled = table.rows(labelled), labelled[labelled]
        outputs = [table.columns[at] for at in roles.targets]
    labels = [column.rows(labelled) for column in outputs]
    classes = () if options.regress else targets.find_classes(labels, table, notes)
    y = targets.encode(classes, outputs, labelled, exact=exact)

    inputs = roles.useful_features(table, classifying=bool(classes), exact=exact, notes=notes)
    group = None if roles.group is None else table.columns[roles.group]
    if group and group.missing.any():
        raise group.error(group.missing, f"is missing, and {spelled('group')} needs every row's")
    starts = _starts(group)
    held = None
    if options.holdout:
        strata = holdout.strata_of(y if classes else y[:, :0], labelled)
        measured = inputs if classes else inputs + outputs
        held = holdout.choose(measured, strata, group, starts, options, seed, window, notes)
        labelled = labelled & holdout.whole_windows(held, starts, window or 1)
        holdout.require_both_sides(held, labelled, strata, options.holdout, window)

    training = np.ones(len(table), bool) if held is None else ~held
    schema = Schema(
        features.fit(inputs, table, training, exact=exact, notes=notes),
        _fields(outputs),
        classes,
        table.named,
        left_out=_fields(c for c in table.columns if c not in inputs and c not in outputs),
        missing=tuple(options.missing),
        group=Field(group.name, group.position) if group else None,
    )
    x = features.encode(schema.features, inputs, exact=exact, notes=notes)
    return schema, Dataset(x, y, tuple(notes), labelled if as_samples else None, starts), held


def load_like(
    schema: Schema,
    source: str,
    options: FileOptions | None = None,
    *,
    labelled: bool,
    exact: bool = False,
    window: int | None = None,
) -> Dataset:
    """Read more rows as the training file was read, or with other `options.missing` words.

    Every row is kept, unless rows must be `labelled` and there is no `window`.
    """
    options = options or FileOptions()
    as_samples = window is not None
    hints = Hints(options.header, options.decimal, schema, as_samples or not labelled, exact)
    with _named_in_errors(source):
        table = readers.read(source, hints)
        schema = replace(schema, missing=tuple(options.missing) or schema.missing)
        return _encode_like(schema, table, labelled=labelled, exact=exact, as_samples=as_samples)


def load_frame(
    frame: Any,
    y: np.ndarray,
    target_names: Iterable[str],
    classes: Iterable[Iterable[object]],
    options: DataOptions | None = None,
    *,
    exact: bool = False,
) -> tuple[Schema, Dataset]:
    """Describe and encode a frame of features. `y` and `classes` are as in `Dataset`, `Schema`."""
    notes: list[str] = []
    options, table = options or DataOptions(), read_frame(frame)
    named = sorted(table.positions("features", options.features))
    roles = Roles([], named or list(range(frame.shape[1])), bool(named))
    table = _prepared(table, roles, options, notes)
    labels = tuple(tuple(map(str, of_target)) for of_target in classes)
    inputs = roles.useful_features(table, classifying=bool(labels), exact=exact, notes=notes)
    schema = Schema(
        features.fit(inputs, table, np.ones(len(table), bool), exact=exact, notes=notes),
        tuple(Field(name, at) for at, name in enumerate(target_names, len(table.columns))),
        labels,
        table.named,
        left_out=_fields(column for column in table.columns if column not in inputs),
        missing=options.missing,
    )
    x = features.encode(schema.features, inputs, exact=exact, notes=notes)
    return schema, Dataset(x, y, tuple(notes))


def load_frame_like(schema: Schema, frame: Any, *, exact: bool = False) -> Dataset:
    """Encode another frame's features as the training frame's, or the training file's, were."""
    return _encode_like(schema, read_frame(frame), labelled=False, exact=exact, as_samples=False)


def _prepared(table: Table, roles: Roles, options: DataOptions, notes: list[str]) -> Table:
    """Settle, for each column, whether it holds categories and what counts as missing."""
    columns = []
    for column in table.columns:
        if column.position in roles.categorical:
            column = replace(column, nominal=True)
        if options.missing:
            column = replace(column, placeholders=tuple(options.missing))
        elif _has_na_among_codes(column):
            column = column.with_values(["NA"])
            cure = f"{spelled('missing', 'NA')} makes it missing"
            notes.append(f"took 'NA' in {column} as a value; {cure}")
        if column.position in roles.targets and not options.regress:
            column = targets.with_blank_class(column)
        columns.append(column)
    return replace(table, columns=tuple(columns))


def _has_na_among_codes(column: Column) -> bool:
    """Beside `EU` and `AS`, `NA` is North America."""
    if not (column.words.any() and column.missing.any()):
        return False
    return "NA" in column.rows(column.missing).spellings[0] and are_codes(column.labels)


def _encode_like(
    schema: Schema, table: Table, *, labelled: bool, exact: bool, as_samples: bool
) -> Dataset:
    notes = list(table.notes)
    found = find_columns(schema, table, labelled=labelled, notes=notes)

    def column(field: Field, known_values: Sequence[str] | None) -> Column:
        return replace(found[field].with_values(known_values or ()), placeholders=schema.missing)

    inputs = [column(feature, feature.categories) for feature in schema.features]
    group = found.get(schema.group) if schema.group else None
    y = has_label = None
    if labelled:
        classes = schema.classes or [()] * len(schema.targets)
        outputs = list(map(targets.with_blank_class, map(column, schema.targets, classes), classes))
        has_label = targets.labelled_rows(
            outputs, table, classes[-1], exact=exact, as_samples=as_samples, notes=notes
        )
        y = targets.encode(schema.classes, outputs, has_label, exact=exact)
        if not as_samples:
            lines = outputs[0].lines[has_label]
            inputs, y = [each.rows(has_label, lines) for each in inputs], y[has_label]
            group = group and group.rows(has_label)
    x = features.encode(schema.features, inputs, exact=exact, notes=notes)
    return Dataset(x, y, tuple(notes), has_label if as_samples else None, _starts(group))


def _starts(group: Column | None) -> tuple[int, ...]:
    if not group:
        return (0,)
    return (0, *(np.flatnonzero(np.diff(group.indices(group.labels))) + 1).tolist())


def _fields(columns: Iterable[Column]) -> tuple[Field, ...]:
    return tuple(Field(column.name, column.position) for column in columns)


@contextmanager
def _named_in_errors(source: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
