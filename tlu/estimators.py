"""scikit-learn estimators over the same training as `tlu train`."""

import math
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from tlu import limits
from tlu.data import Dataset, Schema
from tlu.errors import InputError
from tlu.golden_model import classes as golden_classes
from tlu.machine import Array
from tlu.model import Model
from tlu.options import TrainingOptions
from tlu.training import session, start
from tlu.training.inference import Inference, infer

ROWS_TO_FIX_THE_SCALING = 100
"""Until `partial_fit` has seen this many rows, it keeps them and starts over at each call."""


class ClippingWarning(UserWarning):
    """Rows to predict lie so far from the training rows that the input format cannot hold them."""


class _Estimator(BaseEstimator, TrainingOptions):
    """The parameters are the fields of `TrainingOptions`, which also supplies `__init__`."""

    model_: Model

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train from the start, or from the file that `model` names."""
        self._early_rows: Dataset | None = None
        self._learn(TrainingOptions.of(self), self._prepare(X, y, first=True), self._saved())
        return self

    def save(self, path: str | Path) -> None:
        """Write the model file that `tlu predict` and `tlu verilog --model` read."""
        from tlu import model_file

        check_is_fitted(self)
        model_file.save(self.model_, path)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        first = not self.__sklearn_is_fitted__()
        data = self._prepare(X, y, first=first, classes=classes)
        early = None if first else self._early_rows
        previous, epochs = (self._saved(), 0) if first or early else (self.model_, self.n_iter_)
        if early:
            data = Dataset(np.vstack([early.x, data.x]), np.vstack([early.y, data.y]))  # type: ignore[list-item]

        options = TrainingOptions.of(self)
        decay = None if options.decay == "auto" else options.decay
        seed = (options.seed or 0) + epochs
        self._learn(
            replace(options, epochs=1, keep="last", decay=decay, seed=seed), data, previous, epochs
        )
        unsettled = not previous and options.scales and len(data.x) < ROWS_TO_FIX_THE_SCALING
        self._early_rows = replace(data, x=data.x.copy()) if unsettled else None
        return self

    def _saved(self) -> Model | None:
        if not self.model:
            return None
        from tlu import model_file

        return model_file.load(self.model)

    def _learn(
        self, options: TrainingOptions, data: Dataset, previous: Model | None, epochs: int = 0
    ) -> None:
        schema = self._schema(data)
        if previous:
            options = start.resumed(options, previous)
            if (len(previous.schema.feature_names), previous.schema.classes) != (
                data.x.shape[1],
                schema.classes,
            ):
                raise InputError("X and y do not have the features and classes of the saved model")
            schema = previous.schema
        training = session.train(
            options, schema, data, previous=previous, epochs_before=epochs, evaluate=False
        )
        if training.run.stopped == "diverged":
            raise InputError(training.divergence)
        self.model_ = training.model
        self.mistakes_, self.stopped_ = training.run.mistakes, training.run.stopped
        self.n_iter_ = epochs + len(self.mistakes_)
        self.saturations_, self.clipped_ = training.run.counters.saturations, training.clipped

    def _prepare(
        self, X: ArrayLike, y: ArrayLike, *, first: bool, classes: ArrayLike | None = None
    ) -> Dataset:
        raise NotImplementedError

    def _validate(self, x: Any, y: Any, *, first: bool, **checks: bool) -> tuple[Array, Array]:
        plain = _is_plain(x, 2, float) and _is_plain(y, 1, int, float) and len(x) == len(y)
        if plain and first and not hasattr(self, "feature_names_in_"):
            self.n_features_in_ = x.shape[1]
            return x, y
        return validate_data(self, x, y, reset=first, dtype=np.float64, order="C", **checks)

    def _schema(self, data: Dataset) -> Schema:
        assert data.y is not None
        limits.require_between("the number of rows", len(data.x), 1, limits.ROWS)
        named = hasattr(self, "feature_names_in_")
        names = self.feature_names_in_ if named else [f"x{k + 1}" for k in range(data.x.shape[1])]
        targets = (
            ["target"]
            if data.y.shape[1] == 1
            else [f"target{k + 1}" for k in range(data.y.shape[1])]
        )
        labels = [self.classes_] if hasattr(self, "classes_") else []
        return Schema.numeric(names, targets, labels, named=named)

    def _infer(self, X: ArrayLike) -> Inference:
        check_is_fitted(self)
        x: Any = X
        named = hasattr(self, "feature_names_in_")
        if named or not _is_plain(x, 2, float) or x.shape[1] != self.n_features_in_:
            x = validate_data(self, X, reset=False, dtype=np.float64, order="C")
        inference = infer(self.model_, Dataset(x, None), TrainingOptions.of(self).simulator)
        if inference.clipped:
            span = inference.settings.input_format.span
            message = f"some inputs were clipped to {span}; a wider input_format would hold them"
            warnings.warn(message, ClippingWarning, stacklevel=3)
        return inference

    def _in_user_units(self) -> Array:
        check_is_fitted(self)
        return self.model_.weights_in_user_units


class TLUClassifier(ClassifierMixin, _Estimator):
    """A perceptron that learns in simulated hardware, checked against its golden model.

    The parameters are the options of `tlu train`, in snake case. `simulator="golden"` runs the
    golden model alone, which gives the same bits much sooner.

    `coef_` and `intercept_` have a row per unit and apply to `X` as given; with a `degree`, to the
    columns of `PolynomialFeatures(degree, include_bias=False)`.
    """

    classes_: Array

    def partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """One epoch over these rows. The first call must name any classes that they lack."""
        return self._partial_fit(X, y, classes)

    def predict(self, X: ArrayLike) -> Array:
        chosen = self._infer(X).results.classes
        return self.classes_[chosen[:, 0]]

    def decision_function(self, X: ArrayLike) -> Array:
        """Each unit's net minus the threshold. One-vs-one gives votes, with the nets below them."""
        inference = self._infer(X)
        settings = inference.settings
        if settings.spec.outputs.pairs:
            votes, support = golden_classes.tally(settings.spec, inference.results.nets)
            support = (support / settings.spec.net_one).astype(float)
            return np.asarray(votes + support / (3 * (1 + np.abs(support))))
        scores = inference.nets - float(settings.threshold)
        return scores[:, 0] if settings.spec.units == 1 else scores

    @property
    def coef_(self) -> Array:
        return self._in_user_units()[:, :-1]

    @property
    def intercept_(self) -> Array:
        return self._in_user_units()[:, -1] - float(self.model_.settings.threshold)

    def _prepare(
        self, X: ArrayLike, y: ArrayLike, *, first: bool, classes: ArrayLike | None = None
    ) -> Dataset:
        x, labels = self._validate(X, y, first=first)
        if labels.dtype.kind not in "biu":
            check_classification_targets(labels)
        if first:
            # Asked for counts, NumPy sorts: for a few classes, ten times as fast as it hashes.
            self.classes_, _ = np.unique(labels if classes is None else classes, return_counts=True)
            if len(self.classes_) < 2:
                raise InputError(
                    f"there is only one class, {self.classes_[0]}; it takes two to learn"
                )
        elif classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise InputError(f"classes must stay {self.classes_.tolist()}, as in the first call")
        if not first or classes is not None:
            for unknown in labels[~np.isin(labels, self.classes_)][:1]:
                raise InputError(f"the label {unknown} is not among {self.classes_.tolist()}")
        two = len(self.classes_) == 2
        indices = labels == self.classes_[1] if two else np.searchsorted(self.classes_, labels)
        return Dataset(x, indices[:, None])


