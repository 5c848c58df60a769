"""Turns feature columns into inputs: numbers as they are, and text encoded."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from tlu.data.column import Column
from tlu.data.schema import MISSING_CATEGORY, Feature
from tlu.data.table import require_size
from tlu.wording import counted, listed, quoted

_HALFWAY = "0.5, halfway between its two values"


def encode(
    features: Sequence[Feature], columns: Sequence[Column], *, exact: bool, notes: list[str]
) -> np.ndarray:
    shape = len(columns[0]), sum(len(feature.input_names) for feature in features)
    require_size(*shape)
    x = np.full(shape, Fraction(0), object) if exact else np.zeros(shape)
    at = 0
    for feature, column in zip(features, columns, strict=True):
        if exact and column.missing.any():
            raise column.error(column.missing, "is a missing value, and --textbook fills none")
        if feature.categories and column.missing.any():
            notes.append(_filling(feature, column))
        if feature.categories is None:
            x[:, at] = column.values(exact=exact)
        elif feature.binary:
            indices = _category_indices(feature, column, notes)
            x[indices == 1, at] = Fraction(1)
            x[indices < 0, at] = Fraction(1, 2)
        else:
            indices = _category_indices(feature, column, notes)
            x[indices >= 0, at + indices[indices >= 0]] = Fraction(1)
        at += len(feature.input_names)
    return x


def _filling(feature: Feature, column: Column) -> str:
    """A note on a text column's missing values."""
    gaps = f"{counted(column.missing.sum(), 'missing value')} in {column}"
    if feature.fill == MISSING_CATEGORY:
        return f"took {gaps} as a category"
    if feature.fill is None:
        return f"filled {gaps} with {_HALFWAY}"
    return f"filled {gaps} with {quoted(feature.fill)}"


def _category_indices(feature: Feature, column: Column, notes: list[str]) -> np.ndarray:
    """Each row's category, or -1 where it has none."""
    assert feature.categories
    indices = column.indices(feature.categories)
    if (unseen := (indices < 0) & ~column.missing).any():
        values = listed(column.rows(unseen).labels)
        encoding = _HALFWAY if feature.binary else "all zeros"
        notes.append(f"encoded {values} in {column} as {encoding}: not seen in training")
    if isinstance(feature.fill, str):
        indices[column.missing] = feature.categories.index(feature.fill)
    return indices
