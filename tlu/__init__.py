"""A perceptron that learns on chip."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tlu.estimators import TLUClassifier, TLUDetector, TLURegressor, load
    from tlu.golden_model import GoldenModel
    from tlu.hdl import Core
    from tlu.settings import CoreSettings
    from tlu.spec.formats import Format
    from tlu.verify.comparison import compare

__all__ = [
    "Core",
    "CoreSettings",
    "Format",
    "GoldenModel",
    "TLUClassifier",
    "TLUDetector",
    "TLURegressor",
    "compare",
    "load",
]

# Loaded on first use: Amaranth and scikit-learn take longer to import than `tlu --help` may.
_HOMES = {
    "Core": "hdl",
    "CoreSettings": "settings",
    "Format": "spec.formats",
    "GoldenModel": "golden_model",
    "TLUClassifier": "estimators",
    "TLUDetector": "estimators",
    "TLURegressor": "estimators",
    "compare": "verify.comparison",
    "load": "estimators",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tlu' has no attribute {name!r}")
    return getattr(import_module(f"tlu.{_HOMES[name]}"), name)
