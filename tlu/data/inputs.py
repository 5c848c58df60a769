"""Turns feature columns into inputs: missing values filled, text one-hot encoded."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from tlu.data.schema import Feature
from tlu.data.table import Column, require_size
from tlu.wording import counted, listed, quoted


def encode(
    features: Sequence[Feature], columns: Sequence[Column], *, exact: bool, notes: list[str]
) -> np.ndarray:
    shape = len(columns[0]), sum(len(feature.input_names) for feature in features)
    require_size(*shape)
    x = np.full(shape, Fraction(0), object) if exact else np.zeros(shape, order="F")
    at = 0
    for feature, column in zip(features, columns, strict=True):
        if column.missing.any():
            notes.append(_filling(feature, column, exact=exact))
        if feature.categories is None:
            x[:, at] = column.values(exact=exact)
            x[column.missing, at] = feature.fill
        else:
            indices = _category_indices(column, feature.categories, str(feature.fill), notes)
            x[indices >= 0, at + indices[indices >= 0]] = Fraction(1)
        at += len(feature.input_names)
    return np.ascontiguousarray(x)


def _filling(feature: Feature, column: Column, *, exact: bool) -> str:
    """A note on filling a column's missing values, where that is allowed."""
    if exact or feature.fill is None:
        who = "--textbook" if exact else "this model"
        raise column.error(column.missing, f"is a missing value, and {who} fills none")
    fill = quoted(feature.fill) if isinstance(feature.fill, str) else f"{feature.fill:.15g}"
    return f"filled {counted(column.missing.sum(), 'missing value')} in {column} with {fill}"


def _category_indices(
    column: Column, categories: tuple[str, ...], fill: str, notes: list[str]
) -> np.ndarray:
    indices = np.where(column.missing, categories.index(fill), column.indices(categories))
    if (indices < 0).any():
        unseen = listed(column.rows(indices < 0).labels)
        notes.append(f"encoded {unseen} in {column} as all zeros: not seen in training")
    return indices
