"""The comparison: hardware and golden model side by side, as one `Machine`."""

import numpy as np

from tlu.errors import MismatchError
from tlu.machine import Array, Counters, Machine, Results, Rows, with_results


class Lockstep:
    """Gives the hardware's answers, and raises `MismatchError` at the first that differs."""

    def __init__(self, hardware: Machine, golden: Machine) -> None:
        self.hardware, self.golden = hardware, golden
        self.settings = hardware.settings
        self.cycles = 0
        self._presented = self._at_reset = 0

    def run(self, rows: Rows, schedule: Array) -> Results:
        got, expected = self.hardware.run(rows, schedule), self.golden.run(rows, schedule)
        self.cycles = self.hardware.cycles
        if not ((got.nets == expected.nets).all() and (got.classes == expected.classes).all()):
            differs = (got.nets != expected.nets).any(axis=1)
            k = int(np.argmax(differs | (got.classes != expected.classes).any(axis=1)))
            ends = with_results(
                self.settings.spec.rows_per_result, self._presented - self._at_reset
            )
            turn = range(len(schedule))[ends][k]
            raise MismatchError(
                f"row {schedule['row'][turn] + 1} "
                f"(number {self._presented + turn + 1} to be presented): "
                f"the hardware gives {self._describe(got, k)}, "
                f"the golden model {self._describe(expected, k)}"
            )
        self._presented += len(schedule)
        return got

    def read_weights(self) -> Array:
        got, expected = self.hardware.read_weights(), self.golden.read_weights()
        if not (got == expected).all():
            unit, index = np.argwhere(got != expected)[0]
            one = self.settings.weight_format.one
            raise MismatchError(
                f"after {self._presented} rows, weight {index} of unit {unit} is "
                f"{int(got[unit, index]) / one} in the hardware "
                f"and {int(expected[unit, index]) / one} in the golden model"
            )
        return got

    def write_weights(self, weights: Array) -> None:
        self.hardware.write_weights(weights)
        self.golden.write_weights(weights)

    def take_counters(self) -> Counters:
        got, expected = self.hardware.take_counters(), self.golden.take_counters()
        if got != expected:
            raise MismatchError(
                f"after {self._presented} rows the hardware has {got}, the golden model {expected}"
            )
        return got

    def reset(self) -> None:
        self.hardware.reset()
        self.golden.reset()
        self._at_reset = self._presented

    def _describe(self, results: Results, k: int) -> str:
        nets = ", ".join(str(net / self.settings.spec.net_one) for net in results.nets[k].tolist())
        return f"net {nets} and class {', '.join(map(str, results.classes[k]))}"
