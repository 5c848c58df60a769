"""Builds a `Script` a row at a time, with the golden model running beside it."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tlu.hdl.timing import timing_of
from tlu.machine import PRESENTATION, Array, Counters, Results, Rows
from tlu.settings import CoreSettings
from tlu.verify.script import ALWAYS, Episode, Script, Traffic, golden_model_for

ROWS_AFTER_LEARNING = 3
"""With tables, an episode ends with so many rows that teach nothing."""
_CHANCES = [(0, 0), (0, 0), (8, 0), (0, 8), (5, 5), (13, 0), (0, 13)]
"""Of an idle and of a stall."""


class Controls(NamedTuple):
    """What goes in beside a row. A core that has no use for one of these ignores it."""

    learn: bool
    last: bool = False
    reverse: bool = False
    shift: int = 0


class Recorder:
    """Takes rows until it has `length`. What a design is `lacking` a port for is left out."""

    weights: Array
    """those that the next row will meet"""
    _counted: Array
    _preset: Array | None
    _written: list[tuple[int, int]]

    def __init__(
        self,
        settings: CoreSettings,
        rng: np.random.Generator,
        *,
        length: int,
        lacking: Collection[str],
        unsigned: bool,
    ) -> None:
        self.settings, self.rng, self.length = settings, rng, length
        self.lacking, self.unsigned = lacking, unsigned
        self._golden = golden_model_for(replace(settings, counter_width=63))
        latency, _, self._slowest = timing_of(settings)
        self._clocks_to_empty = latency + self._slowest
        self._log: list[tuple[Array, ...]] = []
        self._episodes: list[Episode] = []
        self._reached: Counter[str] = Counter()
        self._begin_episode()

    @property
    def count(self) -> int:
        return len(self._log)

    def earlier_row(self, age: int) -> tuple[Array, Array]:
        """Its inputs and target. The newest has an `age` of 0."""
        x, target, *_ = self._log[-1 - age]
        return x, target

    def write_weights(self, places: list[tuple[int, int]], values: Array) -> None:
        """Before an episode's first row."""
        self._preset, self._written = self.weights.astype(object), places
        self._preset[tuple(zip(*places, strict=True))] = values
        self._golden.write_weights(self._preset)
        self._see_weights()

    def send(self, x: Array, target: Array, controls: Controls) -> None:
        if self.count == self.length:
            return
        turn = np.array([(0, *self._possible(controls))], PRESENTATION)
        target = target.astype(object if self.settings.spec.regression else np.int64)
        nets, decided = self._golden.run(Rows(x[None], target[None]), turn)
        counters = self._golden.take_counters()
        self._log.append((x, target, turn[0], nets[0], decided[0]))

        met = self._situations(x.tolist(), nets[0].tolist(), counters)
        if "i_target" not in self.lacking:
            met |= self._situations_in_learning(target, turn[0]["learn"], counters)
        for name, is_met in met.items():
            self._reached[name] += bool(is_met)
        self._counted += counters
        self._just_updated = bool(counters.updates)
        if counters.updates or self.settings.batch > 1:
            self._see_weights()

    def reset(self) -> None:
        """In turn: right after the last row, somewhere on its way, and after its result."""
        if "rst" in self.lacking or self.count in (self._start, self.length):
            return
        awaited = self._start
        if self.settings.tables:
            # Their weights survive, so an update that a reset cut in half would leave them unknown.
            # The result of a later row shows that the last update is complete.
            awaited = self.count + 1
            for _ in range(ROWS_AFTER_LEARNING):
                self.send(*self.earlier_row(0), Controls(learn=False))
            if self.count == self.length:
                return
        if len(self._episodes) % 3 == 0:
            self._end_episode(awaited, clocks_to_reset=0)
        elif len(self._episodes) % 3 == 1:
            delay = int(self.rng.integers(self._clocks_to_empty))
            self._end_episode(awaited, clocks_to_reset=delay)
        else:
            self._end_episode(self.count, clocks_to_reset=8)
        self._golden.reset()
        self._begin_episode()

    def script(self) -> Script:
        self._end_episode(self.count, clocks_to_reset=self._clocks_to_empty + 8)
        x, target, schedule, nets, decided = map(np.array, zip(*self._log, strict=True))
        schedule["row"] = np.arange(len(schedule))
        return Script(
            settings=self.settings,
            unsigned=self.unsigned,
            rows=Rows(x, target),
            schedule=schedule,
            expected=Results(nets, decided),
            episodes=self._episodes,
            traffic=self._traffic(),
            reached=dict(self._reached),
        )

    def _possible(self, controls: Controls) -> Controls:
        if "i_learn" in self.lacking or "i_target" in self.lacking:
            controls = controls._replace(learn="i_target" not in self.lacking)
        absent = (name for name in ("last", "reverse", "shift") if f"i_{name}" in self.lacking)
        return controls._replace(**dict.fromkeys(absent, False))

    def _see_weights(self) -> None:
        held = self.settings.weight_format
        self.weights = self._golden.read_weights()
        self._at_highest, self._at_lowest = (
            held.highest in self.weights,
            held.lowest in self.weights,
        )

    def _begin_episode(self) -> None:
        self._start, self._just_updated = self.count, False
        self._counted = np.zeros(len(Counters._fields), np.int64)
        self._preset, self._written = None, []
        self._see_weights()

    def _end_episode(self, awaited: int, *, clocks_to_reset: int) -> None:
        most = (1 << self.settings.counter_width) - 1
        episode = Episode(
            start=self._start,
            stop=self.count,
            preset=self._preset,
            written=self._written,
            awaited=awaited,
            clocks_to_reset=clocks_to_reset,
            weights=self.weights,
            counters=Counters(*np.minimum(self._counted, most).tolist()),
        )
        self._episodes.append(episode)

    def _situations(self, x: list[int], nets: list[int], counters: Counters) -> dict[str, object]:
        settings, port = self.settings, self.settings.spec.inputs.format
        met: dict[str, object] = {"extreme_inputs": port.lowest in x or port.highest in x}
        if settings.classes > 2 and not settings.spec.outputs.pairs:
            met["exact_ties"] = nets.count(max(nets)) > 1
        else:
            met["exact_ties"] = settings.threshold * settings.spec.net_one in nets
        if settings.raw_input:
            met["clipped_inputs"] = counters.clipped
        return met

    def _situations_in_learning(
        self, target: Array, learn: bool, counters: Counters
    ) -> dict[str, object]:
        met: dict[str, object] = {
            "updates": counters.updates,
            "back_to_back_updates": counters.updates and self._just_updated,
            "learning_off": not learn,
            "saturations": counters.saturations,
            "weight_at_highest": self._at_highest,
            "weight_at_lowest": self._at_lowest,
        }
        if self.settings.classes.bit_count() > 1:
            met["unknown_targets"] = target[0] >= self.settings.classes
        return met

    def _traffic(self) -> list[Traffic]:
        """Spells of pauses. They last longer where a row takes many clocks."""
        spell, to_empty = max(37, self._slowest), self._clocks_to_empty
        traffic = []
        for _ in range(3):
            for idle, stall in self.rng.permutation(_CHANCES).tolist():
                traffic.append(Traffic(spell, idle, stall))
            # Long enough for a core's queue to run dry, so that a row may find an update under way.
            traffic.append(Traffic(int(self.rng.integers(to_empty, 3 * to_empty)), ALWAYS, 0))
        # And long enough for every buffer to fill.
        traffic.insert(len(traffic) // 2, Traffic(max(150, 2 * to_empty), 0, ALWAYS))
        return traffic
