"""Finds the classes in the target columns, and turns the columns into targets."""

from collections.abc import Iterator, Sequence

import numpy as np

from tlu import limits
from tlu.data.column import Column
from tlu.data.features import is_text, spelling_notes
from tlu.data.table import Table
from tlu.errors import InputError
from tlu.wording import counted, listed, quoted


def has_label(
    targets: Sequence[Column], *, exact: bool, as_samples: bool, notes: list[str]
) -> np.ndarray:
    """Which rows have a label. The others are to be left out, or kept `as_samples`."""
    for column in targets:
        if exact and not as_samples and column.missing.any():
            raise column.error(column.missing, "is a missing label, and --textbook drops no row")
    unlabelled: np.ndarray = np.any([column.missing for column in targets], axis=0)
    if unlabelled.all():
        names = " and ".join(map(str, targets))
        raise InputError(f"no row has a label in {names}; --target chooses another column")
    if unlabelled.any():
        rows = f"{counted(unlabelled.sum(), 'row')} without a label"
        done = f"kept {rows} as samples" if as_samples else f"left out {rows}"
        notes.append(f"{done}, from line {targets[0].lines[unlabelled.argmax()]}")
    return ~unlabelled


def find_classes(
    columns: Sequence[Column], table: Table, categorical: set[int], notes: list[str]
) -> tuple[tuple[str, ...], ...]:
    """Each target's classes. Columns at the `categorical` positions may hold any values."""
    for column in columns:
        _require_classes(column, table, insist=column.position in categorical)
        _require_clear_na(column)
        if len(columns) > 1 and len(column.labels) > 2:
            found = listed(column.labels)
            raise InputError(f"each of several targets needs two classes, but {column} has {found}")
        notes += _oddities(column, table)
    return tuple(column.labels for column in columns)


def encode(
    classes: Sequence[Sequence[str]], columns: Sequence[Column], *, exact: bool
) -> np.ndarray:
    if not classes:
        return np.column_stack([column.values(exact=exact) for column in columns])
    encoded = []
    for labels, column in zip(classes, columns, strict=True):
        encoded.append(column.indices(labels))
        if (unknown := encoded[-1] < 0).any():
            raise column.error(unknown, f"is not one of the model's classes, {listed(labels)}")
    return np.column_stack(encoded)


def _require_classes(column: Column, table: Table, *, insist: bool) -> None:
    if not insist and not is_text(column, table):
        column.values(exact=False)  # refuses infinities
    if column.variety <= limits.CLASSES and len(column.labels) == 1:
        raise InputError(
            f"{column} has only one class, {quoted(column.labels[0])}, and training needs two"
            + _suggestion(column, table)
        )
    too_many = column.variety > limits.CLASSES
    if too_many or (not insist and _is_measurement(column)):
        message = f"{column} does not look like a label: it has {column.variety:,} different values"
        if too_many:
            message += f", past the limit of {limits.CLASSES} classes"
        message += _suggestion(column, table)
        if not column.words.any():
            message += "; --regress fits it as a number"
        if not too_many:
            message += f"; --categorical {column.position + 1} takes its values as classes"
        raise InputError(message)


def _require_clear_na(column: Column) -> None:
    """Beside `EU`, `NA` is surely a class. Beside `EMEA` or `SPAM` it may be, or may not."""
    if "NA" not in column.labels or column.declared or column.placeholders:
        return
    if not any(len(label) == 2 for label in column.labels if label != "NA"):
        is_na = column.indices(["NA"]) == 0
        cure = "say which with --missing '?' (a class) or --missing NA (no label)"
        raise column.error(is_na, f"may be a class or a missing label: {cure}")


def _oddities(column: Column, table: Table) -> Iterator[str]:
    """Notes on classes that may be slips of the keyboard."""
    indices = column.indices(column.labels)
    is_alone = np.bincount(indices)[indices] == 1
    if len(column) >= 5 * len(column.labels) and is_alone.any():
        if table.header_in_doubt and is_alone[0]:
            question = "say with --header or --no-header whether that line names the columns"
            raise column.error(is_alone, f"labels no other row: {question}")
        yield f"{column.cell(is_alone)} is a class of one row"
    yield from spelling_notes(column)


def _is_measurement(column: Column) -> bool:
    distinct, rows = column.variety, len(column)
    has_fractions = not column.words.any() and (abs(np.modf(column.numbers)[0]) > 0).any()
    if has_fractions and distinct > min(max(rows // 2, 2), 10):
        return not column.nominal
    # A class per row is a textbook's way with digits or letters, but those count up by one.
    if distinct == rows > 5 and not column.words.any() and np.ptp(column.numbers) >= rows:
        return not column.nominal
    return distinct > max(rows // 3, 10) and not column.nominal


def _suggestion(target: Column, table: Table) -> str:
    """Point to the likeliest label: words before numbers, then the column nearest an edge."""
    likely = [
        column
        for column in table.columns
        if column.position != target.position
        and 1 < column.variety <= 30
        and not _is_measurement(column)
    ]
    if not likely:
        return "; --target chooses another column"
    last = len(table.columns) - 1
    best = min(likely, key=lambda c: (not c.words.any(), min(c.position, last - c.position)))
    return f"; if the label is {best} ({listed(best.labels)}), use --target {best.position + 1}"
