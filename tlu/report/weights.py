"""The weights as a reader needs them: in the file's units, and sorted by how much they matter."""

from collections.abc import Mapping

import numpy as np

from tlu.data import Dataset
from tlu.golden_model.stages import Stages
from tlu.machine import Array
from tlu.model import Model
from tlu.model.metrics import real
from tlu.report.text import MOST_LISTED, beside, number, table
from tlu.wording import counted

MOST_RANKED, MOST_ROWS_SAMPLED = 10, 4000


def feature_names(model: Model) -> list[str]:
    """A name for each weight of a unit but the bias."""
    names = model.input_names
    return ["*".join(names[k] for k in term) for term in model.settings.spec.terms]


def blocks(model: Model, data: Dataset) -> list[list[str]]:
    """All the weights if they are few, and a ranking where a glance at them would not tell."""
    spec = model.settings.spec
    if spec.tables or spec.frame:
        return []
    few = max(spec.weights_per_unit, spec.units) <= MOST_LISTED
    plain = spec.features.size == 1 or (few and model.textbook)
    return [
        _in_file_units(model) if few else [],
        [] if plain else ranking(standardized(model, data), model),
    ]


def standardized(model: Model, data: Dataset) -> dict[str, Array]:
    """For each feature: how far each unit's net moves when it grows by one standard deviation."""
    spec = model.settings.spec
    every = -(-len(data.x) // MOST_ROWS_SAMPLED)
    rows, _ = model.rows(Dataset(data.x[::every], None))
    features, _ = Stages(spec).apply(rows.x)
    deviations = real(features, spec.feature_one).std(axis=0)
    return dict(zip(feature_names(model), (model.weights[:, :-1] * deviations).T, strict=True))


def ranking(weights: Mapping[str, Array], model: Model) -> list[str]:
    """Standardized weights, the largest first. A feature's size is its norm over the units."""
    sizes = {name: float(np.linalg.norm(of_units)) for name, of_units in weights.items()}
    names = sorted(sizes, key=sizes.__getitem__, reverse=True)[:MOST_RANKED]
    if not sizes[names[0]]:
        return []
    units = model.unit_names
    if model.schema.classes and len(units) == 1:
        units = [f"toward {model.schema.classes[0][1]}"]
    if len(units) <= MOST_LISTED:
        body = [[name, *(number(weight, digits=3) for weight in weights[name])] for name in names]
    else:
        units = [f"size over {len(units):,} units"]
        body = [[name, number(sizes[name], digits=3)] for name in names]
    lines = table([["Weights that matter (standardized)", *units], *body])
    if others := len(weights) - len(names):
        lines.append(f"... and {counted(others, 'smaller one')}")
    lines.append("Each is how far the net moves when its feature grows by one standard deviation.")
    return lines


def _in_file_units(model: Model) -> list[str]:
    if model.scaling or model.settings.raw_input:
        title = "Weights (file's units)"
        cells = [[number(w or 0, digits=6) for w in unit] for unit in model.weights_in_user_units]
    else:
        title, largest = "Weights", np.abs(model.weights).max()
        cells = [[beside(w, largest) for w in unit] for unit in model.weights]
    body = [[name, *unit] for name, unit in zip(model.unit_names, cells, strict=True)]
    return table([[title, *feature_names(model), "bias"], *body])
