"""Every option, declared once, for the command line, the estimators and the model file."""

from tlu.options.core import (
    CoreOptions,
    EstimatorOptions,
    FrozenOptions,
    ShapeOptions,
    SimulatorOptions,
    SweepOptions,
    TrainingOptions,
)
from tlu.options.data import DataOptions, FileOptions
from tlu.options.declaring import Options, spelled

__all__ = [
    "CoreOptions",
    "DataOptions",
    "EstimatorOptions",
    "FileOptions",
    "FrozenOptions",
    "Options",
    "ShapeOptions",
    "SimulatorOptions",
    "SweepOptions",
    "TrainingOptions",
    "spelled",
]
