"""Whether any weights get every row right: a linear program, for small problems only."""

import numpy as np

from tlu.golden_model import classes, stages
from tlu.machine import Rows
from tlu.metrics import real
from tlu.settings import CoreSettings

MOST_ROWS, MOST_WEIGHTS = 256, 24


def is_separable(settings: CoreSettings, rows: Rows) -> bool | None:
    """Whether each unit's rows are linearly separable, or `None` if that is not worked out."""
    small = len(rows.x) <= MOST_ROWS and settings.spec.weights_per_unit <= MOST_WEIGHTS
    if not small or settings.fixed_bias or settings.spec.regression:
        return None
    from scipy.optimize import linprog

    features, _ = stages.Stages(settings.spec).apply(rows.x)
    one = settings.spec.feature_one
    x = real(stages.with_bias(features, one, object), one)
    x /= np.maximum(np.abs(x).max(axis=0), np.finfo(float).tiny)
    for sides in classes.sides(settings.spec, rows.target).T:
        signed = (sides[:, None] * x)[sides != 0]
        cost, at_least_one = np.zeros(x.shape[1]), -np.ones(len(signed))
        if not linprog(cost, A_ub=-signed, b_ub=at_least_one, bounds=(None, None)).success:
            return False
    return True
