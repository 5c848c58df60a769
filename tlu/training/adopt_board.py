"""A board's settings are fixed. A job adopts them, and is refused where it asks for others."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

from tlu.errors import InputError
from tlu.fpga.description import Description
from tlu.model import Model
from tlu.options import TrainingOptions, spelled
from tlu.quantize import quantize
from tlu.settings import CoreSettings
from tlu.training import start
from tlu.training.configure import Configuration, chosen_settings
from tlu.training.job import Job

RULE = (
    *("rule", "rate", "decay", "max_shift", "margin", "tie", "threshold", "batch", "fixed_bias"),
    *("multiclass", "degree"),
)
FORMATS = ("input_format", "weight_format", "target_format")
TEXTBOOK = {"margin": None, "rate": Fraction(1), "decay": None}


def adopt(job: Job, board: Description) -> tuple[Configuration, Model]:
    """The job's choices and its untrained model, on this board."""
    settings = board.settings
    _require_shape(job, board)
    _require_options(job, settings)
    # A decimal format cannot be typed, so a model cannot remember one among its options.
    names = RULE + FORMATS if settings.weight_format.base == 2 else RULE
    adopted = {name: getattr(settings, name) for name in names}
    options = replace(job.options, **adopted, raw_input=_held(settings, "raw_input"))
    configuration = Configuration(options, job.schema, job.train, job.previous)
    if options.textbook and configuration.levels != settings.levels:
        raise InputError("--textbook would aim the delta rule at other targets than the board's")
    init = start.to_raw(configuration.start_weights, settings.weight_format) or settings.init
    return configuration, Model(
        settings=settings.starting_from(init),
        schema=job.schema,
        scaling=None if settings.raw_input else configuration.scaling,
        options=start.remembered(options),
    )


def _require_shape(job: Job, board: Description) -> None:
    schema, settings = job.schema, board.settings
    if settings.spec.regression == bool(schema.classes):
        needed = "without --regress" if settings.spec.regression else "with --regress"
        raise InputError(f"the board does not fit this kind of target: build it {needed}")
    shape = {"inputs": len(schema.feature_names), "nodes": len(schema.target_names)}
    shape["classes"] = len(schema.classes[0]) if schema.classes else settings.classes
    if wrong := {name: size for name, size in shape.items() if size != getattr(settings, name)}:
        built = {name: getattr(settings, name) for name in wrong}
        raise InputError(
            f"the data needs a board built with {_typed(wrong)}, and this one has {_typed(built)}"
        )
    if (rows := len(job.train.x)) > board.capacity:
        raise InputError(
            f"the data has {rows:,} training rows and the board holds {board.capacity:,}: "
            f"build it with --rows {rows}, or set rows aside with --holdout"
        )
    held, targets = settings.target_format, job.train.y
    if held and targets is not None and quantize(targets, held)[1]:
        raise InputError(
            f"the board's targets span {held.span}, and the data's go further: "
            "build it with a wider --target-format"
        )


def _require_options(job: Job, settings: CoreSettings) -> None:
    options = job.options
    given = chosen_settings(options)
    if options.raw_input:
        given["raw_input"] = options.raw_input
    if options.batch == "all" and settings.batch >= len(job.train.x):
        del given["batch"]
    asked = {name: (value, _typed({name: value})) for name, value in given.items()}
    if options.textbook:
        asked = {name: (value, "--textbook") for name, value in TEXTBOOK.items()} | asked
    if job.previous:
        meaning = ("multiclass", "degree", "raw_input")
        asked |= {name: (_held(job.previous.settings, name), "--model") for name in meaning}
        if settings.raw_input and job.previous.settings.raw_input != settings.raw_input:
            raise InputError("--model scales its inputs differently: build the board from it")

    for name, (value, cause) in asked.items():
        built = _held(settings, name)
        # The hardware holds the nearest rate that it can, so compare the rates that would be held.
        if (replace(settings, rate=value).rate if name == "rate" else value) != built:
            raise InputError(
                f"{cause} conflicts with the board, which has {_typed({name: built})}: "
                f"leave it out, or build the board with {_typed({name: value})}"
            )


def _held(settings: CoreSettings, name: str) -> Any:
    """A setting, as the option of that name would give it."""
    if name == "raw_input":
        return settings.raw_input and settings.raw_input.code
    build = settings.build
    built = {
        "pipeline": build.depth,
        "lanes": build.lanes,
        "lookahead": build.engine == "lookahead",
    }
    return built[name] if name in built else getattr(settings, name)


def _typed(options: dict[str, Any]) -> str:
    def one(name: str, value: Any) -> str:
        if value is False or (value is None and getattr(TrainingOptions, name, None) != "auto"):
            return f"no {spelled(name)}"
        return spelled(name) + ("" if value is True else f" {'none' if value is None else value}")

    return " ".join(one(name, value) for name, value in options.items())
