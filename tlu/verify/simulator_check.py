"""A `Script` on one of the simulators, which also show their weights and counters."""

import itertools
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tlu.errors import MismatchError
from tlu.sim.simulator import Simulator
from tlu.verify.script import Episode, Fault, Outcome, Script, real

MOST_WEIGHTS_READ = {"pysim": 100, "cxxrtl": 20_000}
"""With more, a simulator would spend far longer on reading weights than on rows."""
MOST_WEIGHTS_WRITTEN_SLOWLY = 1000


class SimulatorCheck(NamedTuple):
    script: Script
    backend: type[Simulator]
    episodes: list[Episode]

    def run(self, vcd: Path | None = None) -> Outcome:
        outcome, pauses = Outcome(self.backend.name), self.script.pauses
        with self.backend(self.script.settings, vcd=vcd) as hardware:
            try:
                for episode in self.episodes:
                    hardware.pauses = np.roll(pauses, -hardware.cycles)
                    self._check(episode, hardware)
                    outcome.rows += episode.stop - episode.start
                outcome.clocks = hardware.total_cycles
            except MismatchError as hang:
                outcome.fault = Fault(episode.start, f"on this row or a later one, {hang}")
            except Fault as fault:
                outcome.fault = fault
        return outcome

    def record(self, vcd: Path, failed: Outcome) -> None:
        self.run(vcd)

    def _check(self, episode: Episode, hardware: Simulator) -> None:
        script = self.script
        if episode.preset is not None:
            hardware.write_weights(episode.preset)
        results = hardware.run(*script.turns(episode.start, episode.stop))
        for row, (nets, classes) in enumerate(zip(*results, strict=True), episode.start):
            script.compare(row, classes.tolist(), nets.tolist())
        is_whole = episode.stop == script.episode_of(episode.start).stop
        if is_whole and episode.weights.size <= MOST_WEIGHTS_READ[hardware.name]:
            self._check_state(episode, hardware)
        if episode.awaited < episode.stop:
            rows, turns = script.turns(episode.awaited, episode.stop)
            again = turns.copy()
            again["learn"] &= not script.settings.tables  # which would keep what they learned
            hardware.abandon(rows, again, clocks=1 + episode.clocks_to_reset)
        hardware.reset()

    def _check_state(self, episode: Episode, hardware: Simulator) -> None:
        last, one = episode.stop - 1, self.script.settings.weight_format.one
        weights = hardware.read_weights()
        for unit, index in np.argwhere(weights != episode.weights):
            got, due = (real(int(each[unit, index]), one) for each in (weights, episode.weights))
            raise Fault(last, f"wrong weight {index} in unit {unit}", got=got, expected=due)
        counters = hardware.take_counters()
        for name, count, wanted in zip(counters._fields, counters, episode.counters, strict=True):
            if count != wanted:
                raise Fault(last, f"wrong counter of {name}", got=str(count), expected=str(wanted))


def episodes_for_pysim(script: Script, most_rows: int) -> list[Episode]:
    """The first episodes from the start weights, and the first from written weights.

    Neither kind depends on any that are left out, even with tables.
    """
    plain = list(itertools.takewhile(lambda episode: not episode.written, script.episodes))
    if len(script.episodes) == 1:  # as with a file's rows, however many
        return script.first(most_rows).episodes
    if script.episodes[0].weights.size > MOST_WEIGHTS_WRITTEN_SLOWLY:
        return _first(plain, most_rows)
    if most_rows >= len(script.schedule):
        return script.episodes
    written = [episode for episode in script.episodes if episode.written]
    return _first(plain, most_rows // 2) + _first(written, most_rows // 2)


def _first(episodes: list[Episode], rows: int) -> list[Episode]:
    return [episode for episode in episodes if episode.start - episodes[0].start < rows]
