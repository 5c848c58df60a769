"""The core for a command that has no data: `tlu verilog`, `synth`, `build` and `verify`."""

import warnings
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from tlu import limits, model_file
from tlu.data import Dataset, Schema
from tlu.errors import InputError
from tlu.model import Model
from tlu.options import CoreOptions, ShapeOptions, TrainingOptions, spelled
from tlu.settings import CoreSettings, RawInput
from tlu.spec.formats import Code, Format
from tlu.training import sizing, start
from tlu.training.configure import DEFAULT_MAX_SHIFT, Configuration, chosen_settings

STAND_IN_ROWS = 128
CHOSEN_FROM_DATA = ("rate", "margin", "decay", "max_shift", "weight_format", "target_format")


def core_for(options: CoreOptions, shape: ShapeOptions) -> tuple[CoreSettings, Model | None]:
    """The plain core, or `--model`'s, under the given options."""
    model = model_file.load(options.model) if options.model else None
    chosen = chosen_settings(options)
    if chosen.get("batch") == "all":
        chosen["batch"] = limits.ROWS
    if chosen.get("decay") and not (model and model.settings.max_shift):
        chosen.setdefault("max_shift", DEFAULT_MAX_SHIFT)

    settings = _saved(options, shape, model, chosen) if model else _plain(options, shape, chosen)
    weights = start.real_weights(options, settings, model)
    held = settings.weight_format
    if moved := sum((w * held.one).denominator > 1 for unit in weights or () for w in unit):
        by = f"by up to {float(held.step / 2):g}"
        warnings.warn(f"{moved:,} of the start weights were rounded to {held}, {by}", stacklevel=1)
    return settings.starting_from(start.to_raw(weights, held)), model


def core_for_board(options: CoreOptions, shape: ShapeOptions, rows: int) -> CoreSettings:
    """What `tlu train` would choose for standardized data, on a board that holds `rows` rows."""
    if options.batch == "all":
        options = replace(options, batch=rows)
    if options.model:
        return core_for(options, shape)[0]
    plain, _ = core_for(CoreOptions(target_format=options.target_format), shape)
    # With `resample`, the rate is stable even for a batch of nothing but the longest row.
    training = TrainingOptions(**options.given(), resample=True)
    training = replace(training, raw_input=None, target_format=plain.target_format)
    configuration = Configuration(training, *_hardest_data(plain))
    decided = {name: getattr(configuration, name) for name in CHOSEN_FROM_DATA}
    return core_for(replace(options, **decided), shape)[0]


def _saved(
    options: CoreOptions, shape: ShapeOptions, model: Model, chosen: dict[str, Any]
) -> CoreSettings:
    start.resumed(options, model)
    _require_shape(shape, model.settings)
    binary = [options.input_format, options.weight_format]
    if model.settings.weight_format.base == 10 and any(binary) and not all(binary):
        raise InputError("this model is decimal: give both --input-format and --weight-format")
    if options.rule == "delta":
        chosen = {"margin": None} | chosen
    # Wrong-way updates were noise for training, and are no part of a core that is built from it.
    return replace(model.settings, **chosen, reversible=False, init=None)


def _plain(options: CoreOptions, shape: ShapeOptions, chosen: dict[str, Any]) -> CoreSettings:
    chosen = {"inputs": 2} | chosen | shape.given()
    if chosen.pop("regress", False):
        targets = options.weight_format or CoreSettings.weight_format
        chosen = {"rule": "delta", "target_format": targets} | chosen
    elif options.target_format:
        raise InputError("--target-format goes with --regress")
    settings = CoreSettings(**chosen)
    if not options.raw_input:
        return settings
    inputs = settings.input_format
    if settings.margin and not options.weight_format:
        # Codes that nobody has centred need more room than Q8.8 to learn for long under a margin.
        room = sizing.perceptron_room(settings.rate, inputs, settings.margin, settings.max_shift)
        settings = replace(settings, weight_format=sizing.weights_up_to(*room))
    return replace(settings, raw_input=_full_scale(options.raw_input, inputs, settings.inputs))


def _hardest_data(settings: CoreSettings) -> tuple[Schema, Dataset]:
    """Two rows in 128 that differ from the rest lie 8 deviations out, at the ends of Q4.4."""
    ends = np.zeros((STAND_IN_ROWS, 1))
    ends[:2] = [[1], [-1]]
    held = settings.target_format
    y = ends * float(held.highest * held.step) if held else ends.clip(0)
    schema = Schema.numeric(
        map(str, range(settings.inputs)),
        map(str, range(settings.nodes)),
        [map(str, range(settings.classes)) for _ in range(0 if held else settings.nodes)],
        named=False,
    )
    return schema, Dataset(ends.repeat(settings.inputs, 1), y.repeat(settings.nodes, 1))


def _require_shape(shape: ShapeOptions, settings: CoreSettings) -> None:
    for name, value in shape.given().items():
        actual = settings.spec.regression if name == "regress" else getattr(settings, name)
        if value != actual:
            raise InputError(f"{spelled(name)} is {value}, but --model has {actual}")


def _full_scale(code: Code, held: Format, inputs: int) -> RawInput:
    """With no data to go by, the codes' whole range becomes the input format's."""
    middle = (code.lowest + code.highest + 1) // 2
    gain = held.step * Fraction(2) ** (held.width - code.width)
    return RawInput(code, (middle,) * inputs, (gain,) * inputs)
