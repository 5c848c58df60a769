"""Running a trained model on rows, without learning."""

from dataclasses import replace
from typing import NamedTuple

from tlu.data import Dataset
from tlu.defaults import formats
from tlu.defaults.inputs import labelled_targets
from tlu.machine import Array, Results, Rows, in_order
from tlu.model import Model
from tlu.model.metrics import Evaluation, real
from tlu.settings import CoreSettings
from tlu.training.machines import open_machines
from tlu.wording import counted


class Inference(NamedTuple):
    settings: CoreSettings
    rows: Rows
    results: Results
    """for every row, labelled or not"""
    clipped: int
    simulator: str
    labelled: Array | None = None

    @property
    def nets(self) -> Array:
        return real(self.results.nets, self.settings.spec.net_one)

    @property
    def evaluation(self) -> Evaluation:
        scored = slice(None) if self.labelled is None else self.labelled
        results = Results(self.results.nets[scored], self.results.classes[scored])
        return Evaluation(self.settings, self.rows.target[scored], results)


def infer(model: Model, data: Dataset, simulator: str | None = None) -> Inference:
    """The rows go in one after another from a reset, so that a window sees them as a stream."""
    model = _with_room_for(model, data)
    rows, clipped = model.rows(data)
    with open_machines(model.settings, simulator, rows=len(rows.x), epochs=1) as machines:
        results = machines.checked.run(rows, in_order(len(rows.x), learn=False))
        clipped += machines.checked.take_counters().clipped
    return Inference(model.settings, rows, results, clipped, machines.name, data.labelled)


def clipping_notes(settings: CoreSettings, clipped: int, where: str = "") -> list[str]:
    if not clipped:
        return []
    span = settings.input_format.span
    return [f"{counted(clipped, 'value')}{where} clipped; inputs span {span}."]


def _with_room_for(model: Model, data: Dataset) -> Model:
    """Formats that were cut to fit the training rows are let out to fit these, and clip nothing."""
    settings = model.settings
    inputs, targets = settings.input_format, settings.target_format
    if not (model.scaling or settings.raw_input or "input_format" in model.options):
        if model.options.get("exact", model.textbook) and not settings.tables:
            needed = formats.exact_format("--input-format", data.x, inputs.base)
        else:
            needed = formats.holding("--input-format", formats.magnitude(data.x), inputs.places)
        inputs = formats.covering(inputs, needed)
    if targets and data.y is not None:
        largest = formats.magnitude(labelled_targets(data))
        targets = formats.covering(
            targets, formats.holding("--target-format", largest, targets.places)
        )
    if (inputs, targets) == (settings.input_format, settings.target_format):
        return model
    return replace(model, settings=replace(settings, input_format=inputs, target_format=targets))
