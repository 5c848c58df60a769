"""Whether any weights get every row right: a linear program, for small problems only."""

import numpy as np

from tlu.golden_model import classes, stages
from tlu.machine import Array, Rows
from tlu.model.metrics import real
from tlu.settings import CoreSettings

MOST_ROWS, MOST_WEIGHTS = 256, 24
MOST_JOINT_CLASSES = 10


def is_separable(settings: CoreSettings, rows: Rows) -> bool | None:
    """Whether the rule has weights to converge to, or `None` if that is not worked out."""
    spec = settings.spec
    small = len(rows.x) <= MOST_ROWS and spec.weights_per_unit <= MOST_WEIGHTS
    if not small or spec.tables or spec.rule.fixed_bias or spec.regression:
        return None
    features, _ = stages.Stages(spec).apply(rows.x)
    x = real(stages.with_bias(features, spec.feature_one, object), spec.feature_one)
    x /= np.maximum(np.abs(x).max(axis=0), np.finfo(float).tiny)
    if spec.outputs.joint:
        if spec.units > MOST_JOINT_CLASSES:
            return None
        return _all_can_be_positive(_leads(x, rows.target[:, 0], spec.units))
    return all(
        _all_can_be_positive((sides[:, None] * x)[sides != 0])
        for sides in classes.sides(spec, rows.target).T
    )


def _leads(x: Array, targets: Array, units: int) -> Array:
    """For each row and other class, what the weights multiply in `net[target] - net[other]`."""
    each_unit = np.eye(units)
    return np.array(
        [
            np.kron(each_unit[target] - each_unit[other], row)
            for row, target in zip(x, targets, strict=True)
            for other in range(units)
            if other != target
        ]
    )


def _all_can_be_positive(lines: Array) -> bool:
    """Whether some weights have a positive product with every line."""
    from scipy.optimize import linprog

    cost, at_least_one = np.zeros(lines.shape[1]), -np.ones(len(lines))
    return bool(linprog(cost, A_ub=-lines, b_ub=at_least_one, bounds=(None, None)).success)
