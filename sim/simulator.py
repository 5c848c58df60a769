# amaranth: UnusedElaboratable=no
"""A simulated core as a `Machine`. A backend has only to pump bytes through the harness."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np

from tlu.errors import MismatchError
from tlu.hdl import Core
from tlu.machine import Array, Counters, Results, Rows, in_order
from tlu.settings import CoreSettings
from tlu.sim.harness import Layout, Mode
from tlu.sim.packing import from_bytes, to_bytes

IDLE, STALL = 1, 2
"""Bits of `Simulator.pauses`: offer no new row on this clock, and take no result."""

NO_PAUSES = np.zeros(1, np.uint8)


class Exchange(NamedTuple):
    """Send `requests[schedule["row"]]`, and fill in `replies`."""

    mode: Mode
    requests: Array
    schedule: Array
    pauses: Array
    replies: Array
    patience: int
    """the most clocks to wait for a reply"""


class Simulator(ABC):
    """Use it as a context manager, so that a waveform is complete when the run ends."""

    name: str
    clocks_per_call: int
    """Long runs are cut to about this, so that Ctrl-C and the progress bar get their turn."""

    def __init__(self, settings: CoreSettings) -> None:
        self.settings = settings
        self.cycles = 0
        self.total_cycles = 0
        """`cycles`, and the clocks spent on weights and counters."""
        self.pauses: Array = NO_PAUSES
        """`IDLE` and `STALL` bits for each clock, repeated for as long as rows flow."""
        self.on_rows: Callable[[int], object] = lambda count: None
        self._layout = Layout(settings)
        self._requests: WeakKeyDictionary[Rows, Array] = WeakKeyDictionary()

        latency, _, slowest = Core(settings).timing
        self._rows_per_call = max(
            1, self.clocks_per_call // slowest // (1 + settings.build.lanes // 8)
        )
        self._patience = 4 * (slowest + latency) + 64
        unit, index = np.divmod(
            np.arange(settings.spec.units * settings.spec.weights_per_unit),
            settings.spec.weights_per_unit,
        )
        self._each_weight = self._table(to_bytes(np.column_stack([index, unit]), 4))
        counters = np.arange(len(Counters._fields))
        self._each_counter = self._table(to_bytes(counters[:, None], 4))
        self._in_order = in_order(max(len(unit), len(counters)), learn=False)

    @abstractmethod
    def _pump(self, job: Exchange) -> int:
        """Returns the clocks that `job` took, or -1 if its patience ran out."""

    @abstractmethod
    def close(self) -> None:
        """Finish the waveform, if there is one, and free the simulation."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def run(self, rows: Rows, schedule: Array) -> Results:
        layout = self._layout
        if rows not in self._requests:
            columns = to_bytes(rows.x, layout.input), to_bytes(rows.target, layout.target)
            self._requests[rows] = self._table(*columns)
        if len(schedule) and schedule["row"].max() >= len(rows.x):
            raise IndexError(f"the schedule asks for a row past the {len(rows.x)} given")
        requests, schedule = self._requests[rows], np.ascontiguousarray(schedule)
        replies = np.empty((len(schedule), layout.reply), np.uint8)
        for start in range(0, len(schedule), self._rows_per_call):
            part = slice(start, start + self._rows_per_call)
            self.cycles += self._exchange(
                Mode.ROW, requests, schedule[part], self.pauses, replies[part]
            )
            self.on_rows(len(replies[part]))
        classes = replies[:, layout.nets : layout.nets + self.settings.nodes]
        return Results(from_bytes(replies[:, : layout.nets], layout.net), classes)

    def abandon(self, rows: Rows, schedule: Array, *, clocks: int) -> None:
        """Offer `rows` again and take no result, so that a `reset` finds some in flight."""
        replies = np.empty((len(schedule), self._layout.reply), np.uint8)
        stalled = np.full(1, STALL, np.uint8)
        self._pump(Exchange(Mode.ROW, self._requests[rows], schedule, stalled, replies, clocks - 1))
        self.total_cycles += clocks

    def read_weights(self) -> Array:
        return self._ask(Mode.READ_WEIGHT, self._each_weight).reshape(self.settings.spec.units, -1)

    def write_weights(self, weights: Array) -> None:
        values = to_bytes(weights.reshape(-1, 1), self._layout.weight)
        self._ask(Mode.WRITE_WEIGHT, self._table(self._each_weight[:, : Layout.ADDRESS], values))

    def take_counters(self) -> Counters:
        return Counters(*self._ask(Mode.READ_COUNTER, self._each_counter)[:, 0].tolist())

    def reset(self) -> None:
        self._ask(Mode.RESET, self._each_counter[:1])

    def _table(self, *columns: Array) -> Array:
        padding = self._layout.request - sum(column.shape[1] for column in columns)
        return np.hstack([*columns, np.zeros((len(columns[0]), padding), np.uint8)])

    def _ask(self, mode: Mode, requests: Array) -> Array:
        replies = np.empty((len(requests), self._layout.reply), np.uint8)
        self._exchange(mode, requests, self._in_order[: len(requests)], NO_PAUSES, replies)
        return from_bytes(replies[:, : self._layout.net], self._layout.net)

    def _exchange(
        self, mode: Mode, requests: Array, schedule: Array, pauses: Array, replies: Array
    ) -> int:
        patience = self._patience * len(pauses)
        clocks = self._pump(Exchange(mode, requests, schedule, pauses, replies, patience))
        if clocks < 0:
            raise MismatchError(f"the hardware hangs: no reply for {patience:,} clocks")
        self.total_cycles += clocks
        return clocks
