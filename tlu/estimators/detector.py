"""`TLUDetector`"""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import OutlierMixin
from sklearn.utils.validation import _num_samples

from tlu.data.schema import NORMAL
from tlu.estimators.base import Estimator
from tlu.machine import Array


class TLUDetector(OutlierMixin, Estimator):
    """Learns what is normal from rows with no labels, as `tlu train --anomaly` does.

    About the share `reject` of new normal rows is called unknown: 0.01, unless it or a `floor` is
    given. The other parameters are as in `TLUClassifier`.
    """

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Every row counts as normal, and `y` is ignored."""
        return super().fit(X, np.zeros(_num_samples(X), int))

    def partial_fit(self, X: ArrayLike, y: object = None) -> Self:
        """Teach more normal rows. Once 100 rows or a `fit` have set the floor, it stays."""
        return self._partial_fit(X, np.zeros(_num_samples(X), int))

    def score_samples(self, X: ArrayLike) -> Array:
        """The higher, the more like the rows that were taught."""
        return self._infer(X).scores

    def decision_function(self, X: ArrayLike) -> Array:
        """The score minus the floor, so negative for an unknown row."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: ArrayLike) -> Array:
        """1 for a normal row, and -1 for an unknown one."""
        return np.where(self._infer(X).unknown, -1, 1)

    @property
    def offset_(self) -> float:
        """The floor."""
        return float(self.model_.settings.floor or 0)

    def _labels(self) -> list[Array]:
        return [np.array([NORMAL])]
