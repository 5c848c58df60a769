"""What `--frozen` makes of a core, for the commands that take it."""

from dataclasses import replace

from tlu.errors import InputError
from tlu.options import CoreOptions, FrozenOptions, spelled
from tlu.settings import CoreSettings

LEARNING_OPTIONS = ("rule", "rate", "decay", "max_shift", "margin", "batch", "fixed_bias")


def frozen_as_asked(
    settings: CoreSettings, options: CoreOptions, asked: FrozenOptions
) -> CoreSettings:
    """How a model's learning core was to be built has no bearing on its frozen one."""
    if not asked.frozen:
        return replace(settings, show_nets=True) if asked.nets else settings
    for name in options.given():
        if name in LEARNING_OPTIONS:
            raise InputError(f"{spelled(name)} cannot go with --frozen, which learns nothing")
    return replace(
        settings,
        frozen=True,
        show_nets=asked.nets,
        optimize=options.optimize,
        lanes=options.lanes,
        pipeline=options.pipeline,
        lookahead=options.lookahead,
        logic_multipliers=options.logic_multipliers,
    )
