"""A `Script` on one of the simulators, which also show their weights and counters."""

import numpy as np

from tlu.errors import MismatchError
from tlu.sim.simulator import Simulator
from tlu.sim.verify.script import Episode, Fault, Script, real

MOST_WEIGHTS_READ_SLOWLY = 100
"""Past this, Amaranth's simulator would spend longer on reading weights than on rows."""


def check_simulator(script: Script, hardware: Simulator) -> int:
    """Returns the clocks that it took, or raises `Fault`."""
    with hardware:
        for number, episode in enumerate(script.episodes):
            hardware.pauses = np.roll(script.pauses, -hardware.cycles)
            try:
                _check_episode(script, episode, hardware)
            except MismatchError as hang:
                raise Fault(episode.start, f"on this row or a later one, {hang}") from None
            if episode.cut_short:
                again = script.schedule[episode.start : episode.stop]
                hardware.abandon(script.rows, again, clocks=1 + number * 5 % 23)
            hardware.reset()
    return hardware.total_cycles


def _check_episode(script: Script, episode: Episode, hardware: Simulator) -> None:
    if episode.preset is not None:
        hardware.write_weights(episode.preset)
    results = hardware.run(script.rows, script.schedule[episode.start : episode.stop])
    for row, (nets, classes) in enumerate(zip(*results, strict=True), episode.start):
        script.compare(row, classes.tolist(), nets.tolist())

    last, one = episode.stop - 1, script.settings.weight_format.one
    affordable = hardware.name != "pysim" or episode.weights.size <= MOST_WEIGHTS_READ_SLOWLY
    weights = hardware.read_weights() if affordable else episode.weights
    for unit, index in np.argwhere(weights != episode.weights):
        got, expected = (real(int(each[unit, index]), one) for each in (weights, episode.weights))
        raise Fault(last, f"wrong weight {index} in unit {unit}", got=got, expected=expected)
    counters = hardware.take_counters()
    for name, count, due in zip(counters._fields, counters, episode.counters, strict=True):
        if count != due:
            raise Fault(last, f"wrong counter of {name}", got=str(count), expected=str(due))
