"""From files, a name or a DataFrame to rows of numbers."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tlu.data import features, holdout, readers, recordings, targets
from tlu.data.column import Column, Places
from tlu.data.matching import find_columns, lacks_labels
from tlu.data.readers.arrays import read_frame
from tlu.data.roles import Roles, class_is_by_file
from tlu.data.schema import Dataset, Field, Schema
from tlu.data.spelling import are_codes
from tlu.data.table import Hints, Table
from tlu.errors import InputError, spelled
from tlu.options import DataOptions, FileOptions
from tlu.wording import listed


def load(
    sources: str | Sequence[str],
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
    sources, options = [sources] if isinstance(sources, str) else sources, options or DataOptions()
    hints = Hints(options.header, options.decimal, None, window is not None, exact)
    table = recordings.read(sources, hints)
    if options.series is None and (table.sampling or readers.is_builtin(sources[0])):
        # Sound is a series however it looks, and the ordered points of `spirals` are none.
        options = replace(options, series=bool(table.sampling))
    with recordings.named_in_errors(recordings.described(sources)):
        if by_file := class_is_by_file(table, options):
            classes = recordings.class_column(table, sources)
            table = replace(table, columns=(*table.columns, classes), maybe_cut=())
            table = table.noting("took the classes from the names of the files or their folders")
            options = replace(options, target=(classes.name,))
        schema, rows, held = _encode(table, options, exact, seed, window)
    schema = replace(schema, class_by_file=by_file, sampling=table.sampling)
    del table  # to make room for the parts' copy of x
    if held is None:
        return schema, rows, None
    return schema, holdout.part(rows, ~held), replace(holdout.part(rows, held), notes=())


def _encode(
    table: Table, options: DataOptions, exact: bool, seed: int, window: int | None
) -> tuple[Schema, Dataset, np.ndarray | None]:
    """The schema, all the rows, and which of them to hold out."""
    as_samples = window is not None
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
    starts = _starts(inputs[0].places, group)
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
    sources: str | Sequence[str],
    options: FileOptions | None = None,
    *,
    labelled: bool,
    exact: bool = False,
    window: int | None = None,
) -> Dataset:
    """Read more rows as the training file was read, or with other `options.missing` words.

    Every row is kept, unless rows must be `labelled` and there is no `window`.
    """
    sources, options = [sources] if isinstance(sources, str) else sources, options or FileOptions()
    as_samples = window is not None
    hints = Hints(options.header, options.decimal, schema, as_samples or not labelled, exact)
    table = recordings.read(sources, hints)
    schema = replace(schema, missing=tuple(options.missing) or schema.missing)
    with recordings.named_in_errors(recordings.described(sources)):
        notes = list(table.notes)
        by_file = lacks_labels(schema, table)
        has_labels = False if by_file else labelled or None
        found = find_columns(schema, table, labelled=has_labels, notes=notes)
        if labelled and by_file:
            if len(schema.classes) != 1:
                raise InputError(f"the files lack the model's {listed(schema.target_names)}")
            found[schema.targets[0]] = recordings.class_column(table, sources, schema.classes[0])
        return _encode_like(schema, table, found, notes, labelled, exact, as_samples)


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
    table = read_frame(frame)
    notes: list[str] = []
    found = find_columns(schema, table, labelled=None, notes=notes)
    return _encode_like(schema, table, found, notes, exact=exact)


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
    schema: Schema,
    table: Table,
    found: dict[Field, Column],
    notes: list[str],
    labelled: bool = False,
    exact: bool = False,
    as_samples: bool = False,
) -> Dataset:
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
            places = inputs[0].places.rows(has_label)
            inputs, y = [each.rows(has_label, places) for each in inputs], y[has_label]
            group = group and group.rows(has_label)
    x = features.encode(schema.features, inputs, exact=exact, notes=notes)
    starts = _starts(inputs[0].places, group)
    return Dataset(x, y, tuple(notes), has_label if as_samples else None, starts)


def _starts(places: Places, group: Column | None) -> tuple[int, ...]:
    """The rows at which another file or another group begins."""
    changes = np.diff(places.file_of_row) != 0
    if group:
        changes |= np.diff(group.indices(group.labels)) != 0
    return (0, *(np.flatnonzero(changes) + 1).tolist())


def _fields(columns: Iterable[Column]) -> tuple[Field, ...]:
    return tuple(Field(column.name, column.position) for column in columns)
