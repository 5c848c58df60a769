# amaranth: UnusedElaboratable=no
"""How many clocks a core takes, as its parts add up. The tests check it in simulation."""

from typing import Literal

from tlu.hdl.chain import Timing
from tlu.hdl.core import Core
from tlu.hdl.frozen import FrozenCore
from tlu.settings import CoreSettings


def cycles_per_row(settings: CoreSettings, *, updating: bool) -> int:
    """Clocks from one row to the next: at best, or when it updates, ends a batch or saturates."""
    timing = timing_of(settings)
    return timing.slowest if updating else timing.fastest


def cause_of_delay(settings: CoreSettings) -> Literal["updates", "ends a batch", "saturates"]:
    """What a row does that makes it take the most clocks."""
    if settings.build.engine == "lookahead":
        return "saturates"
    if settings.build.engine == "parallel" and settings.batch > 1:
        return "ends a batch"
    return "updates"


def mean_cycles_if_all_update(settings: CoreSettings) -> float:
    """Clocks per row over a run in which every row updates, and no weight saturates."""
    _, fastest, slowest = timing_of(settings)
    match cause_of_delay(settings):
        case "saturates":
            return fastest
        case "ends a batch":
            return fastest + (slowest - fastest) / settings.batch
        case "updates":
            return slowest


def latency(settings: CoreSettings) -> int:
    """Clocks from a row going in to its result being valid, if nothing is in its way."""
    return timing_of(settings).latency


def timing_of(settings: CoreSettings) -> Timing:
    """All three figures at once. It builds the core, which takes a while for a large one."""
    return FrozenCore(settings).timing if settings.frozen else Core(settings).timing
