"""Turns people's files, the classic examples and scikit-learn's bundled sets into arrays.

`readers` makes a `Table` of `Column`s from any format, and `recordings` joins several. `roles` says
what each column is for. Then `encoding` makes x and y, and `holdout` sets rows aside. A `Schema`
records those choices, and `matching` finds its columns in a later file.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from tlu.data import encoding, frames, holdout, matching, recordings, roles
from tlu.data.column import Column
from tlu.data.readers.arrays import read_dataframe
from tlu.data.schema import NORMAL
from tlu.data.schema import Dataset as Dataset
from tlu.data.schema import Feature as Feature
from tlu.data.schema import Field as Field
from tlu.data.schema import Schema as Schema
from tlu.data.table import Hints, Table
from tlu.errors import spelled
from tlu.options import DataOptions, FileOptions


def load(
    sources: str | Sequence[str],
    options: DataOptions | None = None,
    *,
    exact: bool = False,
    seed: int = 0,
    window: int | None = None,
    frame: int | Literal["row"] | None = None,
    channels: int | None = None,
) -> tuple[Schema, Dataset, Dataset | None]:
    """Read training data: its schema, the training rows and any held-out rows, in file order.

    With `exact`, numbers are Fractions, and nothing is left out or filled. With the length of a
    `window` or `frame`, rows are successive samples: see `Dataset.labelled`. The notes on the whole
    file come with the training rows.
    """
    options = options or DataOptions()
    window = frame if isinstance(frame, int) else window
    with recordings.opened(sources, Hints(options.header, options.decimal, exact, window)) as table:
        schema, rows, held = _encode(table, options, seed, frame)
    if frame == "row":
        schema = replace(schema, channels=channels or 1)
    elif frame:
        rows = frames.framed(schema, rows, frame)
        frames.require_enough(schema, rows, held, frame)
    if not options.holdout:
        return schema, frames.as_samples(schema, rows), None
    del table  # to make room for the parts' copy of x
    train, test = (frames.as_samples(schema, holdout.part(rows, side)) for side in (~held, held))
    return schema, train, replace(test, notes=())


def _encode(
    table: Table, options: DataOptions, seed: int, frame: int | Literal["row"] | None
) -> tuple[Schema, Dataset, np.ndarray]:
    """The schema, all the rows, and which of them to hold out."""
    if by_file := roles.class_is_by_file(table, options):
        added = recordings.class_column(table, [NORMAL] * options.anomaly)
        table = replace(table, columns=(*table.columns, added), maybe_cut=())
        if not options.anomaly:
            table.notes.append("took the classes from the names of the files or their folders")
        options = replace(options, target=(added.name,))
    elif frame == "row" and not (options.target or options.features):
        options = replace(options, target=(roles.label_of_frames(table, options),))
    target_at, candidates, group_at = roles.positions(table, options)
    table = roles.with_meanings(table, options, target_at)
    table, labelled = encoding.labelled_rows(table, target_at)

    outputs = table.at(target_at)
    classes: tuple[tuple[str, ...], ...] = ((NORMAL,),)
    if not options.anomaly:
        classes = () if options.regress else encoding.find_classes(outputs, labelled, table)
    y = encoding.encode_targets(classes, outputs, labelled, table)
    inputs = roles.useful_features(
        table, candidates, options, classifying=bool(classes), framed=isinstance(frame, int)
    )
    group = table.columns[group_at[0]] if group_at else None
    if group and group.missing.any():
        raise group.error(group.missing, f"is missing, and {spelled('group')} needs every row's")

    held = np.zeros(len(table), bool)
    if options.holdout:
        strata = holdout.strata_of(y if classes else y[:, :0], labelled)
        measured = inputs if classes else inputs + outputs
        held = holdout.choose(table, measured, strata, group, options, seed)
        labelled = holdout.usable(table, held, labelled, strata, group, options.holdout)

    schema = _schema(table, inputs, ~held, _fields(outputs), classes, options)
    schema = replace(schema, group=_fields([group])[0] if group else None, class_by_file=by_file)
    x = encoding.encode_features(schema.features, inputs, table)
    as_samples = labelled if table.hints.window else None
    return schema, Dataset(x, y, tuple(table.notes), as_samples, table.starts(group)), held


def load_like(
    schema: Schema,
    sources: str | Sequence[str],
    options: FileOptions | None = None,
    *,
    labelled: bool,
    exact: bool = False,
    window: int | None = None,
    frame: int | None = None,
    new_labels: list[str] | None = None,
) -> Dataset:
    """Read more rows as the training file was read, or with other `options.missing` words.

    Every row is kept, unless rows must be `labelled` and there is no `window` or `frame`. A label
    that the one target lacks is an error, unless there is a list of `new_labels` to add it to.
    """
    options = options or FileOptions()
    frame = None if schema.channels else frame
    window = frame or window
    schema = replace(schema, missing=tuple(options.missing) or schema.missing)
    hints = Hints(options.header, options.decimal, exact, window, schema, predicting=not labelled)
    with recordings.opened(sources, hints) as table:
        table, at = matching.find_columns(schema, table, labelled=labelled)
        y = has_label = None
        if labelled:
            target_at = [at[target] for target in schema.targets]
            table, has_label = encoding.labelled_rows(table, target_at)
            classes = schema.classes
            if new_labels is not None and len(classes) == 1:
                new_labels += encoding.labels_not_among(classes[0], table, target_at[0])
                classes = ((*classes[0], *new_labels),)
            y = encoding.encode_targets(classes, table.at(target_at), has_label, table)
        inputs = table.at(at[feature] for feature in schema.features)
        x = encoding.encode_features(schema.features, inputs, table)
    starts = table.starts(table.columns[at[schema.group]] if schema.group in at else None)
    rows = Dataset(x, y, tuple(table.notes), has_label if window else None, starts)
    return frames.framed(schema, rows, frame) if frame else frames.as_samples(schema, rows)


def load_dataframe(
    dataframe: Any,
    y: np.ndarray,
    target_names: Iterable[str],
    classes: Iterable[Iterable[object]],
    options: DataOptions | None = None,
    *,
    exact: bool = False,
) -> tuple[Schema, Dataset]:
    """Describe and encode a DataFrame. `y` is as in `Dataset`, and `classes` as in `Schema`."""
    options = options or DataOptions()
    table = roles.with_meanings(
        read_dataframe(dataframe, Hints(exact=exact)), options, target_at=[]
    )
    width = len(table.columns)
    candidates = sorted(table.positions("features", options.features)) or range(width)
    labels = tuple(tuple(map(str, of_target)) for of_target in classes)
    inputs = roles.useful_features(table, candidates, options, classifying=bool(labels))
    outputs = tuple(Field(name, at) for at, name in enumerate(target_names, width))
    schema = _schema(table, inputs, np.ones(len(table), bool), outputs, labels, options)
    x = encoding.encode_features(schema.features, inputs, table)
    return schema, Dataset(x, y, tuple(table.notes))


def load_dataframe_like(schema: Schema, dataframe: Any, *, exact: bool = False) -> Dataset:
    """Encode another DataFrame's features as those of training were encoded."""
    table, at = matching.find_columns(
        schema, read_dataframe(dataframe, Hints(exact=exact)), labelled=False
    )
    x = encoding.encode_features(schema.features, table.at(at[f] for f in schema.features), table)
    return Dataset(x, None, tuple(table.notes))


def _schema(
    table: Table,
    inputs: list[Column],
    training: np.ndarray,
    outputs: tuple[Field, ...],
    classes: tuple[tuple[str, ...], ...],
    options: DataOptions,
) -> Schema:
    fitted = encoding.fit_features(inputs, table, training)
    used = {field.position for field in (*fitted, *outputs)}
    left_out = _fields(column for column in table.columns if column.position not in used)
    missing = tuple(options.missing)
    return Schema(fitted, outputs, classes, table.named, left_out, missing, sampling=table.sampling)


def _fields(columns: Iterable[Column]) -> tuple[Field, ...]:
    return tuple(Field(column.name, column.position) for column in columns)
