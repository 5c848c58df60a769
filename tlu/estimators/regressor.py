"""`TLURegressor`"""

from typing import Any, ClassVar, Self

from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin

from tlu.errors import InputError
from tlu.estimators.base import Estimator
from tlu.machine import Array
from tlu.model import Model


class TLURegressor(MultiOutputMixin, RegressorMixin, Estimator):
    """The delta rule in simulated hardware. Parameters and attributes are as in `TLUClassifier`."""

    _y_checks: ClassVar = {"multi_output": True, "y_numeric": True}

    def partial_fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """One epoch over these rows."""
        return self._partial_fit(X, y)

    def predict(self, X: ArrayLike) -> Array:
        nets = self._infer(X).nets
        return nets[:, 0] if self._flat else nets

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: Any = None) -> float:
        """R², as in scikit-learn."""
        return super().score(*self._to_score(X, y), sample_weight)

    @property
    def coef_(self) -> Array:
        weights = self._in_user_units()[:, :-1]
        return weights[0] if self._flat else weights

    @property
    def intercept_(self) -> Array:
        return self._in_user_units()[:, -1]

    def _adopt(self, model: Model) -> Self:
        self._flat = model.settings.nodes == 1
        return super()._adopt(model)

    def _targets(self, y: Array, *, first: bool, classes: ArrayLike | None) -> Array:
        targets = y.astype(float).reshape(len(y), -1)
        if first:
            self._flat = y.ndim == 1
        elif targets.shape[1] != self.model_.settings.nodes:
            raise InputError(
                f"y must have {self.model_.settings.nodes} column(s), as in the first call"
            )
        return targets
