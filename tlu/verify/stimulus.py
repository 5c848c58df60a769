"""Which rows a design is given: plain ones, and ones aimed at where designs go wrong."""

import math
from collections.abc import Collection

import numpy as np

from tlu.golden_model import classes
from tlu.machine import Array, Rows
from tlu.settings import CoreSettings
from tlu.verify.aimed_rows import RowAimer
from tlu.verify.recorder import Controls, Recorder
from tlu.verify.script import Script

OPTIONAL_PORTS = frozenset(
    ("rst", "i_target", "i_learn", "i_last", "i_shift", "i_reverse", "w_valid")
)
"""A design that is `lacking` one of these gets a script that does without it."""
MOST_WEIGHTS_WRITTEN = 200
"""Before one episode. Each takes several clocks."""


def write_script(
    settings: CoreSettings,
    rows: int,
    seed: int,
    *,
    lacking: Collection[str] = (),
    unsigned: bool = False,
    data: tuple[Rows, Array] | None = None,
) -> Script:
    """So many made-up `rows`, or else the rows and schedule of `data`, from one reset."""
    recorder = Recorder(settings, seed, len(data[1]) if data else rows, lacking)
    if data:
        given, schedule = data
        for row, *controls in schedule.tolist():
            recorder.send(given.x[row], given.target[row], Controls(*controls))
    elif settings.frame:
        _Stimulus(recorder, unsigned).frame_episodes()
    else:
        _Stimulus(recorder, unsigned).all_episodes()
    return recorder.script(unsigned=unsigned)


