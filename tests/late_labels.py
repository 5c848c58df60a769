"""A stream whose labels come late, and what a core with no delay line makes of its windows."""

from typing import NamedTuple

import numpy as np

from tests.strategies import stimulus
from tlu.golden_model import GoldenModel
from tlu.machine import Rows, in_order

DELAY = 3


class Lesson(NamedTuple):
    past: np.ndarray
    target: int
    present: np.ndarray


class LateLabels:
    """After sample `k` has given `classes[k]`, `lessons[k]` is taught, if there is one."""

    def __init__(self, settings, count):
        rows, _ = stimulus(settings, count)
        length, targets = settings.window, rows.target[:, 0] % settings.classes
        zero = settings.raw_input.offsets if settings.raw_input else [0] * settings.inputs
        padded = np.vstack([np.tile(zero, (length - 1, 1)), rows.x])
        windows = [padded[k : k + length] for k in range(count)]
        golden = GoldenModel(settings.without_delay_line(), compiled=False)

        def present(k, *, learn):
            row = Rows(windows[k][::-1].reshape(1, -1), targets[k].reshape(1, 1))
            return golden.run(row, in_order(1, learn=learn)).classes.item()

        self.samples, self.classes, self.lessons = rows.x, [], {}
        for k in range(count):
            self.classes.append(present(k, learn=False))
            if k >= DELAY:
                self.lessons[k] = Lesson(windows[k - DELAY], int(targets[k - DELAY]), windows[k])
                present(k - DELAY, learn=True)
        self.weights = golden.read_weights().tolist()
        assert golden.take_counters().updates
