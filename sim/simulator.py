# amaranth: UnusedElaboratable=no
"""A simulated core as a `Machine`. A backend has only to pump bytes through the harness."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tlu.errors import MismatchError
from tlu.golden_model.classes import rejection
from tlu.machine import Array, Counters, Results, Rows, in_order, with_results
from tlu.settings import CoreSettings
from tlu.sim.harness import Harness, Mode
from tlu.spec.bits import from_bytes, to_bytes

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

    def __init__(self, settings: CoreSettings, *, vcd: Path | None = None) -> None:
        self.settings, self.vcd = settings, vcd
        self.cycles = self._presented = 0
        self.total_cycles = 0
        """`cycles`, and the clocks spent on weights and counters."""
        self.seconds = 0.0
        """What `cycles` took to simulate."""
        self.pauses: Array = NO_PAUSES
        """`IDLE` and `STALL` bits for each clock, repeated for as long as rows flow."""
        self.on_rows: Callable[[int], object] = lambda count: None
        self.harness = Harness(settings)
        self._requests: WeakKeyDictionary[Rows, Array] = WeakKeyDictionary()

        latency, _, slowest = self.harness.core.timing
        self._rows_per_call = max(
            1, self.clocks_per_call // slowest // (1 + settings.build.lanes // 8)
        )
        self._patience = 4 * (slowest + latency) + 64
        unit, index = np.indices((settings.spec.units, settings.spec.weights_per_unit))
        self._addresses = to_bytes(np.column_stack([index.flat, unit.flat]), 4)
        self._each_weight = self._as_requests(self._addresses)
        counters = np.arange(len(Counters._fields))[:, None]
        self._each_counter = self._as_requests(to_bytes(counters, 4))
        self._in_order = in_order(unit.size + len(Counters._fields), learn=False)

    @abstractmethod
    def _pump(self, job: Exchange) -> int:
        """Returns the clocks that `job` took, or -1 if its patience ran out or a reply is extra."""

    @abstractmethod
    def close(self) -> None:
        """Finish the waveform, if there is one, and free the simulation."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def run(self, rows: Rows, schedule: Array) -> Results:
        if rows not in self._requests:
            self._requests[rows] = self.harness.row.pack(x=rows.x, target=rows.target)
        if len(schedule) and schedule["row"].max() >= len(rows.x):
            raise IndexError(f"the schedule asks for a row past the {len(rows.x)} given")
        requests, schedule = self._requests[rows], np.ascontiguousarray(schedule)
        replies, received = self._room_for(schedule), 0
        for start in range(0, len(schedule), self._rows_per_call):
            part = schedule[start : start + self._rows_per_call]
            due = len(part[with_results(self.settings.spec.rows_per_result, self._presented)])
            room, began = replies[received : received + due], time.monotonic()
            self.cycles += self._exchange(Mode.ROW, requests, part, self.pauses, room)
            self.seconds += time.monotonic() - began
            self._presented, received = self._presented + len(part), received + due
            self.on_rows(len(part))
        replies = replies[:received]

        (decision, net, *_), nodes = self.harness.result.members, self.settings.nodes
        classes = replies[:, : decision.size]
        if nodes > 1:
            classes = np.unpackbits(classes, axis=1, count=nodes, bitorder="little")
        nets = from_bytes(replies[:, net.offset : net.offset + net.length * net.size], net.size)
        # A score follows from the nets, so results do not carry it. The hardware's is checked here.
        if following := rejection(self.settings, nets):
            expected = self.harness.result.pack(decision=classes, net=nets, **following)
            for k in np.flatnonzero((expected != replies).any(axis=1)):
                raise MismatchError(f"result {k + 1} has a wrong score, or a wrong `unknown`")
        return Results(nets, classes)

    def abandon(self, rows: Rows, schedule: Array, *, clocks: int) -> None:
        """Offer `rows` again and take no result, so that a `reset` finds some in flight."""
        stalled, replies = np.full(1, STALL, np.uint8), self._room_for(schedule)
        requests = self.harness.row.pack(x=rows.x, target=rows.target)
        self._pump(Exchange(Mode.ROW, requests, schedule, stalled, replies, clocks - 1))
        self.total_cycles += clocks

    def read_weights(self) -> Array:
        return self._ask(Mode.READ_WEIGHT, self._each_weight).reshape(self.settings.spec.units, -1)

    def write_weights(self, weights: Array) -> None:
        values = to_bytes(weights.reshape(-1, 1), self.harness.value_size)
        self._ask(Mode.WRITE_WEIGHT, self._as_requests(np.hstack([self._addresses, values])))

    def take_counters(self) -> Counters:
        return Counters(*self._ask(Mode.READ_COUNTER, self._each_counter)[:, 0].tolist())

    def reset(self) -> None:
        self._ask(Mode.RESET, self._each_counter[:1])
        self._presented = 0

    def _as_requests(self, lines: Array) -> Array:
        """A request is as long as a row, so each runs on into the next lines, which is no copy."""
        size = self.harness.row.size
        return sliding_window_view(np.pad(lines.ravel(), (0, size - 1)), size)[:: lines.shape[1]]

    def _room_for(self, requests: Array) -> Array:
        return np.empty((len(requests), self.harness.result.size), np.uint8)

    def _ask(self, mode: Mode, requests: Array) -> Array:
        replies, size = self._room_for(requests), self.harness.value_size
        self._exchange(mode, requests, self._in_order[: len(requests)], NO_PAUSES, replies)
        return from_bytes(replies[:, :size], size)

    def _exchange(
        self, mode: Mode, requests: Array, schedule: Array, pauses: Array, replies: Array
    ) -> int:
        patience = self._patience * len(pauses)
        clocks = self._pump(Exchange(mode, requests, schedule, pauses, replies, patience))
        if clocks < 0:
            raise MismatchError(f"the hardware hangs: no reply for {patience:,} clocks")
        self.total_cycles += clocks
        return clocks
