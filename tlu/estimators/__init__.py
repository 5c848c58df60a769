"""scikit-learn estimators over the same training as `tlu train`."""

from pathlib import Path
from typing import Literal

from tlu import model_file
from tlu.estimators.base import ClippingWarning, DataWarning
from tlu.estimators.classifier import TLUClassifier
from tlu.estimators.detector import TLUDetector
from tlu.estimators.regressor import TLURegressor

__all__ = ["ClippingWarning", "DataWarning", "TLUClassifier", "TLUDetector", "TLURegressor", "load"]


def load(
    path: str | Path, *, simulator: Literal["cxxrtl", "pysim", "golden"] | None = None
) -> TLUClassifier | TLUDetector | TLURegressor:
    """A fitted estimator, from a file that `save` or `tlu train --save` wrote.

    Its parameters are the options that the model was trained with.
    """
    model = model_file.load(path)
    with_labels = TLUClassifier if model.schema.classes else TLURegressor
    kind = TLUDetector if model.schema.is_anomaly else with_labels
    return kind(**model.options, missing=model.schema.missing, simulator=simulator)._adopt(model)
