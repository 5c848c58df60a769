"""Finds a model's columns in another file."""

from tlu.data.column import Column
from tlu.data.schema import Field, Schema
from tlu.data.table import Table
from tlu.errors import InputError
from tlu.wording import counted, listed


def find_columns(
    schema: Schema, table: Table, *, labelled: bool, notes: list[str]
) -> dict[Field, Column]:
    """The model's columns that the table has: all features and, if `labelled`, all targets."""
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
    omissions = [set(), left_out] if labelled else [set(), targets, left_out, targets | left_out]
    layouts = [[f for f in schema.fields if f not in omitted] for omitted in omissions]
    fitting = [layout for layout in layouts if len(layout) == len(table.columns)]
    if not fitting:
        widths = " or ".join(map(str, sorted({len(layout) for layout in layouts})))
        raise InputError(
            f"it has {counted(len(table.columns), 'column')}, and the model needs {widths}"
        )
    if fitting[0] != fitting[-1]:
        notes.append(f"took the columns to be {listed((f.name for f in fitting[0]), 30)}")
    return dict(zip(fitting[0], table.columns, strict=True))
