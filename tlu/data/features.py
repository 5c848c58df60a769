"""Decides what each feature column is, and turns the columns into inputs."""

import re
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from tlu.data.schema import Feature
from tlu.data.spelling import counted, listed, quoted
from tlu.data.table import Column, Table, require_size, unnamed
from tlu.errors import InputError

_ID_NAME = re.compile(
    r"(?i:(.*[ _.-])?id|#|no\.?|nr\.?|index|idx|row[ _.]?(names?|number|id)?|serial no\.?)"
    r"|.*[a-z]I[dD]|Unnamed: 0|\.\.\.1"
)
# A number with a currency, a unit or accountants' signs; "1st" and "2nd" are categories.
_QUANTITY = re.compile(
    r"[^\w<>]{0,3}\d[\d ]*([.,]\d+){0,1}([.,]\d{3})*([.,]\d{1,2})?(?!st|nd|rd|th)\D{0,5}"
)


def is_useful(column: Column, table: Table, *, exact: bool, notes: list[str]) -> bool:
    """Whether a column that no option mentions should be a feature."""
    option = f"--ignore {column.position + 1}"
    if column.missing.all() and not exact:
        notes.append(f"left out {column}: it is empty")
        return False
    if is_text(column, table) and _is_free_text(column):
        if exact:
            raise InputError(f"{column} is text that differs in nearly every row: use {option}")
        notes.append(f"left out {column}: its text differs in nearly every row")
        return False
    if column.position == 0 and not column.words.any():
        if _numbers_the_rows(column, table) and not exact:
            notes.append(f"left out {column}: it numbers the rows")
            return False
        if _numbers_the_rows(column, table) or _resembles_ids(column, table):
            notes.append(f"kept {column}, which looks like an id; {option} leaves it out")
    return True


def is_text(column: Column, table: Table) -> bool:
    """Whether a column holds words. Numbers with a few words among them are an error."""
    words = int(column.words.sum())
    if column.nominal or not words:
        return column.nominal
    numbers = int((~column.missing).sum()) - words
    is_ticket_like = 4 * words > numbers and len(set(column.cells[column.words])) > 20
    is_stray = words <= numbers and not is_ticket_like
    if is_stray or all(map(_QUANTITY.fullmatch, column.labels)):
        number = column.position + 1
        cure = f"correct it, or use --categorical {number} or --ignore {number}"
        if table.header_in_doubt and column.words[0] and words == 1:
            cure += ", or --header if that line names the columns"
        raise column.error(column.words, f"is not a number: {cure}")
    return True


def fit(column: Column, training: np.ndarray, *, text: bool) -> Feature:
    """Learn a column's categories and its fill value from the training rows."""
    present = training & ~column.missing
    if not present.any():
        raise column.error(
            training, f"is missing, as in every training row: use --ignore {column.position + 1}"
        )
    if not text:
        # The lower median is one of the values, so whole numbers stay whole.
        fill = np.quantile(column.values(exact=False)[present], 0.5, method="lower")
        return Feature(column.name, column.position, fill=float(fill))
    found, counts = np.unique(column.indices(column.labels)[present], return_counts=True)
    categories = tuple(column.labels[index] for index in found)
    return Feature(column.name, column.position, categories, categories[counts.argmax()])


def encode(
    features: Sequence[Feature], columns: Sequence[Column], *, exact: bool, notes: list[str]
) -> np.ndarray:
    shape = len(columns[0].cells), sum(len(feature.input_names) for feature in features)
    require_size(*shape)
    inputs = np.empty(shape, object if exact else np.float64)
    start = 0
    for feature, column in zip(features, columns, strict=True):
        if column.missing.any():
            if exact or feature.fill is None:
                who = "--textbook" if exact else "this model"
                raise column.error(column.missing, f"is a missing value, and {who} fills none")
            fill = quoted(feature.fill) if isinstance(feature.fill, str) else f"{feature.fill:.15g}"
            notes.append(
                f"filled {counted(column.missing.sum(), 'missing value')} in {column} with {fill}"
            )
        stop = start + len(feature.input_names)
        if feature.categories is None:
            inputs[:, start] = column.values(exact=exact)
            inputs[column.missing, start] = feature.fill
        else:
            hot = _one_hot(column, feature.categories, str(feature.fill), notes)
            inputs[:, start:stop] = (
                np.where(hot, np.array(Fraction(1)), np.array(Fraction(0))) if exact else hot
            )
        start = stop
    return inputs


def _one_hot(
    column: Column, categories: tuple[str, ...], fill: str, notes: list[str]
) -> np.ndarray:
    indices = np.where(column.missing, categories.index(fill), column.indices(categories))
    if unseen := int((indices < 0).sum()):
        values = listed(sorted(set(column.labels) - set(categories)))
        notes.append(
            f"encoded {counted(unseen, 'value')} in {column} as zeros, being unseen in training: {values}"
        )
    return np.asarray(indices[:, None] == np.arange(len(categories)))


def _is_free_text(column: Column) -> bool:
    distinct, rows = len(column.labels), int((~column.missing).sum())
    return distinct >= max(0.9 * rows, 4) or distinct > max(0.5 * rows, 20)


def _distinct_integers(column: Column) -> int:
    return len(np.unique(column.numbers)) if (column.numbers == column.numbers.round()).all() else 0


def _numbers_the_rows(column: Column, table: Table) -> bool:
    return table.named and _has_id_name(column) and _distinct_integers(column) == len(table)


def _resembles_ids(column: Column, table: Table) -> bool:
    if not _has_id_name(column) or _distinct_integers(column) < max(0.8 * len(table), 20):
        return False
    return bool(column.numbers.min() >= 1000 or (np.diff(column.numbers) == 1).all())


def _has_id_name(column: Column) -> bool:
    return column.name == unnamed(0) or bool(_ID_NAME.fullmatch(column.name))
