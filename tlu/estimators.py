"""scikit-learn estimators over the same training as `tlu train`."""

import warnings
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from tlu import limits, model_file
from tlu.choose.resume import resumed
from tlu.data import Dataset, Schema
from tlu.errors import InputError
from tlu.golden_model import classes as golden_classes
from tlu.machine import Array
from tlu.model import Model
from tlu.options import TrainingOptions
from tlu.parameters import in_python, naming_parameters
from tlu.training import session
from tlu.training.inference import Inference, clipping_notes, infer
from tlu.training.stream import Stream


class ClippingWarning(UserWarning):
    """Fixed point could not follow the data: a cell was wild, or a value did not fit its format."""


class _Estimator(BaseEstimator, TrainingOptions):
    """The parameters are the fields of `TrainingOptions`, which also supplies `__init__`."""

    model_: Model

    @naming_parameters()
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train from the start, or from the file that `model` names."""
        data = self._prepare(X, y, first=True)
        previous = self._saved()
        options, schema = self._job(data, previous)
        self._keep(session.train(options, schema, data, previous=previous, evaluate=False))
        self.n_iter_ = len(self.mistakes_)
        self._stream = Stream(epochs=self.n_iter_, rows=self.n_iter_ * len(data.x))
        return self

    @naming_parameters()
    def save(self, path: str | Path) -> None:
        """Write the model file that `tlu predict` and `tlu verilog --model` read."""
        check_is_fitted(self)
        model_file.save(self.model_, path)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    @naming_parameters()
    def _partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        first = not self.__sklearn_is_fitted__()
        data = self._prepare(X, y, first=first, classes=classes)
        if first:
            self._stream = Stream()
        previous = self._saved() if first else self.model_
        options, schema = self._job(data, previous)
        self._keep(self._stream.learn(options, schema, data, previous))
        self.n_iter_ = self._stream.epochs
        return self

    def _saved(self) -> Model | None:
        return model_file.load(self.model) if self.model else None

    def _job(self, data: Dataset, previous: Model | None) -> tuple[TrainingOptions, Schema]:
        """The options and columns to train with, which a `previous` model has a say in."""
        options, schema = TrainingOptions.of(self), self._schema(data)
        if not previous:
            return options, schema
        saved = previous.schema
        if (len(saved.feature_names), saved.classes) != (data.x.shape[1], schema.classes):
            raise InputError("X and y do not have the features and classes of the saved model")
        return resumed(options, previous), saved

    def _keep(self, training: session.Training) -> None:
        if training.run.stopped == "diverged":
            raise InputError(training.divergence)
        self.model_ = training.model
        self.mistakes_, self.stopped_ = training.run.mistakes, training.run.stopped
        self.saturations_, self.clipped_ = training.run.counters.saturations, training.clipped
        _warn(training.notes)

    def _prepare(
        self, X: ArrayLike, y: ArrayLike, *, first: bool, classes: ArrayLike | None = None
    ) -> Dataset:
        raise NotImplementedError

    def _validate(
        self, X: ArrayLike, y: ArrayLike, *, first: bool, **checks: bool
    ) -> tuple[Array, Array]:
        return validate_data(self, X, y, reset=first, dtype=np.float64, order="C", **checks)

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

    @naming_parameters()
    def _infer(self, X: ArrayLike) -> Inference:
        check_is_fitted(self)
        x = validate_data(self, X, reset=False, dtype=np.float64, order="C")
        inference = infer(self.model_, Dataset(x, None), TrainingOptions.of(self).simulator)
        _warn(clipping_notes(inference.settings, inference.clipped))
        return inference

    def _in_user_units(self) -> Array:
        check_is_fitted(self)
        if self.model_.settings.tables:
            raise AttributeError("a model with tables is not linear: it has no coef_ or intercept_")
        return self.model_.weights_in_user_units


class TLUClassifier(ClassifierMixin, _Estimator):
    """A perceptron that learns in simulated hardware, checked against its golden model.

    The parameters are the options of `tlu train`, in snake case. `simulator="golden"` runs the
    golden model alone, which gives the same bits much sooner.

    `coef_` and `intercept_` have a row per unit and apply to `X` as given; with a `degree`, to the
    columns of `PolynomialFeatures(degree, include_bias=False)`. With a `window`, the rows of `X`
    are successive samples, and there is a coefficient for each feature of each, the newest first.
    A model with `tables` has neither.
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
        spec = inference.settings.spec
        if spec.outputs.pairs:
            votes, support = golden_classes.tally(spec, inference.results.nets)
            support = (support / spec.net_one).astype(float)
            return np.asarray(votes + support / (3 * (1 + np.abs(support))))
        scores = inference.nets - float(spec.outputs.threshold)
        return scores[:, 0] if spec.units == 1 else scores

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
            self.classes_ = np.unique(labels if classes is None else classes)
            if len(self.classes_) < 2:
                raise InputError(
                    f"there is only one class, {self.classes_[0]}; it takes two to learn"
                )
        elif classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise InputError(f"classes must stay {self.classes_.tolist()}, as in the first call")
        if not first or classes is not None:
            for unknown in labels[~np.isin(labels, self.classes_)][:1]:
                raise InputError(f"the label {unknown} is not among {self.classes_.tolist()}")
        return Dataset(x, np.searchsorted(self.classes_, labels)[:, None])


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


def _warn(notes: list[str]) -> None:
    for note in notes:
        warnings.warn(in_python(note), ClippingWarning, stacklevel=2)
