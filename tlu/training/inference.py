"""Running a trained model on rows, without learning."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tlu.data import Dataset
from tlu.defaults import formats
from tlu.defaults.summary import labelled_targets
from tlu.golden_model import classes
from tlu.machine import Array, Results, Rows, in_order
from tlu.model import Model
from tlu.model.encoding import quantize
from tlu.model.metrics import Evaluation, real
from tlu.settings import CoreSettings
from tlu.training.examples import as_one_stream
from tlu.training.machines import open_machines
from tlu.wording import counted


class Inference(NamedTuple):
    model: Model
    data: Dataset
    stream: Rows
    """the samples that the core was given"""
    answers: Results
    """to each of those, or to each frame"""
    places: Array | slice
    """of the data's rows in the stream"""
    clipped: int
    simulator: str

    @property
    def settings(self) -> CoreSettings:
        return self.model.settings

    def notes(self, where: str = "") -> list[str]:
        """On the values that the core could not take as they were."""
        notes, inputs = (
            clipping_notes(self.settings, self.clipped, where),
            self.settings.input_format,
        )
        if self.model.options.get("exact", self.model.textbook) and not self.model.scaling:
            steps = self.data.x.astype(float) * float(inputs.one)
            if rounded := int((np.abs(steps - np.rint(steps)) > 1e-10 * inputs.one).sum()):
                step = f"{float(inputs.step):g}"
                notes.append(
                    f"{counted(rounded, 'value')}{where} rounded to the inputs' step of {step}."
                )
        return notes

    @property
    def results(self) -> Results:
        """For every row or frame, labelled or not."""
        return Results(self.answers.nets[self.places], self.answers.classes[self.places])

    @property
    def nets(self) -> Array:
        return real(self.results.nets, self.settings.spec.net_one)

    @property
    def scores(self) -> Array:
        spec = self.settings.spec
        return real(classes.scores(spec, self.results.nets), spec.net_one)

    @property
    def unknown(self) -> Array:
        return classes.is_unknown(self.settings, self.results.nets)

    @property
    def evaluation(self) -> Evaluation:
        labelled = self.data.labelled
        scored = slice(None) if labelled is None or self.settings.frame else labelled
        results = Results(self.results.nets[scored], self.results.classes[scored])
        if self.settings.spec.regression:
            return Evaluation(*_exact_targets(self.settings, self.data), results)
        return Evaluation(self.settings, labelled_targets(self.data), results)


def infer(model: Model, data: Dataset, simulator: str | None = None) -> Inference:
    """The rows go in one after another from a reset, so that a window sees them as a stream."""
    rows, clipped = model.rows(replace(data, y=None))
    samples, places = as_one_stream(model.settings, rows.x, data)
    stream = Rows(samples, np.zeros((len(samples), model.settings.nodes), np.uint8))
    with open_machines(model.settings, simulator, rows=len(samples), epochs=1) as machines:
        results = machines.checked.run(stream, in_order(len(samples), learn=False))
        clipped += machines.checked.take_counters().clipped
    return Inference(model, data, stream, results, places, clipped, machines.name)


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
        "target_format", formats.magnitude(values), settings.target_format.places
    )
    wider = formats.covering(settings.target_format, needed)
    return replace(settings, target_format=wider), quantize(values, wider)[0]
