"""The core for a command that has no data: `tlu verilog`, `synth`, `build` and `verify`."""

import warnings
from dataclasses import replace
from fractions import Fraction

from tlu import limits, model_file
from tlu.defaults import formats, resume, summary, weights, wiring
from tlu.defaults.assemble import assemble, given_settings, require_pipeline_applies
from tlu.defaults.plan import MOST_EPOCHS
from tlu.defaults.presets import Preset
from tlu.defaults.rule import DEFAULT_MAX_SHIFT, choose_rule, choose_rule_name
from tlu.defaults.shape import USUAL_MULTICLASS, choose_multiclass, choose_shape
from tlu.errors import InputError
from tlu.model import Model
from tlu.options import CoreOptions, ShapeOptions, spelled
from tlu.settings import CoreSettings, RawInput
from tlu.spec import Rule
from tlu.spec.formats import Code, Format

PLAIN_WEIGHTS = CoreSettings.weight_format


def core_for(options: CoreOptions, shape: ShapeOptions) -> tuple[CoreSettings, Model | None]:
    """The plain core, or `--model`'s, under the given options."""
    if options.batch == "all":
        options = replace(options, batch=limits.ROWS)
    if options.model:
        model = model_file.load(options.model)
        return _saved(options, shape, model), model
    return _new(_plain(options), shape, for_training=False), None


def core_for_board(options: CoreOptions, shape: ShapeOptions, rows: int) -> CoreSettings:
    """What `tlu train` would choose for standardized data, on a board that holds `rows` rows."""
    if options.batch == "all":
        options = replace(options, batch=rows)
    if options.model:
        settings, _ = core_for(options, shape)
    else:
        settings = _new(options, shape, for_training=True)
    if settings.window > 1:
        raise InputError("--window cannot go with a board, whose trainer takes rows in any order")
    return settings


def _plain(options: CoreOptions) -> CoreOptions:
    """A bare core has no decay and no margin, unless it has tables, which learn badly without."""
    plain: Preset = {"decay": None} if options.tables else {"decay": None, "margin": None}
    return replace(options, **plain | options.given())


def _new(options: CoreOptions, asked: ShapeOptions, *, for_training: bool) -> CoreSettings:
    if options.target_format and not asked.regress:
        raise InputError("--target-format goes with --regress")
    shape = choose_shape(
        options, inputs=asked.inputs or 2, classes=asked.classes or 2, nodes=asked.nodes or 1
    )
    inputs = options.input_format or shape.input_format
    targets = None
    if asked.regress:
        targets = options.target_format or options.weight_format or PLAIN_WEIGHTS

    assert options.batch != "all"
    name = choose_rule_name(options, None, regress=asked.regress)
    rule = Rule(name=name, fixed_bias=options.fixed_bias, batch=options.batch or 1)
    usual = USUAL_MULTICLASS if for_training and shape.classes > 2 else "ovr"
    multiclass = choose_multiclass(options, name, usual)
    figures = summary.of_formats(shape, inputs, targets, rule.batch)
    joint = multiclass == "joint" and shape.classes > 2
    rule = choose_rule(options, rule, shape, figures, joint=joint, epochs=MOST_EPOCHS)

    # Codes that nobody has centred need more room than Q8.8 to learn for long under a margin.
    needs_room = for_training or shape.tables or (options.raw_input and rule.margin)
    if options.weight_format:
        held = options.weight_format
    elif needs_room:
        room = weights.usual_room(rule, shape, inputs, figures, joint=joint)
        held = weights.format_for(room, shape, inputs, targets)
    else:
        # A rate that is chosen here brings the places that its small steps need.
        more = formats.bits_below_one(rule.rate) if options.rate is None else 0
        held = Format(PLAIN_WEIGHTS.width + more, PLAIN_WEIGHTS.places + more)

    code, tables = options.raw_input, None
    if shape.tables:
        tables = wiring.wire_to_format(shape, inputs, options.wiring_seed or 0, filled=bool(code))
    settings = assemble(
        shape,
        options,
        rule,
        multiclass=multiclass,
        tables=tables,
        raw_input=code and _full_scale(code, inputs, shape.inputs),
        target_format=targets,
        weight_format=held,
    )
    return _starting_from(settings, weights.given_weights(options, shape))


def _saved(options: CoreOptions, asked: ShapeOptions, model: Model) -> CoreSettings:
    saved = model.settings
    resume.resumed(options, model)
    _require_shape(asked, saved)
    binary = [options.input_format, options.weight_format]
    if saved.weight_format.base == 10 and any(binary) and not all(binary):
        raise InputError("this model is decimal: give both --input-format and --weight-format")
    if saved.tables:
        resume.require_same_step(options.input_format, saved.input_format)

    changes = resume.reopened(options) | given_settings(options)
    changes["multiclass"] = choose_multiclass(options, options.rule or saved.rule, saved.multiclass)
    if options.rule == "delta" != saved.rule:
        figures = summary.of_formats(saved, saved.input_format, None, changes.get("batch", 1))
        changes = {"margin": None, "rate": figures.stable_rate} | changes
    if changes.get("decay") and not saved.max_shift:
        changes.setdefault("max_shift", DEFAULT_MAX_SHIFT)
    # Wrong-way updates were noise for training, and are no part of a core that is built from it.
    settings = replace(saved, **changes, reversible=False, init=None)
    require_pipeline_applies(options, settings)
    if settings.weight_format == saved.weight_format:
        return settings.starting_from(saved.start_weights)
    return _starting_from(settings, weights.start_weights(options, settings, saved))


def _starting_from(settings: CoreSettings, starts: weights.RealWeights | None) -> CoreSettings:
    held = settings.weight_format
    if moved := sum((w * held.one).denominator > 1 for unit in starts or () for w in unit):
        by = f"by up to {float(held.step / 2):g}"
        warnings.warn(f"{moved:,} of the start weights were rounded to {held}, {by}", stacklevel=1)
    return settings.starting_from(weights.to_raw(starts, held))


def _require_shape(asked: ShapeOptions, settings: CoreSettings) -> None:
    for name, value in asked.given().items():
        actual = settings.spec.regression if name == "regress" else getattr(settings, name)
        if value != actual:
            raise InputError(f"{spelled(name)} is {value}, but --model has {actual}")


def _full_scale(code: Code, held: Format, inputs: int) -> RawInput:
    """With no data to go by, the codes' whole range becomes the input format's."""
    middle = (code.lowest + code.highest + 1) // 2
    gain = held.step * Fraction(2) ** (held.width - code.width)
    return RawInput(code, (middle,) * inputs, (gain,) * inputs)
