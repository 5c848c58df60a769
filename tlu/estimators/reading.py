"""How an estimator turns its `X` and `y` into rows."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, _safe_indexing
from sklearn.utils.validation import check_X_y, validate_data

from tlu import limits
from tlu.data import Dataset, Schema, frames, load_dataframe, load_dataframe_like
from tlu.errors import InputError, OptionError
from tlu.estimators import python_data
from tlu.machine import Array
from tlu.model import Model
from tlu.options import DataOptions, EstimatorOptions


class Reader(BaseEstimator, EstimatorOptions):
    """Numbers are checked as scikit-learn does it. Any other DataFrame is read as a file is.

    The parameters are the fields of `EstimatorOptions`, which also supplies `__init__`.
    """

    model_: Model
    _y_checks: ClassVar[dict[str, bool]] = {}
    _reads_columns = False
    """whether a DataFrame is read by the model's schema"""

    def _read(
        self,
        X: Any,
        y: Any,
        previous: Model | None,
        *,
        first: bool,
        classes: ArrayLike | None = None,
    ) -> tuple[Schema, Dataset]:
        """The columns and rows to train with, which a `previous` model has a say in."""
        options = EstimatorOptions.of(self)
        frame = _frame_of(previous) if previous else options.frame
        channels = np.shape(X)[1] if frame and np.ndim(X) == 3 else options.channels or 1
        X, y, starts = python_data.as_table(X, y, frame)
        schema, data = self._read_table(X, y, previous, first, classes)
        if isinstance(frame, int):
            return schema, frames.framed(schema, replace(data, starts=starts), frame)
        if frame and not previous:
            schema = replace(schema, channels=channels)
        return schema, frames.as_samples(schema, data)

    def _read_table(
        self, X: Any, y: Any, previous: Model | None, first: bool, classes: ArrayLike | None
    ) -> tuple[Schema, Dataset]:
        options = DataOptions.of(self)
        if options.features and first and not python_data.is_dataframe(X):
            raise OptionError("features", "names the columns of a DataFrame, and X is none")
        if first:
            self._reads_columns = bool(options.features) or python_data.needs_encoding(X)
        by_schema = self._reads_columns and python_data.is_dataframe(X)
        if by_schema:
            if first:
                validate_data(self, X, skip_check_array=True)  # which notes the columns' names
            _, checked = check_X_y(np.zeros((len(X), 1)), y, **self._y_checks)
        else:
            if not first:
                self._require_no_encoding()
            x, checked = validate_data(self, X, y, reset=first, **self._x_checks, **self._y_checks)
        limits.require_between("the number of rows", len(X if by_schema else x), 1, limits.ROWS)
        checked = checked.toarray() if issparse(checked) else checked
        targets = self._targets(checked, first=first, classes=classes)
        names = python_data.target_names(y, targets.shape[1])

        if not by_schema:
            data = Dataset(x, targets)
            schema = self._numeric_schema(x.shape[1], names)
        elif previous:
            data = replace(self._dataframe_like(previous, X), y=targets)
        else:
            return load_dataframe(
                X, targets, names, self._labels(), options, exact=bool(self.textbook)
            )
        if not previous:
            return replace(schema, missing=options.missing), data
        saved, labels = previous.schema, tuple(tuple(map(str, each)) for each in self._labels())
        width = len(saved.feature_names) * saved.samples_per_line
        if width != data.x.shape[1] or (first and labels != previous.without_spares.classes):
            raise InputError("X and y do not have the features and classes of the saved model")
        return replace(saved, classes=labels), data

    def _read_unlabelled(self, X: ArrayLike) -> Dataset:
        X, _, starts = python_data.as_table(X, None, _frame_of(self.model_))
        if self._reads_columns and python_data.is_dataframe(X):
            data = self._dataframe_like(self.model_, X)
        else:
            self._require_no_encoding()
            data = Dataset(validate_data(self, X, reset=False, **self._x_checks), None)
        return frames.as_samples(self.model_.schema, replace(data, starts=starts))

    def _to_score(self, X: Any, y: Any) -> tuple[Any, Any]:
        """Of a stream with a label for each sample: the frames that have one, and their labels."""
        frame = _frame_of(self.model_) if hasattr(self, "model_") else None
        if not isinstance(frame, int) or np.ndim(X) == 3 or len(X) != len(y):
            return X, y
        rows = frames.frame_rows(self._read(X, y, self.model_, first=False)[1], frame)
        return _safe_indexing(X, rows.ravel()), _safe_indexing(y, rows[:, -1])

    @property
    def _x_checks(self) -> dict[str, Any]:
        finite = True if self.textbook else "allow-nan"  # the textbook fills no gaps
        return {"dtype": np.float64, "order": "C", "ensure_all_finite": finite}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = not self.textbook
        return tags

    def _targets(self, y: Array, *, first: bool, classes: ArrayLike | None) -> Array:
        """rows × targets: class indices, or the values to fit."""
        return y[:, None]

    def _labels(self) -> list[Array]:
        """Each target's classes. Regression has none."""
        return []

    def _numeric_schema(self, features: int, targets: list[str]) -> Schema:
        named = hasattr(self, "feature_names_in_")
        names = self.feature_names_in_ if named else [f"x{k + 1}" for k in range(features)]
        return Schema.numeric(names, targets, self._labels(), named=named)

    def _dataframe_like(self, model: Model, X: Any) -> Dataset:
        return load_dataframe_like(model.schema, X, exact=model.textbook)

    def _require_no_encoding(self) -> None:
        features = self.model_.schema.features
        changed = len(features) != self.n_features_in_ or any(f.categories for f in features)
        if self._reads_columns and changed:
            raise InputError("this model encodes or leaves out columns, so X must be a DataFrame")


def _frame_of(model: Model) -> int | str | None:
    return "row" if model.schema.channels else model.settings.shape.frame
