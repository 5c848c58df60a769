"""Running a trained model on rows, without learning."""

from dataclasses import replace
from typing import NamedTuple

from tlu.data import Dataset
from tlu.machine import Array, Results, Rows, in_order
from tlu.metrics import Evaluation, real
from tlu.model import Model
from tlu.settings import CoreSettings
from tlu.training import sizing
from tlu.training.bench import open_bench


class Inference(NamedTuple):
    settings: CoreSettings
    rows: Rows
    results: Results
    clipped: int
    simulator: str

    @property
    def nets(self) -> Array:
        return real(self.results.nets, self.settings.spec.net_one)

    @property
    def evaluation(self) -> Evaluation:
        return Evaluation.of(self.settings, self.rows, self.results)


def infer(model: Model, data: Dataset, simulator: str | None = None) -> Inference:
    model = _with_room_for(model, data)
    rows, clipped = model.rows(data)
    with open_bench(model.settings, simulator, rows=len(rows.x), epochs=1) as bench:
        results = bench.machine.run(rows, in_order(len(rows.x), learn=False))
        clipped += bench.machine.take_counters().clipped
    name = bench.hardware.name if bench.hardware else "golden"
    return Inference(model.settings, rows, results, clipped, name)


def _with_room_for(model: Model, data: Dataset) -> Model:
    """Formats that were cut to fit the training rows are let out to fit these, and clip nothing."""
    settings = model.settings
    held = settings.input_format
    if not (model.scaling or settings.raw_input or "input_format" in model.options):
        if model.textbook:
            needed = sizing.exact_format("--input-format", data.x, held.base)
        else:
            needed = sizing.holding("--input-format", sizing.magnitude(data.x), held.places)
        settings = replace(settings, input_format=sizing.covering(held, needed))
    if settings.target_format and data.y is not None:
        held = settings.target_format
        needed = sizing.holding("--target-format", sizing.magnitude(data.y), held.places)
        settings = replace(settings, target_format=sizing.covering(held, needed))
    return replace(model, settings=settings)
