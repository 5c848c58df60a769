"""Putting the choices together as one core's settings."""

from dataclasses import fields, replace
from typing import Any

from tlu.errors import InputError
from tlu.options import CoreOptions
from tlu.settings import CoreSettings
from tlu.spec import Rule

_NAMES_IN_COMMON = {field.name for field in fields(CoreSettings)} - {"init", "raw_input", "tables"}


def given_settings(options: CoreOptions) -> dict[str, Any]:
    """The given options that are settings just as they stand."""
    return {name: value for name, value in options.given().items() if name in _NAMES_IN_COMMON}


def assemble(base: CoreSettings, options: CoreOptions, rule: Rule, **chosen: Any) -> CoreSettings:
    """`base` under the given options, and those under the `rule` and the `chosen` settings."""
    constants = {field.name: getattr(rule, field.name) for field in fields(rule)}
    constants["rule"] = constants.pop("name")
    settings = replace(base, **given_settings(options) | constants | chosen)
    require_pipeline_applies(options, settings)
    return settings


def require_pipeline_applies(options: CoreOptions, settings: CoreSettings) -> None:
    if options.pipeline and settings.build.weights_in_ram:
        raise InputError(
            f"--pipeline needs a multiplier for each weight, and --lanes {settings.lanes} "
            "folds this core onto fewer: leave one of them out"
        )
