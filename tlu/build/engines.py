"""How a core is built. That changes its clocks and its area, and never a result."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self, get_args

FrozenEngine = Literal["adders", "serial", "table_roms"]
Engine = Literal["parallel", "lookahead", "folded", "tables", FrozenEngine]

ROWS_QUEUED = 4
"""The rows that an engine with its weights in RAM keeps at hand."""
FEWEST_TILES = 4
"""A tile is written back three clocks after it is read, and may not be read again before."""


class Tiling(NamedTuple):
    """The weights cut into tiles, of which the engine works on one per clock.

    A tile spans `height` units and `width` features. So the units come in `groups`, and a row's
    features in `chunks`.
    """

    groups: int
    chunks: int
    height: int
    width: int

    @classmethod
    def covering(cls, units: int, features: int, *, height: int, width: int) -> Self:
        """The smallest tiles that take no more clocks than tiles of this size."""
        groups = math.ceil(units / height)
        chunks = max(math.ceil(features / width), math.ceil(FEWEST_TILES / groups))
        return cls(groups, chunks, math.ceil(units / groups), math.ceil(features / chunks))

    @property
    def tiles(self) -> int:
        return self.groups * self.chunks


@dataclass(frozen=True, kw_only=True)
class Build:
    """Every choice is made: `tlu.build.choice` makes those that the user leaves open."""

    engine: Engine
    tiling: Tiling
    depth: int | None = None
    """Clocks from reading the weights to writing them, where they are in registers."""
    logic_multipliers: bool = False
    """Whether the nets' products come from adders instead of DSP blocks."""
    overlaps_on_dsp: int = 0
    """With lookahead: for how many of the rows ahead the products use DSP blocks."""
    compares_first: bool = False
    """With tables: a comparator for every threshold unit, instead of a few that take turns."""
    history_copies: int = 0
    """With a frame: 3 copies of the samples' RAM give a kernel per clock, and 1 a third of that."""

    @property
    def frozen(self) -> bool:
        return self.engine in get_args(FrozenEngine)

    @property
    def weights_in_ram(self) -> bool:
        """Or in ROM. Such an engine takes a row as a chunk of features per clock."""
        return self.engine in ("folded", "tables", "serial", "table_roms")

    @property
    def uses_ram(self) -> bool:
        """For the weights, or for a frame's samples and kernels."""
        return self.weights_in_ram or self.history_copies > 0

    @property
    def lanes(self) -> int:
        """The products that the nets take in a clock, or the tables that are read in one."""
        tiling = self.tiling
        if self.engine in ("tables", "serial", "table_roms"):
            return tiling.width
        return tiling.height * tiling.width
