"""The trainer on a board, as the host sees it."""

import math
import struct
import time
from collections.abc import Callable, Sequence

import numpy as np

from tlu.errors import InputError, MismatchError
from tlu.fpga.description import MOST_BYTES, REBUILD, Description
from tlu.fpga.link import Link
from tlu.hdl.board import protocol
from tlu.hdl.board.protocol import MAGIC, WORD_BYTES, Order, Outcome, Region, State
from tlu.hdl.bus.registers import words_per_weight
from tlu.machine import Array, Rows
from tlu.settings import CoreSettings
from tlu.spec.bits import from_bytes, joined, to_bytes

POLL_SECONDS = 0.02
LONGEST_EPOCH_SECONDS = 60


class RemoteTrainer:
    def __init__(self, link: Link) -> None:
        self._link = link
        magic, size = struct.unpack("<4sI", link.read(Region.DESCRIPTION, 2))
        if magic != MAGIC or size > MOST_BYTES:
            raise InputError(f"the board speaks another version of the link: {REBUILD}")
        content = link.read(Region.DESCRIPTION, math.ceil(size / WORD_BYTES), offset=2)
        self.description = Description.decode(content)

    def train(
        self, rows: Rows, start: Array, order: Order, on_epochs: Callable[[int], object]
    ) -> tuple[Outcome, Array]:
        """Load the board, and wait while it trains. Returns its outcome and the kept weights."""
        link, settings = self._link, self.description.settings
        size = WORD_BYTES * words_per_weight(settings)
        link.write(Region.RUN, _words([0]))
        # A restart clears the order, so it goes first and is checked last.
        link.write(Region.ORDER, _words(order))
        link.write(Region.ROWS, pack_rows(settings, rows))
        link.write(Region.WEIGHTS, to_bytes(start, size).tobytes())
        self._require_order(order)
        link.write(Region.RUN, _words([1]))
        outcome = self.wait(on_epochs)
        content = link.read(Region.WEIGHTS, start.size * size // WORD_BYTES)
        self._require_order(order)
        return outcome, from_bytes(np.frombuffer(content, np.uint8).reshape(len(start), -1), size)

    def _require_order(self, order: Order) -> None:
        if self._link.read(Region.ORDER, len(order)) != _words(order):
            raise InputError(
                "the board restarted and lost its rows: check its power, and try again"
            )

    def wait(self, on_epochs: Callable[[int], object]) -> Outcome:
        epochs, progressed = 0, time.monotonic()
        while True:
            content = self._link.read(Region.OUTCOME, len(Outcome._fields))
            outcome = Outcome(*np.frombuffer(content, "<u4").tolist())
            if outcome.epochs > epochs:
                on_epochs(outcome.epochs - epochs)
                epochs, progressed = outcome.epochs, time.monotonic()
            # The state is read first, so once it is final, so are the words after it.
            if outcome.state != State.TRAINING:
                return outcome
            if time.monotonic() - progressed > LONGEST_EPOCH_SECONDS:
                raise MismatchError(f"the board hangs in epoch {epochs + 1}")
            time.sleep(POLL_SECONDS)


def pack_rows(settings: CoreSettings, rows: Rows) -> bytes:
    layout = protocol.stored_row(settings)
    input_bits = layout["x"].width // settings.inputs
    target_bits = layout["target"].width // settings.nodes
    packed = [
        [joined(x, input_bits) | joined(target, target_bits) << layout["target"].offset]
        for x, target in zip(rows.x.tolist(), rows.target.tolist(), strict=True)
    ]
    size = WORD_BYTES * protocol.words_per_row(settings)
    return to_bytes(np.array(packed, object), size).tobytes()


def _words(values: Sequence[int]) -> bytes:
    return np.array(values, "<u4").tobytes()
