"""Finds a model's columns in another file."""

from dataclasses import replace

from tlu.data.encoding import with_blank_class
from tlu.data.recordings import class_column
from tlu.data.schema import Field, Schema
from tlu.data.table import Table
from tlu.errors import InputError
from tlu.wording import counted, listed


def find_columns(schema: Schema, table: Table, *, labelled: bool) -> tuple[Table, dict[Field, int]]:
    """The table with words meaning what they did in training, and each field's position."""
    if schema.sampling and table.sampling not in (None, schema.sampling):
        raise InputError(f"it is {table.sampling}, but the model's sound is {schema.sampling}")
    # The columns that the table may lack, if there are no names to go by.
    targets, left_out = set(schema.targets), set(schema.left_out)
    omissions = [set(), left_out] if labelled else [set(), targets, left_out, targets | left_out]
    if by_file := schema.is_anomaly or _lacks_labels(schema, table):
        omissions = [targets, targets | left_out]
    if schema.named and table.named:
        needed = schema.targets if labelled and not by_file else ()
        at = _by_name(table, [*schema.features, *needed])
        if schema.group and (group := table.called(schema.group.name)):
            at[schema.group] = group.position
    else:
        at = _by_count(table, [[f for f in schema.fields if f not in each] for each in omissions])

    columns = list(table.columns)
    if labelled and by_file:
        if len(schema.classes) != 1:
            raise InputError(f"it lacks the model's {listed(schema.target_names)}")
        at[schema.targets[0]] = len(columns)
        columns.append(class_column(table, schema.classes[0]))
    known: dict[Field, tuple[str, ...]] = {f: f.categories or () for f in schema.features}
    known.update(zip(schema.targets, schema.classes, strict=False))
    for field, position in at.items():
        values = known.get(field, ())
        column = replace(columns[position].with_values(values), placeholders=schema.missing)
        columns[position] = with_blank_class(column, values) if field in targets else column
    return replace(table, columns=tuple(columns)), at


def _lacks_labels(schema: Schema, table: Table) -> bool:
    """Whether these are recordings whose classes can only come from their files' names."""
    if schema.named and table.named:
        may_lack = schema.class_by_file or table.places.files
        return bool(may_lack) and not table.called(schema.targets[0].name)
    has_only_features = table.places.files and len(table.columns) == len(schema.features)
    return bool(schema.class_by_file or table.sampling or has_only_features)


def _by_name(table: Table, fields: list[Field]) -> dict[Field, int]:
    at = {field: column.position for field in fields if (column := table.called(field.name))}
    if absent := [field.name for field in fields if field not in at]:
        raise InputError(
            f"the header lacks the model's {'column' if len(absent) == 1 else 'columns'} "
            f"{listed(absent)}; it has {listed(column.name for column in table.columns)}"
        )
    return at


def _by_count(table: Table, layouts: list[list[Field]]) -> dict[Field, int]:
    """The first of the layouts that has as many columns as the table."""
    fitting = [layout for layout in layouts if len(layout) == len(table.columns)]
    if not fitting:
        widths = " or ".join(map(str, sorted({len(layout) for layout in layouts})))
        own = counted(len(table.columns), "channel" if table.sampling else "column")
        raise InputError(f"it has {own}, and the model needs {widths}")
    if fitting[0] != fitting[-1]:
        table.notes.append(f"took the columns to be {listed((f.name for f in fitting[0]), 30)}")
    return {field: position for position, field in enumerate(fitting[0])}
