"""`TLUClassifier`"""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from tlu.errors import InputError, OptionError
from tlu.estimators import python_data
from tlu.estimators.base import Estimator
from tlu.golden_model import classes as golden_classes
from tlu.machine import Array
from tlu.model import Model
from tlu.options import TrainingOptions


@dataclass(kw_only=True, eq=False, repr=False)
class TLUClassifier(ClassifierMixin, Estimator):
    """A perceptron that learns in simulated hardware, checked against its golden model.

    The parameters are the options of `tlu train`, in snake case. `simulator="golden"` runs the
    golden model alone, which gives the same bits much sooner.

    `coef_` and `intercept_` have a row per unit and apply to `X` as given; with a `degree`, to the
    columns of `PolynomialFeatures(degree, include_bias=False)`. With a `window`, the rows of `X`
    are successive samples, and there is a coefficient for each feature of each, the newest first.
    A model with `tables` or a `frame` has neither. With a `frame`, `X` is a stream of samples, or
    frames × channels × samples, and `predict` gives a label for each frame.

    `X` may be a DataFrame with text columns and gaps, and `y` may have several columns of two
    classes each. With `trace=True`, `trace_` has every step of training.
    """

    class_weight: Literal["balanced"] | dict[Any, float] | None = None
    """How often an epoch presents each class's rows: equally often, or in these proportions."""
    _y_checks: ClassVar[dict[str, bool]] = {"multi_output": True}

    def partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """One epoch over these rows. A label that the first call lacked needs a spare class."""
        return self._partial_fit(X, y, classes)

    def predict(self, X: ArrayLike) -> Array:
        chosen = self._infer(X).results.classes
        labels = list(map(np.take, self._labels(), chosen.T))
        return labels[0] if len(labels) == 1 else np.column_stack(labels)

    def unknown(self, X: ArrayLike) -> Array:
        """Which rows score under the floor. `predict` gives a class for those too."""
        inference = self._infer(X)
        if inference.settings.floor is None:
            raise InputError("unknown needs a floor: fit with reject or floor")
        return inference.unknown

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: Any = None) -> float:
        """The share of rows with every target right."""
        check_is_fitted(self)
        X, y = self._to_score(X, y)
        if self.model_.settings.nodes == 1:
            return super().score(X, y, sample_weight)
        right = (self.predict(X) == np.asarray(y)).all(axis=1)
        return float(np.average(right, weights=sample_weight))

    def decision_function(self, X: ArrayLike) -> Array:
        """Each unit's net minus the threshold. One-vs-one gives votes, with the nets below them."""
        inference = self._infer(X)
        spec = inference.settings.spec
        if spec.outputs.pairs:
            votes, support = golden_classes.tally(spec, inference.results.nets)
            support = (support / spec.net_one).astype(float)
            return np.asarray(votes + support / (3 * (1 + np.abs(support))))
        scores = inference.nets - float(spec.outputs.threshold)
        if spec.rule.is_hebb:  # which has spare units, and two units for two classes
            named = len(self.classes_)
            return scores[:, 1] - scores[:, 0] if named == 2 else scores[:, :named]
        return scores[:, 0] if spec.units == 1 else scores

    @property
    def coef_(self) -> Array:
        return self._in_user_units()[:, :-1]

    @property
    def intercept_(self) -> Array:
        return self._in_user_units()[:, -1] - float(self.model_.settings.threshold)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _adopt(self, model: Model) -> Self:
        self._set_labels(list(map(python_data.typed_labels, model.without_spares.classes)))
        return super()._adopt(model)

    def _options(self, previous: Model | None) -> TrainingOptions:
        options, weights = super()._options(previous), self.class_weight
        if weights in (None, "balanced"):
            return replace(options, balance=options.balance or bool(weights))
        labels = self._labels()[0].tolist()
        if not (
            isinstance(weights, dict)
            and weights.keys() <= set(labels)
            and min(weights.values(), default=1) > 0
        ):
            problem = f"is 'balanced', or a weight above 0 for some of the classes {labels}"
            raise OptionError("class_weight", problem)
        return replace(options, balance=tuple(float(weights.get(label, 1)) for label in labels))

    def _labels(self) -> list[Array]:
        return self._labels_by_target

    def _set_labels(self, labels: list[Array]) -> None:
        """With several targets, `classes_` has a row of two labels for each."""
        self._labels_by_target = labels
        alike = len({each.dtype.kind for each in labels}) == 1
        self.classes_ = np.array(labels, None if alike else object) if labels[1:] else labels[0]

    def _targets(self, y: Array, *, first: bool, classes: Any) -> Array:
        several = y.ndim == 2 and y.shape[1] > 1
        labels = y if several else column_or_1d(y, warn=True)[:, None]
        for column in labels.T if labels.dtype.kind not in "biu" else ():
            check_classification_targets(column)
        named = None if classes is None else classes if several else [classes]
        if first:
            self._set_labels(python_data.classes_in(labels.T if named is None else named))
        elif named is not None:
            before = [each.tolist() for each in self._labels()]
            if [np.unique(each).tolist() for each in named] != list(map(sorted, before)):
                shown = before if several else before[0]
                raise InputError(f"classes must stay {shown}, as in the first call")
        elif spares := self.model_.settings.classes - len(self._labels()[0]):
            new = np.unique(labels[~np.isin(labels, self.classes_)])
            if 0 < len(new) <= spares:
                self._set_labels([np.concatenate([self.classes_, new])])
        return python_data.class_indices(labels, self._labels(), known=first and named is None)
