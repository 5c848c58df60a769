"""Turns people's files, the classic examples and scikit-learn's bundled sets into arrays.

`loading` is the place to start. `readers` makes a `Table` of `Column`s from any format, and
`recordings` joins several. `roles` says what each column is for. Then `targets` makes y, `holdout`
sets rows aside, and `features` makes x. A `Schema` records those choices, and `matching` finds its
columns in a later file.
"""

from tlu.data.loading import load, load_frame, load_frame_like, load_like
from tlu.data.readers.builtin import NAMES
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
