"""Running a trained model on rows, without learning."""

from dataclasses import replace
from typing import NamedTuple

from tlu.data import Dataset
from tlu.defaults import formats
from tlu.defaults.inputs import labelled_targets
from tlu.machine import Array, Results, Rows, in_order
from tlu.model import Model
from tlu.model.encoding import quantize
from tlu.model.metrics import Evaluation, real
from tlu.settings import CoreSettings
from tlu.training.machines import open_machines
from tlu.wording import counted


class Inference(NamedTuple):
    settings: CoreSettings
    data: Dataset
    rows: Rows
    results: Results
    """for every row, labelled or not"""
    clipped: int
    simulator: str

    @property
    def nets(self) -> Array:
        return real(self.results.nets, self.settings.spec.net_one)

    @property
    def evaluation(self) -> Evaluation:
        scored = slice(None) if self.data.labelled is None else self.data.labelled
        results = Results(self.results.nets[scored], self.results.classes[scored])
        if self.settings.spec.regression:
            return Evaluation(*_exact_targets(self.settings, self.data), results)
        return Evaluation(self.settings, labelled_targets(self.data), results)


def infer(model: Model, data: Dataset, simulator: str | None = None) -> Inference:
    """The rows go in one after another from a reset, so that a window sees them as a stream."""
    rows, clipped = model.rows(replace(data, y=None))
    with open_machines(model.settings, simulator, rows=len(rows.x), epochs=1) as machines:
        results = machines.checked.run(rows, in_order(len(rows.x), learn=False))
        clipped += machines.checked.take_counters().clipped
    return Inference(model.settings, data, rows, results, clipped, machines.name)


def clipping_notes(settings: CoreSettings, clipped: int, where: str = "") -> list[str]:
    if not clipped:
        return []
    span = settings.input_format.span
    return [f"{counted(clipped, 'value')}{where} clipped; inputs span {span}."]


def _exact_targets(settings: CoreSettings, data: Dataset) -> tuple[CoreSettings, Array]:
    """New rows' values to fit may lie past the targets' format, and must be scored unclipped."""
    assert settings.target_format
    values = labelled_targets(data)
    needed = formats.holding(
        "--target-format", formats.magnitude(values), settings.target_format.places
    )
    wider = formats.covering(settings.target_format, needed)
    return replace(settings, target_format=wider), quantize(values, wider)[0]
