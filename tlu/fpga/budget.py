"""Whether a core fits a part, as far as that is known before any tool runs."""

from dataclasses import replace

from tlu.build import costs
from tlu.build.choice import NOTHING, choose_build
from tlu.build.parts import CELL_NAMES, Cells, Part
from tlu.errors import InputError
from tlu.settings import CoreSettings

SMALLER = "use fewer --lanes, narrower formats, fewer inputs or classes, or a larger FPGA"


def fitted(settings: CoreSettings, part: Part, beside: Cells = NOTHING) -> CoreSettings:
    """`settings` for a part that has other logic `beside` the core, or must spare its DSP blocks.

    Refuses a core that cannot fit.
    """
    build = choose_build(settings.spec, settings.wishes, part, beside)
    if build != settings.build and settings.frozen:
        settings = replace(settings, optimize="area")
    elif build != settings.build:
        settings = replace(
            settings,
            lanes=build.lanes,
            pipeline=build.depth,
            lookahead=build.engine == "lookahead",
            logic_multipliers=build.logic_multipliers,
        )
    require_fit(settings, part)
    return settings


def require_fit(settings: CoreSettings, part: Part) -> None:
    require_room(costs.least_cells(settings.spec, settings.build, part), part, _advice(settings))


def require_room(needed: Cells, part: Part, advice: str = SMALLER) -> None:
    for name, count, available in zip(CELL_NAMES, needed, part.cells, strict=True):
        if count > available:
            raise InputError(
                f"the design needs at least {count:,} {name} and the {part.title} has "
                f"{available:,}: {advice}"
            )


def _advice(settings: CoreSettings) -> str:
    if settings.frozen and settings.build.engine != "serial":
        return "use --optimize area, or a larger FPGA"
    if settings.lookahead or (settings.pipeline and not settings.lanes):
        return (
            "in place of --pipeline and --lookahead, give --optimize speed for the fastest core "
            "that fits, or use a larger FPGA"
        )
    if settings.lanes and settings.lanes > 1:
        return "use fewer --lanes (leave the option out to get as many as fit), or a larger FPGA"
    if settings.tables:
        return "use fewer --tables or --table-bits, narrower weights, or a larger FPGA"
    degree = "a lower --degree, " if settings.degree > 1 else ""
    return f"use {degree}narrower formats, fewer inputs or classes, or a larger FPGA"
