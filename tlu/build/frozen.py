"""The builds of a frozen core, and about what each takes of a part."""

import math
from collections.abc import Iterator
from dataclasses import replace

from tlu import limits
from tlu.build import Build, Tiling, costs
from tlu.build.parts import Cells, Part
from tlu.spec import Spec

LUTS_PER_CONSTANT_PRODUCT_BIT = 0.5
"""For each pair of a feature's bit and a weight's, in an adder graph."""
MOST_DEFAULT_TABLE_LANES = 16


def choose_frozen_build(spec: Spec, goal: str | None, lanes: int | None, part: Part) -> Build:
    """The fastest that is likely to fit, unless the goal or the lanes settle it."""
    serial = _with_addresses(spec, Build(engine="serial", tiling=_tiling(spec, lanes=1)))
    if lanes:
        return _table_roms(spec, lanes)
    if goal == "area":
        return serial
    if goal == "speed" and not spec.tables:
        return _adders(spec)
    faster = _fastest_first(spec, goal)
    return next((build for build in faster if _fits(spec, build, part)), serial)


def _fastest_first(spec: Spec, goal: str | None) -> Iterator[Build]:
    if spec.tables:
        tables = spec.tables.count
        useful = {math.ceil(tables / clocks) for clocks in range(1, tables + 1)}
        for lanes in sorted(useful, reverse=True):
            if goal == "speed" or lanes <= MOST_DEFAULT_TABLE_LANES:
                yield _table_roms(spec, lanes)
    elif spec.units * spec.features.size <= limits.ADDER_GRAPH_WEIGHTS:
        yield _adders(spec)


def _adders(spec: Spec) -> Build:
    return Build(engine="adders", tiling=_tiling(spec, lanes=spec.features.size))


def _table_roms(spec: Spec, lanes: int) -> Build:
    return _with_addresses(spec, Build(engine="table_roms", tiling=_tiling(spec, lanes)))


def _with_addresses(spec: Spec, build: Build) -> Build:
    """With tables, in the smaller of the two ways to make their addresses."""
    if not spec.tables:
        return build
    comparing = replace(build, compares_first=True)
    if build.tiling.chunks == 1:  # which leaves nothing to select
        return comparing
    return min(build, comparing, key=lambda way: costs.selecting_luts(spec, way))


def _tiling(spec: Spec, lanes: int) -> Tiling:
    chunks = math.ceil(spec.features.size / lanes)
    return Tiling(1, chunks, height=spec.units, width=math.ceil(spec.features.size / chunks))


def _fits(spec: Spec, build: Build, part: Part) -> bool:
    word, lanes = spec.units * spec.weight_format.width, build.tiling.width
    blocks = 0
    if spec.tables:
        depth = build.tiling.chunks * spec.tables.places
        blocks = lanes * part.rom_blocks(depth, word)
        rom_luts = 0 if blocks else costs.LUTS_PER_ROM_BIT * lanes * depth * word
        luts = costs.selecting_luts(spec, build) + rom_luts + lanes * word
    else:
        luts = LUTS_PER_CONSTANT_PRODUCT_BIT * lanes * word * spec.features.format.width
    needed = Cells(luts=int(luts / costs.COMFORTABLE), ram_blocks=blocks)
    needed = needed.plus(costs.least_cells(spec, build, part))
    return all(count <= available for count, available in zip(needed, part.cells, strict=True))
