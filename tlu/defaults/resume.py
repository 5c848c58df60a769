"""Going on from a saved model: which options it passes on, and which can no longer change."""

from dataclasses import replace
from types import SimpleNamespace
from typing import Any

from tlu.defaults.presets import with_preset
from tlu.errors import InputError
from tlu.model import Model
from tlu.options import CoreOptions, TrainingOptions, spelled
from tlu.settings import CoreSettings
from tlu.spec.formats import Format

FOR_ONE_RUN = ("init", "model", "epochs", "noise", "simulator")
"""Options that a model does not pass on to later training."""
OVERRULES = {
    "optimize": ("lanes", "pipeline", "lookahead"),
    "lanes": ("pipeline", "lookahead"),
    "pipeline": ("lanes",),
    "lookahead": ("lanes",),
}
"""For each way to ask for a build, those in a model that would keep it from having its effect."""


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
    give_weights_meaning = {
        "textbook": before.textbook,
        "scale": with_preset(before).scale,
        "raw_input": settings.raw_input and settings.raw_input.code,
        "window": settings.window,
        "degree": settings.degree,
        "tables": settings.tables and settings.tables.count,
        "table_bits": settings.tables and settings.tables.bits,
        "wiring_seed": settings.tables and (before.wiring_seed or 0),
    }
    changed = [name for name, was in give_weights_meaning.items() if given.get(name, was) != was]
    # The joint rule and one-vs-rest both have a unit per class, and decide alike.
    if options.multiclass and (options.multiclass == "ovo") != (settings.multiclass == "ovo"):
        changed.append("multiclass")
    if changed:
        raise InputError(
            f"{spelled(changed[0])} differs from the one that --model was trained with"
        )
    if options.init is not None and options.model:
        raise InputError("--init and --model both give the start weights")
    _require_same_rule(options, settings)
    if before.pipeline and settings.build.weights_in_ram:  # a folded core has no use for it
        before = replace(before, pipeline=None)
    return replace(before, **reopened(options) | given)


def reopened(options: CoreOptions) -> dict[str, Any]:
    """The choices of a model's build that `options` leave open again, each as `None`."""
    asked = (name for name in OVERRULES if getattr(options, name))
    return {overruled: None for name in asked for overruled in OVERRULES[name]}


def _require_same_rule(options: CoreOptions, saved: CoreSettings) -> None:
    """These options make a new model one-vs-rest. A saved one must not change its rule unasked."""
    if not saved.spec.outputs.joint or options.multiclass or options.rule == "delta":
        return
    alone = [name for name in ("threshold", "tie") if getattr(options, name) is not None]
    for name in alone + ["lookahead"] * bool(options.lookahead):
        raise InputError(
            f"{spelled(name)} cannot go with the joint rule, which --model was trained by: "
            "leave it out, or change the rule with --multiclass ovr"
        )


def require_same_step(asked: Format | None, saved: Format) -> None:
    if asked and asked.step != saved.step:
        raise InputError(
            f"--input-format {asked} has another step than {saved}, "
            "in which the thresholds of --model's tables are counted"
        )
