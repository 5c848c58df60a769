"""What the estimators are given, as the rest of `tlu` takes it: frames, arrays and labels."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from tlu.data.roles import is_clock_name
from tlu.errors import InputError, OptionError
from tlu.machine import Array


def is_dataframe(X: object) -> bool:
    """Whether it is a pandas DataFrame. pandas need not be installed."""
    return hasattr(X, "iloc") and hasattr(X, "columns")


def needs_encoding(X: Any) -> bool:
    """Whether `X` is a DataFrame with text, categories or perhaps a clock, to read as a file."""
    if not is_dataframe(X):
        return False
    has_text = any(dtype.kind not in "biuf" for dtype in X.dtypes)
    return has_text or any(is_clock_name(str(name)) for name in X.columns)


def as_table(X: Any, y: Any, frame: int | str | None) -> tuple[Any, Any, tuple[int, ...]]:
    """Frames as a file would hold them, with a label in each row; and where each one starts.

    `X` may be frames × channels × samples, as in aeon and sktime, or a stream of samples.
    """
    if not frame:
        return X, y, (0,)
    if np.ndim(X) == 3:
        count, channels, length = np.shape(X)
        if frame != "row" and length > int(frame):
            raise OptionError("frame", f"is shorter than the {length:,} samples of X's", frame)
        if frame != "row" and length < min(channels, int(frame)):
            raise InputError(
                f"X has {channels} channels of {length} samples, as frames × channels × samples; "
                "if its channels come last, give X.swapaxes(1, 2)"
            )
        X = np.swapaxes(X, 1, 2).reshape((count, -1) if frame == "row" else (-1, channels))
    elif y is not None and frame != "row" and len(y) == len(X) // int(frame):
        count, length = len(y), int(frame)
        X = X[: count * length]
    else:
        return X, y, (0,)
    if frame == "row":
        return X, y, (0,)
    y = None if y is None else np.repeat(np.asarray(y), length, axis=0)
    return X, y, tuple(range(0, count * length, length))


def target_names(y: Any, count: int) -> list[str]:
    names = list(y.columns) if is_dataframe(y) else [getattr(y, "name", None)]
    if len(set(names)) == count and all(isinstance(name, str) for name in names):
        return list(map(str, names))
    return ["target"] if count == 1 else [f"target{k + 1}" for k in range(count)]


def classes_in(columns: Iterable[Any]) -> list[Array]:
    """The sorted labels of each target."""
    found = [np.unique(column) for column in columns]
    if len(found) == 1:
        if len(found[0]) < 2:
            raise InputError(f"there is only one class, {found[0][0]}; it takes two to learn")
        return found
    if all(set(labels.tolist()) <= {0, 1} for labels in found):  # where one may never occur
        return [np.array([0, 1], labels.dtype) for labels in found]
    for number, labels in enumerate(found, 1):
        if len(labels) != 2:
            raise InputError(
                f"with several targets, each needs two classes; column {number} of y has "
                f"{len(labels)}"
            )
    return found


def class_indices(labels: Array, classes: Sequence[Array], *, known: bool) -> Array:
    """rows × targets. Unless the labels are `known` to be among the classes, that is checked."""
    if labels.shape[1] != len(classes):
        raise InputError(f"y must have {len(classes)} column(s), as in the first call")
    columns = list(zip(labels.T, classes, strict=True))
    for column, of_target in [] if known else columns:
        for unknown in column[~np.isin(column, of_target)][:1]:
            raise InputError(f"the label {unknown} is not among {of_target.tolist()}")
    indices = []
    for column, of_target in columns:
        order = np.argsort(of_target)  # a file sorts its labels in a way of its own
        indices.append(order[np.searchsorted(of_target, column, sorter=order)])
    return np.column_stack(indices)


def typed_labels(labels: Sequence[str]) -> Array:
    """A model file has its labels as text. Those that Python would print so get their type back."""
    if set(labels) == {"False", "True"}:
        return np.array([label == "True" for label in labels])
    for kind in (int, float):
        try:
            numbers = list(map(kind, labels))
        except ValueError:
            continue
        if list(map(str, numbers)) == list(labels):
            return np.array(numbers)
    return np.array(labels)
