"""What a training loop needs from a learner. The golden model and the simulators all provide it."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from tlu.settings import CoreSettings

Array = NDArray[Any]
"""Raw values are NumPy integers where they fit, and Python integers (`object`) past 63 bits."""

PRESENTATION = np.dtype(
    [("row", "<u4"), ("learn", "?"), ("last", "?"), ("reverse", "?"), ("shift", "u1")]
)
"""One row going in: which one, and the core's control inputs beside it."""


def in_order(count: int, *, learn: bool) -> Array:
    """A schedule that presents each row once. If it learns, it is an epoch."""
    schedule = np.zeros(count, PRESENTATION)
    schedule["row"] = np.arange(count, dtype=np.uint32)
    schedule["learn"] = learn
    schedule["last"][-1:] = learn
    return schedule


def with_results(rows_per_result: int, before: int = 0) -> slice:
    """Which rows give a result, if so many rows went in `before` them since a reset."""
    return slice((-before - 1) % rows_per_result, None, rows_per_result)


def integer_type(width: int) -> np.dtype[Any]:
    """The narrowest NumPy type for signed integers of this many bits."""
    return np.dtype(next((f"<i{size}" for size in (1, 2, 4, 8) if width <= 8 * size), object))


@dataclass(frozen=True, eq=False)
class Rows:
    """Raw values for the core's ports."""

    x: Array
    """rows × inputs"""
    target: Array
    """rows × nodes: class indices, or the values to fit"""


class Results(NamedTuple):
    nets: Array
    """results × units, each from the weights before that row's update"""
    classes: Array
    """results × nodes"""


class Counters(NamedTuple):
    updates: int
    """rows on which some unit learned"""
    saturations: int
    """weights, and errors of the delta rule, that were held at the end of their format"""
    clipped: int
    """raw inputs that were held at the end of the input format"""


class Machine(Protocol):
    settings: CoreSettings
    cycles: int
    """clocks spent on rows so far; always 0 for the golden model"""

    def run(self, rows: Rows, schedule: Array) -> Results:
        """Present `rows` as an array of `PRESENTATION` says. A frame gives one result."""

    def read_weights(self) -> Array:
        """units × weights, the bias last"""

    def write_weights(self, weights: Array) -> None:
        """Replace the weights, and drop the updates that an open batch holds for them."""

    def take_counters(self) -> Counters:
        """Read the counters and clear them."""

    def reset(self) -> None:
        """Go back to the start weights and the full rate, with no batch open."""
