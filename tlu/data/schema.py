"""What loading yields: rows as arrays, and a record of how a file's columns became them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from tlu import limits
from tlu.errors import InputError, OptionError

MISSING_CATEGORY = ""
"""The category of a text column's missing values, where they have one of their own."""
NORMAL, UNKNOWN = "normal", "unknown"
"""The one class of rows that have no labels, and the answer for a score under the floor."""


def spare(index: int) -> str:
    """The label of a class that has a unit, but no name yet."""
    return f"(spare {index})"


@dataclass(frozen=True)
class Field:
    """A column of the training file. Positions count from 0."""

    name: str
    position: int


@dataclass(frozen=True)
class Feature(Field):
    """A column that feeds one input, or one per category. A missing word counts as `fill`.

    A `binary` column has two categories and one input: 0 for the first, 1 for the second, and
    1/2 for anything else.
    """

    categories: tuple[str, ...] | None = None
    fill: str | None = None
    binary: bool = False

    def __post_init__(self) -> None:
        if self.binary and len(self.categories or ()) != 2:
            raise InputError(f"column {self.name!r} needs two categories to be binary")
        if self.categories is None:
            return
        is_fill_known = self.fill in self.categories or (self.binary and self.fill is None)
        if not is_fill_known or not _distinct(self.categories):
            raise InputError(f"column {self.name!r} needs distinct categories, its fill among them")

    @property
    def input_names(self) -> tuple[str, ...]:
        if self.categories is None:
            return (self.name,)
        with_inputs = self.categories[1:] if self.binary else self.categories
        return tuple(f"{self.name}={category or '(missing)'}" for category in with_inputs)

    @property
    def inputs_if_missing(self) -> list[float | None]:
        """A missing number has `None`: it stays NaN, and the model fills it."""
        if self.categories is None:
            return [None]
        if self.fill is None:
            return [0.5]
        return [float(category == self.fill) for category in self.categories[self.binary :]]


@dataclass(frozen=True)
class Sampling:
    """How a WAV file was recorded. At another rate or size, the same sound is other numbers."""

    rate: int
    encoding: str

    def __str__(self) -> str:
        return f"{self.encoding} at {self.rate:,} Hz"


@dataclass(frozen=True)
class Schema:
    """How to read further files the way the training file was read.

    `classes` holds each target's sorted labels, and is empty for regression.
    `named` says that the names came from the file, so that another file's header can be matched.
    `missing` holds the words that were given in place of the usual ones for a missing value.
    `group` is the column, among those left out, that says who or what each row came from.
    `class_by_file` says that the target was no column, but the names of the files or their folders.
    With `channels`, each line is a whole frame, and so many of its features are one sample.
    """

    features: tuple[Feature, ...]
    targets: tuple[Field, ...]
    classes: tuple[tuple[str, ...], ...]
    named: bool
    left_out: tuple[Field, ...] = ()
    missing: tuple[str, ...] = ()
    group: Field | None = None
    class_by_file: bool = False
    sampling: Sampling | None = None
    channels: int | None = None

    def __post_init__(self) -> None:
        limits.require_between("the number of inputs", len(self.feature_names), 1, limits.INPUTS)
        limits.require_between("the number of targets", len(self.targets), 1, limits.CLASSES)
        if self.channels and any(feature.categories for feature in self.features):
            raise OptionError("frame", "needs numbers in every column but the label's", "row")
        if len(self.features) % (self.channels or 1):
            problem = f"does not divide the {len(self.features):,} values in a line"
            raise OptionError("channels", problem, self.channels)
        if [field.position for field in self.fields] != list(range(len(self.fields))):
            raise InputError("each column position must be used exactly once")
        if self.classes and len(self.classes) != len(self.targets):
            raise InputError("each target needs its own list of classes")
        for labels in self.classes:
            most = limits.CLASSES if len(self.targets) == 1 else 2
            fewest = 1 if self.is_anomaly else 2
            limits.require_between("the number of classes", len(labels), fewest, most)
            if not _distinct(labels):
                raise InputError("a class is listed twice")

    @classmethod
    def numeric(
        cls,
        feature_names: Iterable[str],
        target_names: Iterable[str],
        classes: Iterable[Iterable[str]],
        *,
        named: bool,
    ) -> Self:
        """Describe arrays that need no encoding: the features, then the targets."""
        features = tuple(Feature(str(name), at) for at, name in enumerate(feature_names))
        targets = tuple(Field(str(name), at) for at, name in enumerate(target_names, len(features)))
        return cls(features, targets, tuple(tuple(map(str, labels)) for labels in classes), named)

    @property
    def is_anomaly(self) -> bool:
        """Whether the rows have no label, and all count as normal. The target is then no column."""
        return self.classes == ((NORMAL,),)

    @property
    def fields(self) -> list[Field]:
        """Every column of the training file, in its order."""
        return sorted((*self.features, *self.targets, *self.left_out), key=lambda f: f.position)

    @cached_property
    def feature_names(self) -> tuple[str, ...]:
        """A name per input, after one-hot encoding."""
        if self.channels:
            return tuple(f"channel {k + 1}" for k in range(self.channels))
        return tuple(name for feature in self.features for name in feature.input_names)

    @property
    def samples_per_line(self) -> int:
        return len(self.features) // self.channels if self.channels else 1

    @property
    def target_names(self) -> tuple[str, ...]:
        return tuple(target.name for target in self.targets)


@dataclass(frozen=True)
class Dataset:
    """Rows ready to train on, with a line in `notes` for each thing done to the file.

    `x` is rows by inputs. `y` is rows by targets: class indices, the values to fit, or None.
    Numbers are float64 with NaN for a missing one, or Fractions after an exact load.

    `labelled` is None unless the rows are successive samples, for a window or a frame. Then it
    marks the rows that end one to learn from or to score. The others only shift in, and their `y`
    means nothing: they have no label, or their window reaches over a cut that `--holdout` made.

    `starts` holds the rows at which a recording, a group or a stretch cut by `--holdout` begins.
    No window reaches back past one.
    """

    x: np.ndarray
    y: np.ndarray | None
    notes: tuple[str, ...] = ()
    labelled: np.ndarray | None = None
    starts: tuple[int, ...] = (0,)


def _distinct(values: Sequence[str]) -> bool:
    return len(set(values)) == len(values)
