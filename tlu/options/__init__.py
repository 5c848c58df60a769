"""Every option, declared once, for the command line, the estimators and the model file."""

from tlu.options.core import (
    BuildOptions,
    CoreOptions,
    EstimatorOptions,
    FrozenOptions,
    RuleOptions,
    ShapeOptions,
    SimulatorOptions,
    SweepOptions,
    TrainingOptions,
)
from tlu.options.data import DataOptions, FileOptions
from tlu.options.declaring import Options

__all__ = [
    "BuildOptions",
    "CoreOptions",
    "DataOptions",
    "EstimatorOptions",
    "FileOptions",
    "FrozenOptions",
    "Options",
    "RuleOptions",
    "ShapeOptions",
    "SimulatorOptions",
    "SweepOptions",
    "TrainingOptions",
]
