"""The core for a command that has no data: `tlu verilog`, `synth`, `build` and `verify`."""

from dataclasses import replace
from fractions import Fraction

from tlu import limits, model_file
from tlu.errors import InputError
from tlu.formats import Code, Format
from tlu.model import Model
from tlu.options import CoreOptions, ShapeOptions, spelled
from tlu.settings import CoreSettings, RawInput
from tlu.training import start
from tlu.training.configure import DEFAULT_MAX_SHIFT, chosen_settings


def core_for(options: CoreOptions, shape: ShapeOptions) -> tuple[CoreSettings, Model | None]:
    """The plain core, or `--model`'s, under the given options."""
    model = model_file.load(options.model) if options.model else None
    chosen = chosen_settings(options)
    if chosen.get("batch") == "all":
        chosen["batch"] = limits.ROWS
    if chosen.get("decay") and not (model and model.settings.max_shift):
        chosen.setdefault("max_shift", DEFAULT_MAX_SHIFT)

    if model:
        settings = model.settings
        start.resumed(options, model)
        _require_shape(shape, settings)
        # A model's own bookkeeping for noise is no part of a core that is built from it.
        chosen["reversible"] = False
        binary = [options.input_format, options.weight_format]
        if settings.weight_format.base == 10 and any(binary) and not all(binary):
            raise InputError("this model is decimal: give both --input-format and --weight-format")
    else:
        chosen |= {name: value for name, value in shape.given().items() if name != "regress"}
        chosen.setdefault("inputs", 2)
        if shape.regress:
            chosen.setdefault("rule", "delta")
            chosen.setdefault("target_format", options.weight_format or CoreSettings.weight_format)
        elif options.target_format:
            raise InputError("--target-format goes with --regress")
        settings = CoreSettings(**chosen)
        if options.raw_input:
            chosen["raw_input"] = _full_scale(
                options.raw_input, settings.input_format, settings.inputs
            )

    weights = start.real_weights(options, settings, model)
    chosen["init"] = start.to_raw(weights, options.weight_format or settings.weight_format)
    return replace(settings, **chosen), model


def _require_shape(shape: ShapeOptions, settings: CoreSettings) -> None:
    for name, value in shape.given().items():
        actual = settings.regression if name == "regress" else getattr(settings, name)
        if value != actual:
            raise InputError(f"{spelled(name)} is {value}, but --model has {actual}")


def _full_scale(code: Code, held: Format, inputs: int) -> RawInput:
    """With no data to go by, the codes' whole range becomes the input format's."""
    middle = (code.lowest + code.highest + 1) // 2
    gain = held.step * Fraction(2) ** (held.width - code.width)
    return RawInput(code, (middle,) * inputs, (gain,) * inputs)
