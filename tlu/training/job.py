"""A job as the command line states it: a source of data, and options."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from tlu import data
from tlu.data import Dataset, Field, Schema
from tlu.data.recordings import described
from tlu.defaults import Settled, Summary, settle
from tlu.errors import InputError, OptionError, spelled
from tlu.model import Model
from tlu.options import DataOptions, TrainingOptions
from tlu.settings import CoreSettings


@dataclass(frozen=True)
class Job:
    options: TrainingOptions
    schema: Schema
    train: Dataset
    test: Dataset | None
    previous: Model | None
    source: str = ""
    """The data's name, for the report."""

    @classmethod
    def load(
        cls, sources: str | Sequence[str], chosen: DataOptions, options: TrainingOptions
    ) -> Self:
        sources = [sources] if isinstance(sources, str) else sources
        source = described(sources)
        if chosen.holdout and chosen.test:
            raise InputError(f"give {spelled('holdout')} or {spelled('test')}, not both")
        around_test = Path(chosen.test).resolve().parents if chosen.test else ()
        if any(Path(each).resolve() in around_test for each in sources):
            raise OptionError("test", "lies in a training folder: move it out", chosen.test)
        previous = test = None
        if options.model:
            from tlu import model_file

            previous = model_file.load(options.model)
            options = options.over(previous.options)
        reading: dict[str, Any] = {"exact": options.textbook}
        reading["window"] = options.window if options.window != 1 else None

        if previous:
            reading["frame"] = previous.settings.shape.frame
            _require_same_columns(chosen, previous)
            schema = previous.without_spares
            new: list[str] = []
            train = data.load_like(
                schema, sources, chosen, labelled=True, new_labels=new, **reading
            )
            classes = tuple((*labels, *new) for labels in schema.classes)
            schema = replace(schema, classes=classes, missing=chosen.missing or schema.missing)
        else:
            chosen = replace(chosen, regress=chosen.regress or source == "diabetes")
            reading["frame"], seed = options.frame, options.seed or 0
            schema, train, test = data.load(
                sources, chosen, seed=seed, channels=options.channels, **reading
            )
        if chosen.test:
            test = data.load_like(schema, chosen.test, chosen, labelled=True, **reading)
            train, test = _named_in_notes(train, source), _named_in_notes(test, chosen.test)
        return cls(options, schema, train, test, previous, source)

    def settle(self, board: CoreSettings | None = None) -> Settled:
        return settle(self.options, Summary.of(self.schema, self.train), self.previous, board=board)


def _named_in_notes(rows: Dataset, source: str) -> Dataset:
    return replace(rows, notes=tuple(f"in {source}, {note}" for note in rows.notes))


def _require_same_columns(chosen: DataOptions, model: Model) -> None:
    """The command that made a model may be repeated with `--model`, but not contradicted."""
    schema = model.schema
    saved = spelled("model")
    if chosen.holdout:
        problem = f"may have learned the rows of a {spelled('holdout')} already"
        raise OptionError("model", f"{problem}: use {spelled('test')}")
    if chosen.regress and schema.classes:
        raise OptionError("regress", f"does not fit {saved}, which has classes")
    if chosen.anomaly and not schema.is_anomaly:
        raise OptionError("anomaly", f"does not fit {saved}, which has labels")
    text = [feature for feature in schema.features if feature.categories]
    roles: dict[str, tuple[Sequence[str], Sequence[Field]]] = {
        "target": (chosen.target, schema.targets),
        "features": (chosen.features, schema.features),
        "ignore": (chosen.ignore, schema.left_out),
        "categorical": (chosen.categorical, [*text, *schema.targets]),
        "group": ([chosen.group] if chosen.group else [], [schema.group] if schema.group else []),
    }
    for role, (names, columns) in roles.items():
        known = {name for column in columns for name in (column.name, str(column.position + 1))}
        if role == "features" and 0 < len(set(names)) < len(columns):
            raise OptionError(role, f"names fewer columns than {saved} was trained with")
        for name in names:
            if name not in known:
                raise OptionError(role, f"differs from what {saved} was trained with", name)
