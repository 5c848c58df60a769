"""Finds a model's columns in another file."""

from tlu.data.column import Column
from tlu.data.schema import Field, Schema
from tlu.data.table import Table
from tlu.errors import InputError
from tlu.wording import counted, listed


def find_columns(
    schema: Schema, table: Table, *, labelled: bool | None, notes: list[str]
) -> dict[Field, Column]:
    """The model's columns in a table that has the targets too, or lacks them, or (None) may."""
    if schema.sampling and table.sampling and schema.sampling != table.sampling:
        raise InputError(
            f"it is {table.sampling}, but the model's recordings are {schema.sampling}"
        )
    if schema.named and table.named:
        needed = [*schema.features, *(schema.targets if labelled else ())]
        wanted = [*needed, schema.group] if schema.group else needed
        found = {field: column for field in wanted if (column := table.called(field.name))}
        if absent := [field.name for field in needed if field not in found]:
            raise InputError(
                f"the header lacks the model's {'column' if len(absent) == 1 else 'columns'} "
                f"{listed(absent)}; it has {listed(column.name for column in table.columns)}"
            )
        return found

    # With no names to go by, the number of columns tells which of them the file omits.
    targets, left_out = set(schema.targets), set(schema.left_out)
    omissions = [set(), targets, left_out, targets | left_out]
    if labelled is not None:
        omissions = [omitted for omitted in omissions if (targets <= omitted) != labelled]
    layouts = [[f for f in schema.fields if f not in omitted] for omitted in omissions]
    fitting = [layout for layout in layouts if len(layout) == len(table.columns)]
    if not fitting:
        widths = " or ".join(map(str, sorted({len(layout) for layout in layouts})))
        own = counted(len(table.columns), "channel" if table.sampling else "column")
        raise InputError(f"it has {own}, and the model needs {widths}")
    if fitting[0] != fitting[-1]:
        notes.append(f"took the columns to be {listed((f.name for f in fitting[0]), 30)}")
    return dict(zip(fitting[0], table.columns, strict=True))


def lacks_labels(schema: Schema, table: Table) -> bool:
    """Whether these are recordings whose classes can only come from their files' names."""
    if not (schema.class_by_file or table.sampling or table.columns[0].places.files):
        return False
    if schema.named and table.named:
        return not table.called(schema.targets[0].name)
    return bool(schema.class_by_file or table.sampling) or len(table.columns) == len(
        schema.features
    )
