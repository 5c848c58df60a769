"""Settles which words mean a missing value in each column."""

from collections.abc import Sequence
from dataclasses import replace

from tlu.data.column import Column
from tlu.data.spelling import are_codes
from tlu.data.table import Table


def for_training(table: Table, given: Sequence[str], notes: list[str]) -> Table:
    """The table with `--missing` applied, or else with `NA` as a value where it is one."""
    columns = []
    for column in table.columns:
        if given:
            column = _with_placeholders(column, given)
        elif _has_na_among_codes(column):
            column = _with_values(column, ["NA"])
            cure = "" if column.in_frame else "; --missing NA makes it a missing one"
            notes.append(f"took 'NA' in {column} as a value{cure}")
        columns.append(column)
    return replace(table, columns=tuple(columns))


def for_model(column: Column, given: Sequence[str], known_values: Sequence[str]) -> Column:
    """The column with `--missing` applied, or else with all that the model knows as values."""
    return _with_placeholders(column, given) if given else _with_values(column, known_values)


def _with_placeholders(column: Column, given: Sequence[str]) -> Column:
    return replace(column, missing_words=frozenset({""}), placeholders=tuple(given))


def _with_values(column: Column, values: Sequence[str]) -> Column:
    return replace(column, missing_words=column.missing_words - set(values) | {""})


def _has_na_among_codes(column: Column) -> bool:
    """Beside `EU` and `AS`, `NA` is North America."""
    if not (column.missing.any() and column.words.any()):
        return False
    return "NA" in map(str.strip, column.rows(column.missing).cells()) and are_codes(column.labels)
