"""A board's settings are fixed. A job adopts them, and is refused where it asks for others."""

from dataclasses import replace
from typing import Any

from tlu.data import Dataset, Schema
from tlu.defaults import resume, weights, wiring
from tlu.defaults.assemble import given_settings
from tlu.defaults.gaps import choose_gaps
from tlu.defaults.inputs import inputs_of
from tlu.defaults.plan import choose_plan
from tlu.defaults.presets import with_preset
from tlu.defaults.shape import shape_of
from tlu.defaults.targets import choose_levels
from tlu.defaults.with_data import Choice, choose_inputs, summarize
from tlu.errors import InputError
from tlu.fpga.description import Description
from tlu.model import Model
from tlu.model.encoding import quantize
from tlu.options import TrainingOptions, spelled
from tlu.settings import CoreSettings


def adopt(
    board: Description,
    typed: TrainingOptions,
    schema: Schema,
    data: Dataset,
    previous: Model | None = None,
) -> Choice:
    """The untrained model on this board. Only the host's scaling is left to choose."""
    settings, options = board.settings, with_preset(typed)
    _require_shape(board, schema, data)
    _require_options(typed, settings, len(data.x))
    if previous:
        _require_same_meaning(previous.settings, settings)
    elif typed.wiring_seed is not None and not _is_wired_by(settings, typed.wiring_seed):
        raise InputError("--wiring-seed conflicts with the board's wiring: leave it out")
    if settings.rule == "delta" and choose_levels(options, schema) != settings.levels:
        raise InputError("--textbook would aim the delta rule at other targets than the board's")

    shape, held = shape_of(settings), settings.input_format
    options = replace(options, input_format=held, raw_input=None)
    starts = weights.start_weights(options, shape, previous.settings if previous else None)
    gaps = previous.gaps if previous else choose_gaps(data.x, schema, may_guess=False)[0]
    data = replace(data, x=gaps.filled(data.x))
    model = Model(
        settings=settings.starting_from(
            weights.to_raw(starts, settings.weight_format) or settings.init
        ),
        schema=schema,
        gaps=gaps,
        scaling=None,
        options=resume.remembered(typed),
    )
    if settings.raw_input:
        inputs = inputs_of(model, held)
    else:
        inputs = choose_inputs(options, shape, settings.rule, schema, data, previous)
        model = replace(model, scaling=inputs.scaling)

    # A board goes through its rows in one order, and has no room for a second copy of tables.
    plan = choose_plan(options, settings, len(data.x))
    keep_best = plan.keep_best and not (settings.spec.regression or settings.tables)
    plan = replace(plan, patience=None, keep_best=keep_best)
    figures = summarize(options, shape, settings.spec.rule, schema, data, inputs)
    return Choice(model, plan, inputs, figures.stable_rate)


def _require_shape(board: Description, schema: Schema, data: Dataset) -> None:
    settings = board.settings
    if settings.spec.regression == bool(schema.classes):
        needed = "without --regress" if schema.classes else "with --regress"
        raise InputError(f"the board does not fit this kind of target: build it {needed}")
    shape = {"inputs": len(schema.feature_names), "nodes": len(schema.target_names)}
    shape["classes"] = len(schema.classes[0]) if schema.classes else settings.classes
    if wrong := {name: size for name, size in shape.items() if size != getattr(settings, name)}:
        built = {name: getattr(settings, name) for name in wrong}
        raise InputError(
            f"the data needs a board built with {_typed(wrong)}, and this one has {_typed(built)}"
        )
    if (rows := len(data.x)) > board.capacity:
        raise InputError(
            f"the data has {rows:,} training rows and the board holds {board.capacity:,}: "
            f"build it with --rows {rows}, or set rows aside with --holdout"
        )
    held = settings.target_format
    if held and data.y is not None and quantize(data.y, held)[1]:
        raise InputError(
            f"the board's targets span {held.span}, and the data's go further: "
            "build it with a wider --target-format"
        )


def _require_options(typed: TrainingOptions, settings: CoreSettings, rows: int) -> None:
    """Each option that was given, or that a preset gives, must be what the board has."""
    if typed.keep == "best" and (settings.spec.regression or settings.tables):
        raise InputError("--keep best cannot go with --port in regression, or with tables")
    options = with_preset(typed)
    asked = given_settings(options)
    for name in ("raw_input", "tables", "table_bits"):
        if value := getattr(options, name):
            asked[name] = value
    if options.batch == "all" and settings.batch >= rows:
        del asked["batch"]
    if settings.classes == 2:
        asked.pop("multiclass", None)
    if "rate" in asked:  # the hardware holds the nearest rate that it can
        held_rate = replace(settings, rate=asked["rate"]).rate
        asked["rate"] = settings.rate if held_rate == settings.rate else asked["rate"]

    for name, value in asked.items():
        if value != (built := _built_with(settings, name)):
            cause = _typed({name: value}) if name in typed.given() else "--textbook"
            raise _conflict(cause, name, value, built)


def _require_same_meaning(saved: CoreSettings, settings: CoreSettings) -> None:
    """A saved model's weights must mean on the board what they meant in training."""
    names = ["degree", "raw_input", "tables", "table_bits"]
    if "ovo" in (saved.multiclass, settings.multiclass):
        names.append("multiclass")
    for name in names:
        if (value := _built_with(saved, name)) != (built := _built_with(settings, name)):
            raise _conflict("--model", name, value, built)
    if saved.raw_input != settings.raw_input:
        raise InputError("--model scales its inputs differently: build the board from it")
    if saved.tables != settings.tables:
        raise InputError("--model has other wiring for its tables: build the board from it")


def _is_wired_by(settings: CoreSettings, seed: int) -> bool:
    if not settings.tables:
        return False
    held, filled = settings.input_format, bool(settings.raw_input)
    return settings.tables == wiring.wire_to_format(settings, held, seed, filled=filled)


def _built_with(settings: CoreSettings, option: str) -> Any:
    match option:
        case "raw_input":
            return settings.raw_input and settings.raw_input.code
        case "tables":
            return settings.tables and settings.tables.count
        case "table_bits":
            return settings.tables and settings.tables.bits
        case "pipeline":
            return settings.build.depth
        case "lanes" | "logic_multipliers":
            return getattr(settings.build, option)
        case "lookahead":
            return settings.build.engine == "lookahead"
        case _:
            return getattr(settings, option)


def _conflict(cause: str, name: str, value: Any, built: Any) -> InputError:
    return InputError(
        f"{cause} conflicts with the board, which has {_typed({name: built})}: "
        f"leave it out, or build the board with {_typed({name: value})}"
    )


def _typed(options: dict[str, Any]) -> str:
    def one(name: str, value: Any) -> str:
        if value is False or (value is None and getattr(TrainingOptions, name, None) != "auto"):
            return f"no {spelled(name)}"
        return spelled(name) + ("" if value is True else f" {'none' if value is None else value}")

    return " ".join(one(name, value) for name, value in options.items())
