"""What is known of the rows that a core is for."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from tlu import limits
from tlu.data import Dataset, Schema
from tlu.defaults.columns import Columns
from tlu.errors import InputError
from tlu.machine import Array
from tlu.model.encoding import Gaps
from tlu.options import ShapeOptions


@dataclass(frozen=True)
class Summary:
    """A command with no data knows only the `sizes` that were typed."""

    sizes: ShapeOptions
    rows: int = limits.ROWS
    """in an epoch"""
    for_training: bool = False
    """Whether `tlu` will train the core. If not, it gets no joint rule or margin unasked."""
    schema: Schema | None = None
    data: Dataset | None = None

    @classmethod
    def of(cls, schema: Schema, data: Dataset) -> Self:
        if not (rows := len(labelled_targets(data))):
            raise InputError("no training row has a label and a whole window or frame before it")
        sizes = ShapeOptions(
            inputs=len(schema.feature_names),
            classes=len(schema.classes[0]) if schema.classes else 2,
            nodes=len(schema.targets),
            regress=not schema.classes,
            anomaly=schema.is_anomaly,
        )
        return cls(sizes, rows, for_training=True, schema=schema, data=data)

    @cached_property
    def columns(self) -> Columns:
        assert self.data
        return Columns.of(self.data.x)

    def filled(self, gaps: Gaps) -> Self:
        """The same rows with no gaps."""
        if not self.data or (x := gaps.filled(self.data.x)) is self.data.x:
            return self
        return replace(self, data=replace(self.data, x=x))


def labelled_targets(data: Dataset) -> Array:
    assert data.y is not None
    return data.y if data.labelled is None else data.y[data.labelled]
