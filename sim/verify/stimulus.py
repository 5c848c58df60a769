"""Writes a `Script` a row at a time, with the golden model running so that rows can be aimed."""

from collections import Counter
from dataclasses import replace

import numpy as np

from tlu.golden_model import GoldenModel, classes
from tlu.machine import PRESENTATION, Array, Counters, Results, Rows
from tlu.settings import CoreSettings
from tlu.sim.simulator import IDLE, STALL
from tlu.sim.verify.aimed_rows import RowAimer
from tlu.sim.verify.script import Episode, Script

_TRAFFIC = [(0, 0), (0, 0), (0, 0), (0.5, 0), (0, 0.5), (0.3, 0.3), (0.8, 0), (0, 0.8)]
"""The chances of an idle and of a stall, each held for a while."""
_LONG_STALL = 150
_MOST_WEIGHTS_WRITTEN = 1000
"""Each takes three clocks, in simulators that are slow on a core so large."""


def write_script(settings: CoreSettings, *, rows: int, seed: int, own: bool) -> Script:
    """Only our `own` core is known to have a weight port, and `last`, `shift` and `reverse`."""
    author = _Author(settings, np.random.default_rng(seed), controls=own)
    corner = np.array([1] * (settings.spec.weights_per_unit - 1) + [-1])
    # Short episodes come first, so that a plain fault shows on an early row with small weights.
    author.play(until=rows // 6)
    if own and author.weights.size <= _MOST_WEIGHTS_WRITTEN:
        author.start_near_the_ends(until=rows * 3 // 10)
    for sign, share in ((1, 0.63), (-1, 0.95)):  # the corners that allow the largest nets
        author.saturate(sign * corner, until=int(rows * share))
    author.play(until=rows)
    return author.script()


class _Author:
    def __init__(self, settings: CoreSettings, rng: np.random.Generator, controls: bool) -> None:
        self.settings, self.rng, self.controls = settings, rng, controls
        self.aim = RowAimer(settings, rng)
        large = settings.spec.units * settings.spec.weights_per_unit > 100
        self.golden = GoldenModel(replace(settings, counter_width=63), compiled=large)
        self.weights = self.golden.read_weights()
        self.log: list[tuple[Array, ...]] = []
        self.episodes: list[Episode] = []
        self.reached: Counter[str] = Counter()
        self.counted = np.zeros(3, np.int64)
        self.just_updated = False
        self.preset: Array | None = None

    def play(self, *, until: int) -> None:
        """Short episodes of every kind of row."""
        while len(self.log) < until:
            self.mix(min(until, len(self.log) + int(self.rng.integers(4, 60))))
            self.reset()

    def saturate(self, corner: Array, *, until: int) -> None:
        """An episode that drives one unit's weights to a corner of their range, and past it."""
        if len(self.log) >= until:
            return
        unit, held = self.pick(self.settings.spec.units), self.settings.weight_format
        movable = slice(self.settings.spec.weights_per_unit - self.settings.fixed_bias)
        last_push = until - min(120, (until - len(self.log)) // 4)
        while len(self.log) < last_push:
            if (self.weights[unit] * corner)[movable].min() > held.highest * 63 // 64:
                break
            self.push(unit, corner, overshoot=False)
            if self.pick(8) == 0:
                self.probe(learn=False)
        for _ in range(min(16, (until - len(self.log)) // 5)):
            for sign in (1, -1):
                self.present(self.aim.largest(self.weights[unit], sign), learn=False)
            self.push(unit, corner, overshoot=True)
            self.probe(learn=False)
            self.probe(learn=False)
        self.mix(min(until, len(self.log) + 150))
        self.reset()

    def start_near_the_ends(self, *, until: int) -> None:
        """Episodes from written weights, since rows alone cannot saturate very wide ones.

        They are short, because the weights soon leave the ends.
        """
        held = self.settings.weight_format
        ends = np.array([held.lowest, held.lowest + 1, held.highest - 1, held.highest], object)
        while len(self.log) < until:
            self.preset = self.rng.choice(ends, self.weights.shape, p=[0.4, 0.1, 0.1, 0.4])
            self.golden.write_weights(self.preset)
            self.weights = self.golden.read_weights()
            stop = min(until, len(self.log) + 1 + self.pick(2 * self.weights.size))
            if self.pick(2):
                unit = self.pick(self.settings.spec.units)
                self.push(unit, np.where(self.weights[unit] < 0, -1, 1), overshoot=True)
            self.mix(stop)
            self.reset()

    def mix(self, until: int) -> None:
        port = self.settings.spec.inputs.format
        while len(self.log) < until:
            learn, kind = self.pick(4) > 0, self.pick(8)
            if kind < 4:
                self.probe(learn=kind < 2)
            elif kind < 7:
                x = self.aim.values(port.lowest, port.highest, self.settings.inputs)
                self.send(x, self.any_target(), learn, self.any_controls())
            else:
                self.coast(min(until - len(self.log), 1 + self.pick(6)))

    def coast(self, count: int) -> None:
        """Rows that are already right, which let a pipeline fill."""
        settings, held = self.settings, self.settings.input_format
        for _ in range(count):
            x = self.aim.values(held.lowest, held.highest, settings.inputs)
            nets = self.aim.nets(self.weights, x[None])
            self.present(x, classes.decide(settings.spec, nets)[0], learn=True)

    def probe(self, *, learn: bool) -> None:
        """A row right beside the edge of a decision, or of a margin."""
        settings, unit = self.settings, self.pick(self.settings.spec.units)
        weights, goal = self.weights[unit].astype(object), self.aim.cutoff
        if learn:
            goal = self.aim.edges[self.pick(2)]
        elif settings.classes > 2 and not settings.spec.outputs.pairs:
            rival = (unit + 1 + self.pick(settings.spec.units - 1)) % settings.spec.units
            weights, goal = weights - self.weights[rival], self.pick(2)
        self.present(self.aim.near(weights, goal, above=bool(self.pick(2))), learn=learn)

    def push(self, unit: int, corner: Array, *, overshoot: bool) -> None:
        settings, target = self.settings, self.any_target()
        x, one = self.aim.outward(self.weights[unit], corner, overshoot=overshoot)
        if held := settings.target_format:
            target[unit] = min(held.one, held.highest) * (1 if one else -1)
        elif settings.classes == 2:
            target[unit] = int(one)
        elif settings.spec.outputs.pairs:
            target[0] = settings.spec.outputs.pairs[unit][one]
        else:
            target[0] = (
                unit + (not one) * (1 + self.pick(settings.spec.units - 1))
            ) % settings.spec.units
        self.send(self.aim.at_the_port(x), target, True, (settings.batch > 1, False, 0))

    def present(self, x: Array, target: Array | None = None, *, learn: bool) -> None:
        target = self.any_target() if target is None else target
        self.send(self.aim.at_the_port(x), target, learn, self.any_controls())

    def send(self, x: Array, target: Array, learn: bool, controls: tuple[int, int, int]) -> None:
        settings = self.settings
        turn = np.array([(0, learn, *(controls if self.controls else (0, 0, 0)))], PRESENTATION)
        target = target.astype(object if settings.spec.regression else np.int64)
        nets, decided = self.golden.run(Rows(x[None], target[None]), turn)
        counters = self.golden.take_counters()
        self.log.append((x, target, turn[0], nets[0], decided[0]))

        port, held = settings.spec.inputs.format, settings.weight_format
        situations = {
            "extreme_inputs": port.lowest in x or port.highest in x,
            "exact_ties": self.is_tie(nets[0].tolist()),
            "updates": counters.updates,
            "back_to_back_updates": counters.updates and self.just_updated,
            "learning_off": not learn,
            "saturations": counters.saturations,
            "weight_at_highest": held.highest in self.weights,
            "weight_at_lowest": held.lowest in self.weights,
        }
        if settings.classes.bit_count() > 1:
            situations["unknown_targets"] = target[0] >= settings.classes
        if settings.raw_input:
            situations["clipped_inputs"] = counters.clipped
        self.reached.update({name: int(bool(met)) for name, met in situations.items()})
        self.counted += counters
        self.just_updated = bool(counters.updates)
        self.weights = self.golden.read_weights()

    def is_tie(self, nets: list[int]) -> bool:
        if self.settings.classes > 2 and not self.settings.spec.outputs.pairs:
            return nets.count(max(nets)) > 1
        return self.settings.threshold * self.settings.spec.net_one in nets

    def reset(self) -> None:
        start = self.episodes[-1].stop if self.episodes else 0
        most = (1 << self.settings.counter_width) - 1
        counters = Counters(*np.minimum(self.counted, most).tolist())
        cut_short = len(self.episodes) % 3 != 2
        self.episodes.append(
            Episode(start, len(self.log), self.preset, cut_short, self.weights, counters)
        )
        self.golden.reset()
        self.weights, self.just_updated, self.preset = self.golden.read_weights(), False, None
        self.counted[:] = 0

    def any_target(self) -> Array:
        settings = self.settings
        if held := settings.target_format:
            return self.aim.values(held.lowest, held.highest, settings.nodes)
        return self.rng.integers(1 << (settings.classes - 1).bit_length(), size=settings.nodes)

    def any_controls(self) -> tuple[int, int, int]:
        """`last`, `reverse` and `shift`. A core without one of them ignores it."""
        shift = self.pick(1 << self.settings.max_shift.bit_length()) * self.pick(2)
        return self.pick(8) == 0, self.pick(8) == 0, shift

    def pick(self, choices: int) -> int:
        return int(self.rng.integers(choices))

    def script(self) -> Script:
        x, target, schedule, nets, decided = map(np.array, zip(*self.log, strict=True))
        schedule["row"] = np.arange(len(schedule))
        self.episodes[-1] = self.episodes[-1]._replace(cut_short=False)
        chances = np.repeat(self.rng.permutation(_TRAFFIC * 5), 37, axis=0)
        pauses = (self.rng.random(chances.shape) < chances) @ [IDLE, STALL]
        return Script(
            settings=self.settings,
            rows=Rows(x, target),
            schedule=schedule,
            expected=Results(nets, decided),
            episodes=self.episodes,
            pauses=np.append(pauses, [STALL] * _LONG_STALL).astype(np.uint8),
            reached=dict(self.reached),
        )
