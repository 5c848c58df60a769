"""Decides which columns are features, and whether each holds numbers or text."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from tlu import limits
from tlu.data.column import Column, unnamed
from tlu.data.schema import MISSING_CATEGORY, Feature
from tlu.data.spelling import is_quantity, is_tagged_number, tidy
from tlu.data.table import Table
from tlu.errors import InputError
from tlu.wording import counted, listed

_ID_NAME = re.compile(
    r"(?i:(.*[ _.-])?id|#|no\.?|nr\.?|index|idx|row[ _.]?(names?|number|id)?|serial no\.?)"
    r"|.*[a-z]I[dD]|Unnamed: 0|\.\.\.1"
)


def fit(
    candidates: Sequence[Column],
    table: Table,
    training: np.ndarray,
    categorical: set[int],
    *,
    exact: bool,
    notes: list[str],
) -> tuple[Feature, ...]:
    """Choose the features. Their categories and fill values come from the `training` rows."""
    fitted = []
    for column in candidates:
        if column.position in categorical:
            fitted.append(_fit_column(column, training, text=True, exact=exact))
        elif _is_useful(column, table, exact=exact, notes=notes):
            fitted.append(_fit_column(column, training, text=is_text(column, table), exact=exact))
    if not fitted:
        raise InputError("; ".join(["no column is left to use as a feature", *notes]))
    notes += _describe(fitted)
    for feature in fitted:
        if feature.categories:
            notes += spelling_notes(table.columns[feature.position])
    return tuple(fitted)


def is_text(column: Column, table: Table) -> bool:
    """Whether a column holds words. Numbers with a few words among them are an error."""
    words = int(column.words.sum())
    if column.nominal or not words:
        return column.nominal
    numbers = int((~column.missing).sum()) - words
    # Codes such as ticket numbers are often plain digits, but their words are many and varied.
    is_ticket_like = words <= numbers < 4 * words and column.rows(column.words).variety > 20
    is_stray = words <= numbers and not is_ticket_like
    if is_stray or _holds_quantities(column):
        if column.in_frame:
            cure = "correct it, make the column a category, or drop the column"
            raise column.error(column.words, f"is not a number: {cure}")
        number = column.position + 1
        cure = f"correct it, or use --categorical {number} or --ignore {number}"
        if is_stray and column.rows(column.words).variety == 1:
            cure += ", or --missing if it means a missing value"
        if table.header_in_doubt and column.words[0] and words == 1:
            cure += ", or --header if that line names the columns"
        if not column.position and "#" in column.cell(column.words):
            cure += "; a comment line starts with '# ', space included"
        raise column.error(column.words, f"is not a number: {cure}")
    return True


def spelling_notes(column: Column) -> Iterator[str]:
    """A note on the values that are written in several ways."""
    merged = [spellings for spellings in column.synonyms if len(spellings) > 1]
    if merged:
        others = f", and likewise for {len(merged) - 1:,} more" if merged[1:] else ""
        yield f"took {listed(merged[0])} in {column} as one value{others}"


def _is_useful(column: Column, table: Table, *, exact: bool, notes: list[str]) -> bool:
    """Whether a column that no option mentions should be a feature."""
    option = column.how_to_ignore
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


def _fit_column(column: Column, training: np.ndarray, *, text: bool, exact: bool) -> Feature:
    present = training & ~column.missing
    if not present.any():
        raise column.error(
            training, f"is missing, as in every training row: use {column.how_to_ignore}"
        )
    if not text:
        return Feature(column.name, column.position)
    found, counts = np.unique(column.indices(column.labels)[present], return_counts=True)
    if len(found) > limits.INPUTS:
        raise InputError(
            f"{column} has {len(found):,} categories, past the limit of {limits.INPUTS:,} inputs"
        )
    categories = tuple(column.labels[index] for index in found)
    fill = categories[counts.argmax()]
    if exact:
        return Feature(column.name, column.position, categories, fill)
    if len(categories) == 2:
        return Feature(column.name, column.position, categories, binary=True)
    if column.missing[training].any():
        categories, fill = (MISSING_CATEGORY, *categories), MISSING_CATEGORY
    return Feature(column.name, column.position, categories, fill, binary=len(categories) == 2)


def _describe(fitted: Sequence[Feature]) -> Iterator[str]:
    """Notes on the text columns."""
    if binary := [feature.name for feature in fitted if feature.binary]:
        yield f"encoded {listed(binary)} as 0 or 1"
    if one_hot := [feature for feature in fitted if feature.categories and not feature.binary]:
        inputs = counted(sum(len(feature.input_names) for feature in one_hot), "input")
        yield f"one-hot encoded {listed(feature.name for feature in one_hot)} as {inputs}"


def _holds_quantities(column: Column) -> bool:
    cells = map(tidy, column.rows(column.words).cells())
    return column.variety > 3 and all(is_quantity(c) or is_tagged_number(c) for c in cells)


def _is_free_text(column: Column) -> bool:
    distinct, rows = column.variety, int((~column.missing).sum())
    return distinct >= max(0.9 * rows, 4) or distinct > max(0.5 * rows, 20)


def _distinct_integers(column: Column) -> int:
    return column.variety if (column.numbers == column.numbers.round()).all() else 0


def _numbers_the_rows(column: Column, table: Table) -> bool:
    return table.named and _has_id_name(column) and _distinct_integers(column) == len(table)


def _resembles_ids(column: Column, table: Table) -> bool:
    if not _has_id_name(column) or _distinct_integers(column) < max(0.8 * len(table), 20):
        return False
    return bool(column.numbers.min() >= 1000 or (np.diff(column.numbers) == 1).all())


def _has_id_name(column: Column) -> bool:
    return column.name == unnamed(0) or bool(_ID_NAME.fullmatch(column.name))
