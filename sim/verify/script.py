"""The stimulus for one core, with everything that the golden model makes of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from tlu.machine import Array, Counters, Results, Rows
from tlu.settings import CoreSettings


class Episode(NamedTuple):
    """The rows from one reset to the next, and the state that they leave."""

    start: int
    stop: int
    preset: Array | None
    """Weights to write through the weight port, before the first row."""
    cut_short: bool
    """Whether the next reset comes while rows are in flight."""
    weights: Array
    counters: Counters


class Fault(Exception):
    """The first thing that a design did wrong. `row` counts from 0, and messages from 1."""

    def __init__(self, row: int, problem: str, *, got: object = None, expected: object = None):
        values = "" if got is None else f": got {got}, expected {expected}"
        super().__init__(f"row {row + 1}: {problem}{values}")
        self.row, self.problem, self.got, self.expected = row, problem, got, expected


@dataclass(frozen=True, kw_only=True)
class Script:
    settings: CoreSettings
    rows: Rows
    schedule: Array
    expected: Results
    episodes: list[Episode]
    pauses: Array
    """`IDLE` and `STALL` bits for each clock, repeated."""
    reached: dict[str, int]
    """How many rows met each situation."""

    def compare(self, row: int, classes: list[int], nets: list[int] | None) -> None:
        """Raise `Fault` unless this is the golden model's result for `row`."""
        one = self.settings.spec.net_one
        expected_nets = self.expected.nets[row].tolist()
        for unit, (got, net) in enumerate(zip(nets or (), expected_nets, strict=False)):
            if got != net:
                what = f"wrong net in unit {unit}"
                raise Fault(row, what, got=real(got, one), expected=real(net, one))
        expected = list(map(int, self.expected.classes[row]))
        if classes != expected:
            got_text, expected_text = (",".join(map(str, each)) for each in (classes, expected))
            raise Fault(row, "wrong class", got=got_text, expected=expected_text)

    def describe(self, row: int) -> Iterator[tuple[str, str]]:
        """A row and its nets, in real values."""
        settings, target = self.settings, self.settings.target_format
        shown = {
            "x": (self.rows.x, 1 if settings.raw_input else settings.input_format.one),
            "target": (self.rows.target, target.one if target else 1),
            "learn": (self.schedule["learn"][:, None], 1),
            "golden_net": (self.expected.nets, settings.spec.net_one),
        }
        for name, (values, one) in shown.items():
            yield name, ", ".join(real(int(value), one) for value in values[row])


def real(raw: int, one: int) -> str:
    """`raw / one` in full, since two values that differ must not print alike."""
    places = next(places for places in range(one.bit_length()) if 10**places % one == 0)
    whole, rest = divmod(abs(raw) * 10**places // one, 10**places)
    return f"{'-' * (raw < 0)}{whole}.{rest:0{places}}".rstrip("0").rstrip(".")
