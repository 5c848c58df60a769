"""What the estimators have in common."""

import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from tlu import model_file
from tlu.data import Dataset
from tlu.data.frames import telling_stretch
from tlu.defaults import Summary, settle
from tlu.errors import InputError, spelled
from tlu.estimators.reading import Reader
from tlu.machine import Array
from tlu.model import Model
from tlu.options import FrozenOptions, ShapeOptions, TrainingOptions
from tlu.report.scores import Progress
from tlu.report.trace import Trace
from tlu.report.weights import feature_names
from tlu.training import session
from tlu.training.inference import Inference, infer
from tlu.training.stream import Stream

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ROWS_KEPT_TO_PLOT = 1000


class ClippingWarning(UserWarning):
    """Fixed point could not follow the data: a value lay far out, or did not fit its format."""


class DataWarning(UserWarning):
    """Rows to predict from had a gap, or a category that training never saw."""


class Estimator(Reader):
    """Trains, predicts and shows. Its subclasses know what the targets mean."""

    _progress: Progress | None = None
    _some_rows: Dataset | None = None

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train from the start, or from the file that `model` names."""
        previous = self._saved()
        schema, data = self._read(X, y, previous, first=True)
        options = self._options(previous)
        settled = settle(options, Summary.of(schema, data), previous)
        training = session.train(settled, data, options.simulator, self._watchers(), evaluate=False)
        self._keep(training, data)
        self.n_iter_ = len(self.mistakes_)
        self._stream = Stream(epochs=self.n_iter_)
        return self

    def forget(self, label: object = None) -> Self:
        """Zero one class's weights, or all. The scaling, the wiring and the floor stay."""
        check_is_fitted(self)
        if self.model_.settings.rule != "hebb":
            raise InputError(f"forget needs {spelled('rule', 'hebb')}, where a unit is one class's")
        weights, labels = np.array(self.model_.settings.start_weights), self._labels()[0].tolist()
        if label not in (None, *labels):
            raise InputError(f"the label {label} is not among {labels}")
        weights[slice(None) if label is None else labels.index(label)] = 0
        self.model_, self._stream = self.model_.with_weights(weights), Stream()
        return self

    def save(self, path: str | Path) -> None:
        """Write the model file that `tlu.load`, `tlu predict` and `tlu verilog --model` read."""
        check_is_fitted(self)
        model_file.save(self.model_, path)

    def plot(
        self,
        X: ArrayLike | None = None,
        y: ArrayLike | None = None,
        *,
        view: tuple[str | int, ...] = (),
    ) -> "Figure":
        """The boundary among the training rows, or among `X` and `y`, and the learning curve.

        `view` names the two features to show. By default they are the most telling.
        """
        from tlu.plots.training import picture_of

        check_is_fitted(self)
        data = self._some_rows
        if X is not None or y is not None or not data:
            if X is None or y is None:
                raise InputError("plot needs both X and y, or else the rows of an earlier fit")
            _, data = self._read(X, y, self.model_, first=False)
        return picture_of(self.model_, self._progress, data, view)

    def to_verilog(self, name: str | None = None, *, frozen: bool = False) -> str:
        """The core as a Verilog module. It starts from these weights, and learns unless frozen."""
        from tlu.export.design import Design

        check_is_fitted(self)
        freezing = FrozenOptions(frozen=frozen)
        settled = settle(TrainingOptions(), Summary(ShapeOptions()), self.model_, freezing=freezing)
        return Design(settled.model.settings, self.model_, name=name).verilog()

    @property
    def input_names_(self) -> list[str]:
        """A name for each column of `coef_`."""
        self._in_user_units()
        return feature_names(self.model_)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        first = not self.__sklearn_is_fitted__()
        previous = self._saved() if first else self.model_
        schema, data = self._read(X, y, previous, first=first, classes=classes)
        if first:
            self._stream = Stream(is_new=not previous)
        options = self._options(previous)
        self._keep(self._stream.learn(options, schema, data, previous, self._watchers()), data)
        self.n_iter_ = self._stream.epochs
        return self

    def _saved(self) -> Model | None:
        return model_file.load(self.model) if self.model else None

    def _options(self, previous: Model | None) -> TrainingOptions:
        options = TrainingOptions.of(self)
        return options.over(previous.options) if previous else options

    def _watchers(self) -> session.Watchers:
        return session.Watchers(trace=bool(self.trace))

    def _keep(self, training: session.Training, data: Dataset) -> None:
        if training.run.stopped == "diverged":
            raise InputError(training.divergence)
        self.model_ = training.model
        self.mistakes_, self.stopped_ = training.run.mistakes, training.run.stopped
        self.saturations_, self.clipped_ = training.run.counters.saturations, training.clipped
        self.trace_ = Trace.of(training) if self.trace else None
        self.notes_ = list(data.notes)
        self.notes_ += training.model.gaps.notes(data.x, training.model.schema.feature_names)
        self._progress = Progress.of(training.run)
        assert data.y is not None
        every = -(-len(data.x) // ROWS_KEPT_TO_PLOT)
        self._some_rows = Dataset(data.x[::every].copy(), data.y[::every].copy())
        if frame := training.model.settings.frame:
            self._some_rows = telling_stretch(data, frame.length)
        _warn(training.notes)

    def _adopt(self, model: Model) -> Self:
        """Become fitted, with a saved model."""
        self.model_, self._stream, self._reads_columns = model, Stream(), True
        self.n_features_in_ = len(model.schema.features)
        if model.schema.named:
            self.feature_names_in_ = np.array([each.name for each in model.schema.features], object)
        return self

    def _infer(self, X: ArrayLike) -> Inference:
        check_is_fitted(self)
        data = self._read_unlabelled(X)
        filled = self.model_.gaps.notes(data.x, self.model_.schema.feature_names)
        _warn([*data.notes, *filled], DataWarning)
        inference = infer(self.model_, data, TrainingOptions.of(self).simulator)
        _warn(inference.notes())
        return inference

    def _in_user_units(self) -> Array:
        check_is_fitted(self)
        if not self.model_.is_linear:
            raise AttributeError("a model with tables or a frame has no coef_ or intercept_")
        return self.model_.weights_in_user_units


def _warn(notes: Iterable[str], kind: type[Warning] = ClippingWarning) -> None:
    for note in notes:
        warnings.warn(note, kind, stacklevel=2)
