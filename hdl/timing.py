"""How many clocks a core takes. The tests hold these formulas to the simulated hardware."""

from amaranth.utils import ceil_log2

from tlu.hdl.tiles import Tiling
from tlu.settings import CoreSettings


def cycles_per_row(settings: CoreSettings, *, updating: bool) -> int:
    """Clocks from one row to the next: at best, or when it updates, ends a batch or saturates."""
    if not settings.folded:
        return settings.depth + (settings.looks_ahead or settings.batch > 1) if updating else 1
    tiling, delta = Tiling.fastest(settings), settings.rule == "delta"
    summing = tiling.chunks + (9 if delta else 7)
    storing = tiling.chunks + (4 if delta else 2)
    return 2 + tiling.groups * (summing + updating * storing)


def latency(settings: CoreSettings) -> int:
    """Clocks from a row going in to its result being valid, if nothing is in its way."""
    before = 3 * bool(settings.raw_input) + settings.degree - 1
    engine = cycles_per_row(settings, updating=False) - 1 if settings.folded else settings.depth
    deciding = ceil_log2(settings.classes) + 2 * bool(settings.pairs)
    return int(before + engine + 1 + deciding)
