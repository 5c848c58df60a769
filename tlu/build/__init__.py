"""How a core is built: the engines, the FPGAs, what a build costs, and the choice among builds."""

from tlu.build.engines import ROWS_QUEUED, Build, Tiling

__all__ = ["ROWS_QUEUED", "Build", "Tiling"]
