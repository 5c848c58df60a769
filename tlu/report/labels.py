"""Names for the classes of the bundled sets, which number them. They are for display only."""

import os
from dataclasses import replace

from tlu.model import Model

CLASS_NAMES = {
    "iris": ("setosa", "versicolor", "virginica"),
    "breast_cancer": ("malignant", "benign"),
}


def with_class_names(model: Model, source: str) -> Model:
    """The model, with `0 setosa` for the label `0`. Never save it, or read data with it."""
    names, schema = CLASS_NAMES.get(source), model.schema
    if not names or os.path.isfile(source) or schema.target_names != ("target",):
        return model
    named = {str(k): f"{k} {name}" for k, name in enumerate(names)}
    classes = tuple(tuple(named.get(label, label) for label in node) for node in schema.classes)
    return replace(model, schema=replace(schema, classes=classes))
