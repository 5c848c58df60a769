"""Whether a core fits a part, as far as that is known before any tool runs."""

from dataclasses import replace

from tlu.build import costs
from tlu.build.choice import NOTHING, choose_build
from tlu.build.parts import Cells, Part
from tlu.errors import spelled
from tlu.settings import CoreSettings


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
    needed = costs.least_cells(settings.spec, settings.build, part)
    part.require_room(needed, f"{_how_to_shrink(settings)}, or use a larger FPGA")
    rom = costs.least_start_blocks(settings.spec, settings.build, part, settings.start_weights)
    part.require_room(
        needed.plus(Cells(ram_blocks=rom)),
        f"{rom:,} of them keep the start weights for a reset, so start from zeros and write the "
        f"weights in, give {spelled('frozen')}, or use a larger FPGA",
    )


def _how_to_shrink(settings: CoreSettings) -> str:
    if settings.frozen and settings.build.engine != "serial":
        return f"give {spelled('optimize', 'area')}"
    if settings.lookahead or (settings.pipeline and not settings.lanes):
        return (
            f"in place of {spelled('pipeline')} and {spelled('lookahead')}, give "
            f"{spelled('optimize', 'speed')} for the fastest core that fits"
        )
    if settings.lanes and settings.lanes > 1:
        return f"give fewer {spelled('lanes')} (leave the option out to get as many as fit)"
    if settings.tables:
        return f"give fewer {spelled('tables')} or {spelled('table_bits')} or narrower weights"
    degree = f"a lower {spelled('degree')}, " if settings.degree > 1 else ""
    return f"give {degree}narrower formats, fewer inputs or fewer classes"