class TLURegressor(MultiOutputMixin, RegressorMixin, _Estimator):
    """The delta rule in simulated hardware. Parameters and attributes are as in `TLUClassifier`."""

    def partial_fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """One epoch over these rows."""
        return self._partial_fit(X, y)

    def predict(self, X: ArrayLike) -> Array:
        nets = self._infer(X).nets
        return nets[:, 0] if self._flat else nets

    @property
    def coef_(self) -> Array:
        weights = self._in_user_units()[:, :-1]
        return weights[0] if self._flat else weights

    @property
    def intercept_(self) -> Array:
        return self._in_user_units()[:, -1]

    def _prepare(
        self, X: ArrayLike, y: ArrayLike, *, first: bool, classes: ArrayLike | None = None
    ) -> Dataset:
        x, values = self._validate(X, y, first=first, multi_output=True, y_numeric=True)
        targets = values.astype(float).reshape(len(x), -1)
        if first:
            self._flat = values.ndim == 1
        elif targets.shape[1] != self.model_.settings.nodes:
            raise InputError(
                f"y must have {self.model_.settings.nodes} column(s), as in the first call"
            )
        return Dataset(x, targets)


def _is_plain(values: Any, dimensions: int, *types: type) -> bool:
    """Whether scikit-learn's checks, which take as long as a small fit, would change nothing."""
    if type(values) is not np.ndarray or values.dtype not in types or values.ndim != dimensions:
        return False
    with np.errstate(all="ignore"):
        return values.size > 0 and values.flags.c_contiguous and math.isfinite(values.sum())