class _Stimulus:
    """Each method sends rows to the recorder, which knows the weights that they will meet."""

    def __init__(self, recorder: Recorder, unsigned: bool) -> None:
        self.recorder, self.rng, self.unsigned = recorder, recorder.rng, unsigned
        self.settings, self.spec = recorder.settings, recorder.settings.spec
        self.aim = RowAimer(self.settings, self.rng, unsigned=unsigned)

    # Episodes.

    def all_episodes(self) -> None:
        rows, lacking, has_tables = self.recorder.length, self.recorder.lacking, self.spec.tables
        if "i_target" not in lacking:
            while self.settings.init and self.recorder.count < min(32, rows // 8):
                self.row_on_an_edge(learn=False)  # such rows show the start weights
            # Short episodes come first, so that a plain fault shows early, with small weights.
            self.short_episodes(until=rows // 6)
            if "w_valid" not in lacking:
                self.start_near_the_ends(until=int(rows * (0.6 if has_tables else 0.3)))
            if not has_tables:  # rows cannot be aimed to saturate a table
                self.saturate(+1, until=int(rows * 0.63))
                self.saturate(-1, until=int(rows * 0.95))
        self.short_episodes(until=rows)

    def frame_episodes(self) -> None:
        """Counts cannot be aimed. So frames are noise, and some episodes have weights written."""
        recorder, port, raw = self.recorder, self.spec.inputs.format, self.settings.raw_input
        size, episodes = (self.spec.rows_per_result, self.settings.inputs), 0
        ends = [self.settings.weight_format.lowest, self.settings.weight_format.highest]
        while recorder.count < recorder.length:
            if episodes % 2 and "w_valid" not in recorder.lacking:
                places = self.places_to_write(self.aim.any_row())
                recorder.write_weights(places, self.rng.choice(np.array(ends, object), len(places)))
            for turn in range(2 + self.pick(1 + recorder.length // 16)):
                learn = not turn or self.pick(4) > 0
                loudness = (port.highest - port.lowest) >> self.pick(min(port.width, 8))
                noise = self.aim.values(-loudness, loudness, math.prod(size)).reshape(size)
                x = np.clip(
                    noise + (raw.offsets if raw else 0),
                    0 if self.unsigned else port.lowest,
                    port.highest,
                )
                recorder.send(x.ravel(), self.any_target(), self.any_controls(learn))
            recorder.reset()
            episodes += 1

    def short_episodes(self, *, until: int) -> None:
        while self.recorder.count < until:
            length = int(self.rng.integers(4, 60)) + self.settings.window - 1
            self.mixed_rows(until=min(until, self.recorder.count + length))
            self.recorder.reset()

    def saturate(self, sign: int, *, until: int) -> None:
        """One episode that drives a unit's weights to the ends of their range, and beyond."""
        recorder, highest = self.recorder, self.settings.weight_format.highest
        if recorder.count >= until:
            return
        unit, ends = self.pick(self.spec.units), sign * self.aim.ends_for_the_largest_net()
        learned = slice(self.spec.weights_per_unit - self.settings.fixed_bias)
        give_up = until - min(120, (until - recorder.count) // 4)
        while recorder.count < give_up:
            if (recorder.weights[unit] * ends)[learned].min() > highest * 63 // 64:
                break
            self.row_that_grows_weights(unit, ends, overshoot=False)
            if self.pick(8) == 0:
                self.row_on_an_edge(learn=False)
        for _ in range(min(16, (until - recorder.count) // (5 * self.settings.window))):
            self.rows_with_the_largest_nets(unit)
            self.row_that_grows_weights(unit, ends, overshoot=True)
            self.row_on_an_edge(learn=False)
            self.row_on_an_edge(learn=False)
        self.mixed_rows(until=min(until, recorder.count + 150))
        recorder.reset()

    def start_near_the_ends(self, *, until: int) -> None:
        """Episodes from written weights, since rows alone cannot saturate very wide ones.

        They are short, because the weights soon leave the ends.
        """
        recorder, lowest = self.recorder, self.settings.weight_format.lowest
        ends = np.array([lowest, lowest + 1, -lowest - 2, -lowest - 1], object)
        while recorder.count < until:
            x, unit = self.aim.any_row(), self.pick(self.spec.units)
            places = self.places_to_write(x)
            odds = [[0.4, 0.1, 0.1, 0.4]] * 4 + [[1, 0, 0, 0], [0, 0, 0, 1]]
            recorder.write_weights(places, self.rng.choice(ends, len(places), p=odds[self.pick(6)]))
            # The more weights there were to write, the more rows it takes to be worth it.
            length = len(places) // 8 + 1 + self.pick(min(2 * len(places), 40))
            stop = min(until, recorder.count + length)
            if self.spec.tables:
                for _ in range(4):
                    self.present(x, learn=True)
            elif self.pick(2):
                self.rows_with_the_largest_nets(unit)
                signs = np.where(recorder.weights[unit] < 0, -1, 1)
                self.row_that_grows_weights(unit, signs, overshoot=True)
            self.mixed_rows(until=stop)
            recorder.reset()

    def places_to_write(self, x: Array) -> list[tuple[int, int]]:
        """The weights that row `x` meets, or a sample of them."""
        indices = self.aim.weights_met_by(x)
        places = [(unit, index) for unit in range(self.spec.units) for index in indices]
        chosen = self.rng.permutation(len(places))[:MOST_WEIGHTS_WRITTEN]
        return [places[k] for k in chosen]

    # Rows.

    def mixed_rows(self, *, until: int) -> None:
        while self.recorder.count < until:
            kind = self.pick(10)
            if kind < 4:
                self.row_on_an_edge(learn=kind < 2)
            elif kind < 7:
                for _ in range(min(until - self.recorder.count, self.settings.window)):
                    self.random_row()
            elif kind < 9:
                self.repeated_row()
            else:
                self.right_rows(min(until - self.recorder.count, 1 + self.pick(6)))

    def random_row(self) -> None:
        port = self.spec.inputs.format
        lowest = 0 if self.unsigned else port.lowest
        x = self.aim.values(lowest, port.highest, self.settings.inputs)
        self.recorder.send(x, self.any_target(), self.any_controls(learn=self.pick(4) > 0))

    def repeated_row(self) -> None:
        """A recent row again, which reads the weights that were just written, even in tables."""
        if self.recorder.count:
            age = self.pick(2) * self.pick(min(self.recorder.count, 8))
            x = self.recorder.log[-1 - age].x
            self.recorder.send(x, self.any_target(), self.any_controls(learn=True))

    def right_rows(self, count: int) -> None:
        """Rows that need no update, so that a pipeline fills."""
        for _ in range(count):
            x = self.aim.any_row()
            nets = self.aim.nets(self.recorder.weights, x[None])
            self.present(x, classes.decide(self.spec, nets)[0], learn=True)

    def row_on_an_edge(self, *, learn: bool) -> None:
        """A row whose net is at the edge of a decision or, if it learns, of a margin."""
        outputs, all_weights = self.spec.outputs, self.recorder.weights
        unit, target = self.pick(self.spec.units), self.any_target()
        weights, edge = all_weights[unit].astype(object), self.aim.cutoff
        if learn and not outputs.relative:
            edge = self.aim.edges[self.pick(2)]
        elif self.spec.units > 1 and not (outputs.binary or outputs.pairs):
            # The highest net decides, so the edge lies between two units that often lead.
            nets = self.aim.nets(all_weights, self.aim.any_row()[None])[0]
            rival, unit = np.argsort(nets, kind="stable")[-2:].tolist()
            weights = all_weights[unit].astype(object) - all_weights[rival]
            edge = self.aim.edges[1] if learn else self.pick(2)
            target[0] = unit
        self.present(self.aim.near(weights, edge, above=bool(self.pick(2))), target, learn=learn)

    def rows_with_the_largest_nets(self, unit: int) -> None:
        for sign in (1, -1):
            self.present(self.aim.largest(self.recorder.weights[unit], sign), learn=False)

    def row_that_grows_weights(self, unit: int, ends: Array, *, overshoot: bool) -> None:
        outputs, target = self.spec.outputs, self.any_target()
        x, one = self.aim.growing(self.recorder.weights[unit], ends, overshoot=overshoot)
        if target_format := outputs.target_format:
            target[unit] = min(target_format.one, target_format.highest) * (1 if one else -1)
        elif outputs.classes == 2:
            target[unit] = int(one)
        elif outputs.pairs:
            target[0] = outputs.pairs[unit][one]
        else:
            # Under the joint rule one other class takes the opposite moves, and so stays the rival.
            other = 1 if outputs.joint else 1 + self.pick(outputs.classes - 1)
            target[0] = unit if one else (unit + other) % outputs.classes
        self.send(x, target, Controls(learn=True, last=self.settings.batch > 1))

    def present(self, x: Array, target: Array | None = None, *, learn: bool) -> None:
        self.send(x, self.any_target() if target is None else target, self.any_controls(learn))

    def send(self, x: Array, target: Array, controls: Controls) -> None:
        """`x` is a whole window, and its older samples go in first.

        An update would spoil the aim, so they teach nothing. Tables are not aimed so finely.
        """
        older_controls = Controls(learn=controls.learn and bool(self.spec.tables))
        *older, newest = self.aim.at_the_port(x).reshape(self.settings.window, -1)[::-1]
        for sample in older:
            self.recorder.send(sample, self.any_target(), older_controls)
        self.recorder.send(newest, target, controls)

    def any_target(self) -> Array:
        outputs = self.spec.outputs
        if target_format := outputs.target_format:
            return self.aim.values(target_format.lowest, target_format.highest, outputs.nodes)
        return self.rng.integers(1 << outputs.class_bits, size=outputs.nodes)

    def any_controls(self, learn: bool) -> Controls:
        shift = self.pick(1 << self.settings.max_shift.bit_length()) * self.pick(2)
        return Controls(learn, last=self.pick(8) == 0, reverse=self.pick(8) == 0, shift=shift)

    def pick(self, choices: int) -> int:
        return int(self.rng.random() * choices)
