"""Turns feature columns into inputs: numbers as they are, and text as categories."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from tlu import limits
from tlu.data.column import Column
from tlu.data.schema import MISSING_CATEGORY, Feature
from tlu.data.spelling import is_quantity
from tlu.data.table import Table, require_size
from tlu.errors import InputError, spelled
from tlu.wording import counted, listed, quoted

_HALFWAY = "0.5, halfway between its two values"
_BLOCK_VALUES = 1 << 19  # few enough to stay in the processor's cache


def fit(columns: Sequence[Column], table: Table, training: np.ndarray) -> tuple[Feature, ...]:
    """Describe each column. Categories come from the `training` rows alone."""
    features, notes = [], table.notes
    for column in columns:
        if column.missing[training].all():
            cure = table.how_to_ignore(column)
            raise column.error(training, f"is missing, as in every training row: use {cure}")
        if is_text(column, table):
            features.append(_fit_text(column, training, exact=table.hints.exact))
            notes += spelling_notes(column)
        else:
            features.append(Feature(column.name, column.position))
    if binary := [feature.name for feature in features if feature.binary]:
        notes.append(f"encoded {listed(binary)} as 0 or 1")
    if one_hot := [feature for feature in features if feature.categories and not feature.binary]:
        inputs = counted(sum(len(feature.input_names) for feature in one_hot), "input")
        notes.append(f"one-hot encoded {listed(feature.name for feature in one_hot)} as {inputs}")
    return tuple(features)


def encode(features: Sequence[Feature], columns: Sequence[Column], table: Table) -> np.ndarray:
    """rows × inputs."""
    rows, width = len(columns[0]), sum(len(feature.input_names) for feature in features)
    require_size(rows, width)
    inputs, exact = [], table.hints.exact
    for feature, column in zip(features, columns, strict=True):
        if exact and column.missing.any():
            problem = f"is a missing value, and {spelled('textbook')} fills none"
            raise column.error(column.missing, problem)
        if feature.categories:
            inputs += _encode_text(feature, column, table.notes)
        else:
            inputs.append(column.values(exact=exact))
    if exact:
        return np.frompyfunc(Fraction, 1, 1)(np.column_stack([i.astype(object) for i in inputs]))
    # Writing whole columns into rows would be several times slower than a block at a time.
    x, block = np.empty((rows, width)), _BLOCK_VALUES // width
    for top in range(0, rows, block):
        x[top : top + block] = np.array([values[top : top + block] for values in inputs]).T
    return x


def is_text(column: Column, table: Table) -> bool:
    """Whether a column holds words. A few words among numbers, or units, are an error."""
    if column.nominal or not column.words.any():
        return column.nominal
    words = column.rows(column.words)
    numbers = int((~column.missing).sum()) - len(words)
    # Codes such as ticket numbers are often plain digits, but their words are many and varied.
    are_strays = len(words) <= numbers and not (numbers < 4 * len(words) and words.variety > 20)
    if not are_strays and not (column.variety > 3 and all(map(is_quantity, words.spellings[0]))):
        return True
    cure = "correct it, make the column a category, or drop the column"
    if table.sources:
        categorical = spelled("categorical", column.position + 1)
        cure = f"correct it, or use {categorical} or {table.how_to_ignore(column)}"
        if are_strays and words.variety == 1:
            cure += f", or {spelled('missing')} if it means a missing value"
    raise column.error(column.words, f"is not a number: {cure}")


def spelling_notes(column: Column) -> Iterator[str]:
    """A note on the values that are written in several ways."""
    merged = [spellings for spellings in column.synonyms if len(spellings) > 1]
    if merged:
        others = f", and likewise for {len(merged) - 1:,} more" if merged[1:] else ""
        yield f"took {listed(merged[0])} in {column} as one value{others}"


def _fit_text(column: Column, training: np.ndarray, *, exact: bool) -> Feature:
    seen = column.indices(column.labels)[training & ~column.missing]
    found, counts = np.unique(seen, return_counts=True)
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


def _encode_text(feature: Feature, column: Column, notes: list[str]) -> list[np.ndarray]:
    assert feature.categories
    indices = column.indices(feature.categories)
    if column.missing.any():
        gaps = f"{counted(column.missing.sum(), 'missing value')} in {column}"
        if feature.fill == MISSING_CATEGORY:
            notes.append(f"took {gaps} as a category")
        else:
            notes.append(f"filled {gaps} with {quoted(feature.fill) if feature.fill else _HALFWAY}")
    if (unseen := (indices < 0) & ~column.missing).any():
        values = listed(column.rows(unseen).labels)
        encoding = _HALFWAY if feature.binary else "all zeros"
        notes.append(f"encoded {values} in {column} as {encoding}: not seen in training")
    if feature.fill is not None:
        indices[column.missing] = feature.categories.index(feature.fill)
    if feature.binary:
        return [np.where(indices < 0, 0.5, indices)]
    return [indices == index for index in range(len(feature.categories))]
