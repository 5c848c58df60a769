"""Whether any weights get every row right: a linear program, for small problems only."""

import numpy as np

from tlu.golden_model import classes, features
from tlu.machine import Rows
from tlu.metrics import real
from tlu.settings import CoreSettings

MOST_ROWS, MOST_WEIGHTS = 256, 24


def is_separable(settings: CoreSettings, rows: Rows) -> bool | None:
    """Whether each unit's rows are linearly separable, or `None` if that is not worked out."""
    small = len(rows.x) <= MOST_ROWS and settings.weights_per_unit <= MOST_WEIGHTS
    if not small or settings.fixed_bias or settings.regression:
        return None
    from scipy.optimize import linprog

    inputs = features.scale_codes(settings, rows.x)[0] if settings.raw_input else rows.x
    x = real(features.expand(settings, inputs, object), settings.feature_one)
    x /= np.maximum(np.abs(x).max(axis=0), np.finfo(float).tiny)
    for sides in classes.sides(settings, rows.target).T:
        signed = (sides[:, None] * x)[sides != 0]
        cost, at_least_one = np.zeros(x.shape[1]), -np.ones(len(signed))
        if not linprog(cost, A_ub=-signed, b_ub=at_least_one, bounds=(None, None)).success:
            return False
    return True
