"""scikit-learn estimators over the same training as `tlu train`."""

from pathlib import Path
from types import SimpleNamespace

from tlu import model_file
from tlu.estimators.base import ClippingWarning, DataWarning
from tlu.estimators.classifier import TLUClassifier
from tlu.estimators.regressor import TLURegressor
from tlu.options import TrainingOptions
from tlu.parameters import naming_parameters

__all__ = ["ClippingWarning", "DataWarning", "TLUClassifier", "TLURegressor", "load"]


@naming_parameters()
def load(path: str | Path, *, simulator: str | None = None) -> TLUClassifier | TLURegressor:
    """A fitted estimator, from a file that `save` or `tlu train --save` wrote.

    Its parameters are the options that the model was trained with.
    """
    model = model_file.load(path)
    options = TrainingOptions.of(SimpleNamespace(**model.options, simulator=simulator))
    kind = TLUClassifier if model.schema.classes else TLURegressor
    return kind(**options.given())._adopt(model)
