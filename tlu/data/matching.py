"""Finds a model's columns in another file."""

from collections.abc import Sequence

from tlu.data.column import Column
from tlu.data.missing import for_model
from tlu.data.schema import Field, Schema
from tlu.data.table import Table
from tlu.errors import InputError
from tlu.wording import counted, listed


def model_columns(
    schema: Schema, table: Table, missing: Sequence[str], *, labelled: bool, notes: list[str]
) -> tuple[list[Column], list[Column]]:
    """The column of each feature, and of each target if `labelled`."""
    positions = _locate(schema, table, labelled=labelled, notes=notes)

    def column(field: Field, known_values: Sequence[str]) -> Column:
        return for_model(table.columns[positions[field]], missing or schema.missing, known_values)

    classes = [label for labels in schema.classes for label in labels]
    return (
        [column(feature, feature.categories or ()) for feature in schema.features],
        [column(target, classes) for target in schema.targets if labelled],
    )


def _locate(schema: Schema, table: Table, *, labelled: bool, notes: list[str]) -> dict[Field, int]:
    """The position in `table` of each feature, and of each target if `labelled`."""
    wanted = [*schema.features, *(schema.targets if labelled else ())]
    if schema.named and table.named:
        found = {field: column.position for field in wanted if (column := table.called(field.name))}
        if absent := [field.name for field in wanted if field not in found]:
            raise InputError(
                f"the header lacks the model's {'column' if len(absent) == 1 else 'columns'} "
                f"{listed(absent)}; it has {listed(column.name for column in table.columns)}"
            )
        return found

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
    return {field: position for position, field in enumerate(fitting[0])}
