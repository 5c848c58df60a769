"""Classes that come later: spare units for them, and a unit for a saved model's new label."""

from dataclasses import replace

from tlu.data.schema import spare
from tlu.defaults.summary import Summary
from tlu.model import Model
from tlu.spec import Outputs
from tlu.wording import listed


def with_later_classes(
    summary: Summary, saved: Model | None, spares: int
) -> tuple[Summary, Model | None]:
    """Both, with the same classes: the named ones, and then at least so many spare ones."""
    schema = summary.schema or (saved.without_spares if saved else None)
    if not (schema and len(schema.classes) == 1):
        count = (summary.sizes.classes or 2) + spares if spares else summary.sizes.classes
        return replace(summary, sizes=replace(summary.sizes, classes=count)), saved
    (named,) = schema.classes
    count = max(len(named) + spares, saved.settings.classes if saved else 0)
    labels = (*named, *map(spare, range(len(named), count)))
    if summary.schema:
        sizes = replace(summary.sizes, classes=count)
        summary = replace(summary, sizes=sizes, schema=replace(schema, classes=(labels,)))
    return summary, saved and _with_labels(saved, labels)


def notes_on_taught_spares(summary: Summary, saved: Model | None) -> list[str]:
    """A class that a chip was taught has no name, so a new label may or may not be that class."""
    if not (saved and summary.schema and saved.settings.rule == "hebb"):
        return []
    (known,), (labels,) = saved.without_spares.classes, summary.schema.classes
    taught = [label for k, label in enumerate(known) if label == spare(k)]
    if not (taught and (new := labels[len(known) :])):
        return []
    return [
        f"{listed(new)} did not join {listed(taught)}, which the chip was taught. "
        "To teach that class more, give its rows that label."
    ]


def _with_labels(model: Model, labels: tuple[str, ...]) -> Model:
    """Each unit keeps its meaning, and a new one starts from zero."""
    settings, before = model.settings, model.settings.spec.outputs
    if len(labels) > settings.classes:
        units = dict(zip(before.pairs or range(before.units), settings.start_weights, strict=True))
        multiclass = before.multiclass
        if before.binary:  # whose one unit is for class 1, and against class 0
            against = tuple(min(-weight, settings.weight_format.highest) for weight in units[0])
            units = {0: against, 1: units[0], (0, 1): units[0]}
            multiclass = model.options.get("multiclass", "ovr")
        after = Outputs(classes=len(labels), multiclass=multiclass)
        empty = (0,) * settings.spec.weights_per_unit
        weights = tuple(units.get(unit, empty) for unit in after.pairs or range(after.units))
        settings = replace(settings, classes=len(labels), multiclass=multiclass, init=weights)
    return replace(model, settings=settings, schema=replace(model.schema, classes=(labels,)))
