"""Where training starts: from zero, from `--init`, or from a saved model and its options."""

from dataclasses import replace
from fractions import Fraction
from types import SimpleNamespace

import numpy as np

from tlu.errors import InputError
from tlu.model import Model
from tlu.options import CoreOptions, TrainingOptions, spelled
from tlu.settings import CoreSettings, RawWeights
from tlu.spec.formats import Format

RealWeights = list[list[Fraction]]

FOR_ONE_RUN = ("init", "model", "epochs", "noise", "simulator")
"""Options that a model does not pass on to later training."""

GIVE_WEIGHTS_MEANING = ("multiclass", "degree", "raw_input", "scale", "textbook")
"""Options that cannot change once there are weights."""


def real_weights(
    options: CoreOptions, shape: CoreSettings, previous: Model | None
) -> RealWeights | None:
    units, size = shape.spec.units, shape.spec.weights_per_unit
    if previous:
        step = previous.settings.weight_format.step
        return [[raw * step for raw in unit] for unit in previous.settings.start_weights]
    if options.init is None:
        return None
    if options.init == "random":
        hundredths = np.random.default_rng([options.seed or 0, 1]).integers(-50, 51, (units, size))
        return [[Fraction(n, 100) for n in unit] for unit in hundredths.tolist()]
    if len(options.init) not in (size, units * size):
        each = f", or {units * size} for {units} units" if units > 1 else ""
        raise InputError(
            f"--init needs {size} values, the bias last{each}; it has {len(options.init)}"
        )
    values = list(options.init) * (units * size // len(options.init))
    return [values[unit * size : (unit + 1) * size] for unit in range(units)]


def to_raw(weights: RealWeights | None, held: Format) -> RawWeights | None:
    return tuple(tuple(round(w * held.one) for w in unit) for unit in weights) if weights else None


def remembered(options: CoreOptions) -> dict[str, str | bool]:
    """The options to keep in a model, as they would be typed."""
    return {
        name: value if isinstance(value, bool) else "none" if value is None else str(value)
        for name, value in options.given().items()
        if name not in FOR_ONE_RUN
    }


def resumed(options: CoreOptions, model: Model) -> TrainingOptions:
    """The options that `model` was trained with, under those that are given now."""
    before = TrainingOptions.of(SimpleNamespace(**model.options))
    settings, given = model.settings, options.given()
    facts = {"multiclass": settings.multiclass, "degree": settings.degree}
    facts["scale"] = before.scales
    for name in GIVE_WEIGHTS_MEANING:
        if name in given and given[name] != facts.get(name, getattr(before, name)):
            raise InputError(f"{spelled(name)} differs from the one that --model was trained with")
    if options.init is not None and options.model:
        raise InputError("--init and --model both give the start weights")
    return replace(before, **given)
