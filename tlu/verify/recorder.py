"""Builds a `Script` a row at a time, with the golden model running beside it."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tlu.hdl.timing import timing_of
from tlu.machine import PRESENTATION, Array, Counters, Results, Rows
from tlu.settings import CoreSettings
from tlu.verify.script import ALWAYS, Episode, Script, Traffic, golden_model_for, in_samples

_CHANCES = [(0, 0), (0, 0), (8, 0), (0, 8), (5, 5), (13, 0), (0, 13)]
"""The chances of an idle clock and of a stalled one, in each kind of spell."""


class Controls(NamedTuple):
    """What goes in beside a row. A core that has no use for one of these ignores it."""

    learn: bool
    last: bool = False
    reverse: bool = False
    shift: int = 0


class Logged(NamedTuple):
    """One row, or with each field stacked, all of them."""

    x: Array
    target: Array
    turn: Array
    nets: Array
    classes: Array
    counters: Array
    met_ends: Array
    """whether some weight was at its highest before the row, and some at its lowest"""


class Recorder:
    """Takes rows until it has `length`. What a design is `lacking` a port for is left out."""

    def __init__(
        self, settings: CoreSettings, seed: int, length: int, lacking: Collection[str]
    ) -> None:
        self.settings, self.length, self.lacking = settings, length, lacking
        self.rng = np.random.default_rng(seed)
        self.log: list[Logged] = []
        self._golden = golden_model_for(replace(settings, counter_width=63))
        latency, _, self._slowest = timing_of(settings)
        self._clocks_to_empty = latency + self._slowest
        self._episodes: list[Episode] = []
        self._begin_episode()

    @property
    def count(self) -> int:
        return len(self.log)

    def write_weights(self, places: list[tuple[int, int]], values: Array) -> None:
        """Before an episode's first row."""
        preset = self.weights.astype(object)
        preset[tuple(zip(*places, strict=True))] = values
        self._golden.write_weights(preset)
        self._begin_episode(preset, places)

    def send(self, x: Array, target: Array, controls: Controls) -> None:
        if self.count == self.length:
            return
        turn = np.array([(0, *self._possible(controls))], PRESENTATION)
        target = target.astype(object if self.settings.spec.regression else np.int64)
        given = in_samples(self.settings.spec, Rows(x[None], target[None]), turn)
        (nets,), (decided,) = self._golden.run(*given)
        counters = self._golden.take_counters()
        self.log.append(Logged(x, target, turn[0], nets, decided, np.array(counters), self._ends))
        if counters.updates or self.settings.batch > 1:
            self._see_weights()

    def reset(self) -> None:
        """In turn: right after the last row, somewhere on its way, and after its result."""
        if "rst" in self.lacking or self.count in (self._start, self.length):
            return
        # Tables keep their weights, and only a row whose result was taken is sure to be learned.
        updating = [k for k in range(self._start, self.count) if self.log[k].counters[0]]
        awaited = updating[-1] + 1 if updating and self.settings.tables else self._start
        if len(self._episodes) % 3 == 0:
            self._end_episode(awaited, clocks_to_reset=0)
        elif len(self._episodes) % 3 == 1:
            delay = int(self.rng.integers(self._clocks_to_empty))
            self._end_episode(awaited, clocks_to_reset=delay)
        else:
            self._end_episode(self.count, clocks_to_reset=8)
        self._golden.reset()
        self._begin_episode()

    def script(self, *, unsigned: bool) -> Script:
        self._end_episode(self.count, clocks_to_reset=self._clocks_to_empty + 8)
        log = Logged(*map(np.array, zip(*self.log, strict=True)))
        log.turn["row"] = np.arange(self.count)
        rows, expected = Rows(log.x, log.target), Results(log.nets, log.classes)
        reached = {name: int((met != 0).sum()) for name, met in self._situations(log).items()}
        traffic, episodes = self._traffic(), self._episodes
        return Script(self.settings, unsigned, rows, log.turn, expected, episodes, traffic, reached)

    def _possible(self, controls: Controls) -> Controls:
        if "i_learn" in self.lacking or "i_target" in self.lacking:
            controls = controls._replace(learn="i_target" not in self.lacking)
        absent = (name for name in ("last", "reverse", "shift") if f"i_{name}" in self.lacking)
        return controls._replace(**dict.fromkeys(absent, False))

    def _see_weights(self) -> None:
        self.weights = self._golden.read_weights()
        """the weights that the next row will meet"""
        ends = self.settings.weight_format.highest, self.settings.weight_format.lowest
        self._ends = np.array([end in self.weights for end in ends])

    def _begin_episode(
        self, preset: Array | None = None, written: Collection[tuple[int, int]] = ()
    ) -> None:
        self._start, self._preset, self._written = self.count, preset, written
        self._see_weights()

    def _end_episode(self, awaited: int, *, clocks_to_reset: int) -> None:
        counted = sum(row.counters for row in self.log[self._start :])
        counters = Counters(*np.minimum(counted, (1 << self.settings.counter_width) - 1).tolist())
        beginning = self._start, self.count, self._preset, self._written
        self._episodes.append(Episode(*beginning, awaited, clocks_to_reset, self.weights, counters))

    def _situations(self, log: Logged) -> dict[str, Array]:
        """For each that can arise, the rows that met it."""
        settings, port = self.settings, self.settings.spec.inputs.format
        outputs = settings.spec.outputs
        updates, saturations, clipped = log.counters.T
        met = {"extreme_inputs": ((log.x == port.lowest) | (log.x == port.highest)).any(axis=1)}
        if settings.spec.units > 1 and not (outputs.binary or outputs.pairs):
            met["exact_ties"] = (log.nets == log.nets.max(axis=1, keepdims=True)).sum(axis=1) > 1
        else:
            met["exact_ties"] = (log.nets == settings.threshold * settings.spec.net_one).any(axis=1)
        if settings.raw_input:
            met["clipped_inputs"] = clipped
        if "i_target" in self.lacking:
            return met
        after_an_update = np.roll(updates, 1)
        after_an_update[[episode.start for episode in self._episodes]] = 0
        met |= {"updates": updates, "back_to_back_updates": updates & after_an_update}
        met |= {"learning_off": ~log.turn["learn"], "saturations": saturations}
        met["weight_at_highest"], met["weight_at_lowest"] = log.met_ends.T
        if outputs.classes < 1 << outputs.class_bits:
            met["unknown_targets"] = log.target[:, 0] >= settings.classes
        return met

    def _traffic(self) -> list[Traffic]:
        """Spells of pauses. They last longer where a row takes many clocks."""
        spell, to_empty = max(37, self._slowest), self._clocks_to_empty
        spell *= self.settings.spec.rows_per_result // 8 + 1
        traffic = []
        for _ in range(3):
            for idle, stall in self.rng.permutation(_CHANCES).tolist():
                # A frame's result is so rare that it must always be likely to meet a stall.
                traffic.append(Traffic(spell, idle, 13 if self.settings.frame else stall))
            # Long enough for a core's queue to run dry, so that a row may find an update under way.
            traffic.append(Traffic(int(self.rng.integers(to_empty, 3 * to_empty)), ALWAYS, 0))
        # And long enough for every buffer to fill.
        traffic.insert(len(traffic) // 2, Traffic(max(150, 2 * to_empty), 0, ALWAYS))
        return traffic
