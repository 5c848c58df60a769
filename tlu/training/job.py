"""A job as the command line states it: a source of data, and options."""

from dataclasses import dataclass, replace
from typing import Any, Self

from tlu import data
from tlu.data import Dataset, Schema
from tlu.defaults import Settled, Summary, settle
from tlu.errors import InputError, spelled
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

    @classmethod
    def load(cls, source: str, chosen: DataOptions, options: TrainingOptions) -> Self:
        if chosen.holdout and chosen.test:
            raise InputError("give --holdout or --test, not both")
        previous = test = None
        if options.model:
            from tlu import model_file

            previous = model_file.load(options.model)
            options = options.over(previous.options)
        reading: dict[str, Any] = {"header": chosen.header, "decimal": chosen.decimal}
        reading |= {"missing": chosen.missing, "exact": options.textbook}
        reading["window"] = options.window if options.window != 1 else None

        if previous:
            _require_same_columns(chosen, previous)
            schema = replace(previous.schema, missing=chosen.missing or previous.schema.missing)
            train = data.load_like(schema, source, labelled=True, **reading)
        else:
            schema, train, test = data.load(
                source,
                target=chosen.target,
                ignore=chosen.ignore,
                categorical=chosen.categorical,
                regress=chosen.regress or source == "diabetes",
                holdout=chosen.holdout,
                seed=options.seed or 0,
                **reading,
            )
        if chosen.test:
            test = data.load_like(schema, chosen.test, labelled=True, **reading)
            train, test = _named_in_notes(train, source), _named_in_notes(test, chosen.test)
        return cls(options, schema, train, test, previous)

    def settle(self, board: CoreSettings | None = None) -> Settled:
        return settle(self.options, Summary.of(self.schema, self.train), self.previous, board=board)


def _named_in_notes(rows: Dataset, source: str) -> Dataset:
    return replace(rows, notes=tuple(f"in {source}, {note}" for note in rows.notes))


def _require_same_columns(chosen: DataOptions, model: Model) -> None:
    """The command that made a model may be repeated with `--model`, but not contradicted."""
    schema = model.schema
    if chosen.holdout:
        raise InputError("--model may have learned the rows of a --holdout already: use --test")
    if chosen.regress and schema.classes:
        raise InputError("--regress does not fit --model, which has classes")
    text = [feature for feature in schema.features if feature.categories]
    roles = {
        "target": schema.targets,
        "ignore": schema.left_out,
        "categorical": [*text, *schema.targets],
    }
    for role, columns in roles.items():
        known = {name for column in columns for name in (column.name, str(column.position + 1))}
        for name in getattr(chosen, role):
            if name not in known:
                raise InputError(
                    f"{spelled(role)} {name} differs from what --model was trained with"
                )
