"""The stimulus for one core, with everything that the golden model makes of it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tlu.golden_model import GoldenModel
from tlu.machine import Array, Counters, Results, Rows
from tlu.settings import CoreSettings
from tlu.sim.simulator import IDLE, STALL
from tlu.spec import Spec

ALWAYS = 16
"""The chances of a pause are counted in sixteenths."""


class Traffic(NamedTuple):
    """For so many clocks, the chance of offering no row and the chance of taking no result."""

    clocks: int
    idle: int
    stall: int


class Episode(NamedTuple):
    """The rows from one reset to the next, and the state that they leave."""

    start: int
    stop: int
    preset: Array | None
    """Weights to write through the weight port, before the first row."""
    written: Collection[tuple[int, int]]
    """The unit and index of each weight of `preset` that needs writing."""
    awaited: int
    """The next reset waits for the results before this row. Later rows may be in flight."""
    clocks_to_reset: int
    """It then waits this much longer."""
    weights: Array
    counters: Counters


class Answer(NamedTuple):
    """What a design gave for one row, on the outputs that are connected."""

    nets: list[int] | None
    classes: list[int] | None

    def agrees_with(self, other: "Answer") -> bool:
        return self.nets in (None, other.nets) and self.classes in (None, other.classes)


class Fault(Exception):
    """The first thing that a design did wrong. `row` counts from 0, and messages from 1."""

    def __init__(self, row: int, problem: str, *, got: object = None, expected: object = None):
        values = "" if got is None else f": got {got}, expected {expected}"
        super().__init__(f"row {row + 1}: {problem}{values}")
        self.row, self.problem, self.got, self.expected = row, problem, got, expected


@dataclass
class Outcome:
    """What came of a script in one simulator."""

    simulator: str
    rows: int = 0
    clocks: int = 0
    needs: str | None = None
    """What to install, if the simulator could not run."""
    reached: dict[str, int] = field(default_factory=dict)
    """How many clocks met each situation, where the ports were logged."""
    answers: dict[int, Answer] = field(default_factory=dict)
    """By row, where the ports were logged. Rows that a reset found in flight have none."""
    fault: Fault | None = None
    causes: dict[str, str] = field(default_factory=dict)
    waveform: Path | None = None


@dataclass(frozen=True)
class Script:
    settings: CoreSettings
    unsigned: bool
    """Whether the inputs are never negative, and `i_x` leaves out their sign bits."""
    rows: Rows
    schedule: Array
    expected: Results
    episodes: list[Episode]
    traffic: list[Traffic]
    """Repeated for as long as rows flow."""
    reached: dict[str, int]
    """How many rows met each situation."""
    is_truth_table: bool = False
    """Whether the rows' targets are the expected classes, so that nets and weights mean nothing."""

    def as_truth_table(self) -> "Script":
        expected = self.expected._replace(classes=self.rows.target)
        return replace(self, expected=expected, reached={}, is_truth_table=True)

    def first(self, rows: int) -> "Script":
        begun = (episode for episode in self.episodes if episode.start < rows)
        cut = [e._replace(stop=min(e.stop, rows), awaited=min(e.awaited, rows)) for e in begun]
        return replace(self, episodes=cut)

    @property
    def input_bits(self) -> int:
        return self.settings.spec.inputs.format.width - self.unsigned

    @property
    def pauses(self) -> Array:
        """The traffic as a simulator takes it: `IDLE` and `STALL` bits for each clock."""
        table = np.array(self.traffic)
        chances = np.repeat(table[:, 1:], table[:, 0], axis=0)
        draws = np.random.default_rng(0).integers(ALWAYS, size=chances.shape)
        return ((draws < chances) @ [IDLE, STALL]).astype(np.uint8)

    def compare(self, row: int, classes: list[int] | None, nets: list[int] | None) -> None:
        """Raise `Fault` unless this is the golden model's result for `row`."""
        one = self.settings.spec.net_one
        expected_nets = self.expected.nets[row].tolist()
        for unit, (got, net) in enumerate(zip(nets or (), expected_nets, strict=False)):
            if got != net:
                what = f"wrong net in unit {unit}"
                raise Fault(row, what, got=real(got, one), expected=real(net, one))
        expected = list(map(int, self.expected.classes[row]))
        if classes is not None and classes != expected:
            got_text, expected_text = (",".join(map(str, each)) for each in (classes, expected))
            raise Fault(row, "wrong class", got=got_text, expected=expected_text)

    def turns(self, start: int, stop: int) -> tuple[Rows, Array]:
        """These rows, as a `Machine` takes them."""
        return in_samples(self.settings.spec, self.rows, self.schedule[start:stop])

    def episode_of(self, row: int) -> Episode:
        return next(episode for episode in self.episodes if row < episode.stop)

    def replay(self) -> Iterator[GoldenModel]:
        """The golden model just before each row. It is one object, which moves on."""
        golden = golden_model_for(self.settings)
        for episode in self.episodes:
            if episode.preset is not None:
                golden.write_weights(episode.preset)
            for row in range(episode.start, episode.stop):
                yield golden
                golden.run(*self.turns(row, row + 1))
            golden.reset()


def in_samples(spec: Spec, rows: Rows, schedule: Array) -> tuple[Rows, Array]:
    """A script's row is a whole frame. Its earlier samples get other controls, to be ignored."""
    if not spec.frame:
        return rows, schedule
    length, order = spec.frame.length, schedule["row"]
    turns, is_last = schedule.repeat(length), np.tile(np.arange(length) == length - 1, len(order))
    turns["row"] = np.arange(len(turns))
    turns["learn"] ^= ~is_last
    target = rows.target[order].repeat(length, axis=0) * is_last[:, None]
    return Rows(rows.x[order].reshape(len(turns), -1), target), turns


def golden_model_for(settings: CoreSettings) -> GoldenModel:
    """A row at a time, a small core is done before Numba would have started."""
    return GoldenModel(settings, compiled=settings.spec.units * settings.spec.features.size > 500)


def real(raw: int, one: int) -> str:
    """`raw / one` in full, since two values that differ must not print alike."""
    places = next(places for places in range(one.bit_length()) if 10**places % one == 0)
    whole, rest = divmod(abs(raw) * 10**places // one, 10**places)
    return f"{'-' * (raw < 0)}{whole}.{rest:0{places}}".rstrip("0").rstrip(".")
