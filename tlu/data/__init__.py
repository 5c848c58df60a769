"""Turns people's files, the classic examples and scikit-learn's bundled sets into arrays."""

from tlu.data.builtin import NAMES
from tlu.data.frames import load_frame, load_frame_like
from tlu.data.loading import load, load_like
from tlu.data.schema import Dataset, Feature, Field, Schema

__all__ = [
    "NAMES",
    "Dataset",
    "Feature",
    "Field",
    "Schema",
    "load",
    "load_frame",
    "load_frame_like",
    "load_like",
]
