"""What a core will take of a part, worked out before any tool runs."""

import math
from collections.abc import Iterator
from dataclasses import replace

from tlu.fpga.flow import require_room
from tlu.fpga.parts import Cells, Part
from tlu.hdl import ports
from tlu.hdl.tiles import Tiling
from tlu.hdl.weights import pending_shape
from tlu.settings import CoreSettings

PRODUCT_OVERHEAD = 6
"""A product built from LUTs takes about this many times the floor in `least_cells`."""
LUTS_PER_WEIGHT_BIT = 8
"""About what it takes to sum, update and read out one bit of a lane's weight."""
COMFORTABLE = 0.7
"""The share of the LUTs that default lanes may be expected to fill."""
NOTHING = Cells()


def fitted(settings: CoreSettings, part: Part, beside: Cells = NOTHING) -> CoreSettings:
    """`settings` with as many lanes as fit `beside` other logic, unless they choose their own.

    Refuses a core that cannot fit.
    """
    chosen = settings.lanes or settings.pipeline or settings.lookahead
    if not chosen and (settings.folded or not _is_comfortable(settings, part, beside)):
        most = min(settings.parallel_lanes, part.cells.luts // (2 * LUTS_PER_WEIGHT_BIT))
        candidates = (replace(settings, lanes=lanes) for lanes in range(most, 0, -1))
        settings = next(c for c in candidates if c.lanes == 1 or _is_comfortable(c, part, beside))
        settings = replace(settings, lanes=lanes_used(settings))
    require_room(least_cells(settings, part), part, _advice(settings))
    return settings


def lanes_used(settings: CoreSettings) -> int:
    if not settings.folded:
        return settings.parallel_lanes
    tiling = Tiling.fastest(settings)
    return tiling.height * tiling.width


def least_cells(settings: CoreSettings, part: Part) -> Cells:
    """A floor under what synthesis will report."""
    multipliers = luts = 0
    for count, left, right, in_logic in _products(settings):
        if in_logic or not part.cells.multipliers or left + right < part.family.least_dsp_product:
            luts += count * left * right // 2
        else:
            # A last slice of one bit is left to LUTs.
            slices = (math.ceil((width - 1) / part.family.dsp_width) for width in (left, right))
            multipliers += count * math.prod(slices)

    stored = [settings.weight_format.width]
    if settings.batch > 1:
        stored.append(pending_shape(settings).width)
    flip_flops, ram_blocks = _row_bits(settings), 0
    if not settings.folded:
        flip_flops += settings.units * settings.weights_per_unit * sum(stored)
    else:
        depth = Tiling.fastest(settings).tiles
        ram_blocks = lanes_used(settings) * sum(part.ram_blocks(depth, bits) for bits in stored)
    return Cells(luts, flip_flops, multipliers, ram_blocks)


def _row_bits(settings: CoreSettings) -> int:
    return (settings.weights_per_unit - 1) * settings.input_format.width


def _products(settings: CoreSettings) -> Iterator[tuple[int, int, int, bool]]:
    """The products formed at once: how many, their operands' widths, and whether from adders."""
    weight, feature = settings.weight_format.width, ports.feature_shape(settings).width
    yield lanes_used(settings), weight, feature, settings.multiplies_in_logic
    if settings.rule == "delta":
        yield lanes_used(settings), weight, feature, False
    if settings.looks_ahead:
        overlaps = (settings.depth - 1) * (settings.weights_per_unit - 1)
        yield overlaps, feature, feature, settings.multiplies_in_logic
    width = settings.input_format.width
    for length in range(2, settings.degree + 1):
        yield math.comb(settings.inputs + length - 1, length), (length - 1) * width, width, False


def _is_comfortable(settings: CoreSettings, part: Part, beside: Cells) -> bool:
    least = least_cells(settings, part)
    luts = (
        PRODUCT_OVERHEAD * least.luts
        + LUTS_PER_WEIGHT_BIT * lanes_used(settings) * settings.weight_format.width
        + _row_bits(settings)
        + beside.luts
    )
    # Start weights are a second copy, in ROM.
    ram_blocks = least.ram_blocks * (2 if settings.init else 1) + beside.ram_blocks
    expected = least._replace(luts=int(luts / COMFORTABLE), ram_blocks=ram_blocks)
    return all(map(int.__le__, expected, part.cells))


def _advice(settings: CoreSettings) -> str:
    if settings.lookahead or (settings.pipeline and not settings.lanes):
        return (
            "leave out --pipeline and --lookahead so that the core can fold, or use a larger FPGA"
        )
    if lanes_used(settings) > 1:
        return "use fewer --lanes (leave the option out to get as many as fit), or a larger FPGA"
    degree = "a lower --degree, " if settings.degree > 1 else ""
    return f"use {degree}narrower formats, fewer inputs or classes, or a larger FPGA"
