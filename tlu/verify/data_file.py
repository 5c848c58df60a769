"""`tlu verify --data`: a file's rows, as a design's ports take them."""

from dataclasses import replace
from typing import Any

import numpy as np

from tlu import data, limits
from tlu.data import Dataset, Schema
from tlu.data.frames import frame_rows
from tlu.errors import InputError, spelled
from tlu.machine import Array, Rows, in_order
from tlu.model import Model
from tlu.options import CoreOptions, DataOptions, ShapeOptions
from tlu.report.text import note
from tlu.settings import CoreSettings
from tlu.wording import counted


class DataFile:
    """A model reads and scales it as in training. Without one, its values go in as they stand."""

    def __init__(
        self,
        source: str,
        reading: DataOptions,
        options: CoreOptions,
        shape: ShapeOptions,
        *,
        frozen: bool,
        is_truth_table: bool,
    ) -> None:
        self.source, self.reading, self.shape = source, reading, shape
        self._loaded: tuple[Schema, Dataset] | None = None
        roles = ("target", "features", "ignore", "categorical")
        picked = [name for name in roles if getattr(reading, name)]
        if options.model and picked:
            raise InputError(
                f"{spelled(picked[0])} cannot go with --model, which names the columns"
            )
        if not options.model and (picked or is_truth_table or not frozen):
            stages: dict[str, Any] = {
                name: getattr(options, name) for name in ("window", "frame", "channels")
            }
            schema, rows, _ = data.load(
                source,
                replace(reading, regress=shape.regress, anomaly=shape.anomaly),
                exact=True,
                **stages,
            )
            if is_truth_table:
                schema, rows = _with_labels_as_results(schema, rows, shape.classes)
            self._loaded, self.shape = (schema, rows), self._shape_of(schema)

    def presented(
        self, settings: CoreSettings, model: Model | None, *, rows: int | None, unsigned: bool
    ) -> tuple[Rows, Array]:
        """The rows, and a schedule that goes through them in epochs until it has `rows`."""
        if self._loaded:
            schema, dataset = self._loaded
        else:
            schema = (model or Model.of_core(settings)).schema
            dataset = data.load_like(
                schema,
                self.source,
                self.reading,
                labelled=not settings.frozen,
                exact=not model or model.textbook,
                window=settings.window if settings.window > 1 else None,
                frame=settings.shape.frame,
            )
        for line in dataset.notes:
            note(line)
        reader = replace(model, settings=settings) if model else Model.of_core(settings, schema)
        raw, clipped = reader.rows(dataset)
        if unsigned and (raw.x < 0).any():
            raise InputError(f"{self.source} gives negative inputs, and --input-format is unsigned")
        if clipped and not model:
            raise InputError(
                f"{self.source} has {counted(clipped, 'value')} beyond the formats, of which the "
                f"inputs' ends at {settings.input_format.highest / settings.input_format.one:g}: "
                "give a wider --input-format"
            )
        if settings.frame:
            frames = frame_rows(dataset, settings.frame.length)
            raw = Rows(raw.x[frames].reshape(len(frames), -1), raw.target[frames[:, -1]])
        epoch = in_order(len(raw.x), learn=True)
        if dataset.labelled is not None and not settings.frame:
            epoch["learn"] = dataset.labelled
        return raw, np.resize(epoch, rows or len(epoch))

    def _shape_of(self, schema: Schema) -> ShapeOptions:
        found = {"inputs": len(schema.feature_names), "nodes": len(schema.targets)}
        if schema.classes:
            found["classes"] = len(schema.classes[0])
        for name, value in self.shape.given().items():
            if found.get(name, value) != value:
                raise InputError(f"{spelled(name)} is {value}, but {self.source} has {found[name]}")
        return replace(self.shape, **found)  # type: ignore[arg-type]


def _with_labels_as_results(
    schema: Schema, rows: Dataset, classes: int | None
) -> tuple[Schema, Dataset]:
    """Labels that are whole numbers are `o_class` itself. Others count in the classes' order."""
    if not schema.classes:
        raise InputError("a truth table holds classes: with --regress, give --model or --init")
    labels = schema.classes[0]
    if len(schema.classes) > 1 or not all(label.isdecimal() for label in labels):
        return schema, rows
    values = np.array([int(label) for label in labels])
    count = max(classes or 0, int(values.max()) + 1)
    limits.require_between("a truth table's classes", count, 2, limits.CLASSES)
    numbered = replace(schema, classes=(tuple(map(str, range(count))),))
    return numbered, replace(rows, y=values[rows.y])
