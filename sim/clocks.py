# amaranth: UnusedElaboratable=no
"""Where each row is on each clock, read from a core in Amaranth's simulator.

The hardware does not number its rows. So the numbers are followed here, as the core's handshakes
and replay signals move them, and a stage shows its row while its own valid bit is high.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from amaranth import Value, sim
from amaranth.lib import stream

from tlu.golden_model import GoldenModel
from tlu.hdl import Core
from tlu.hdl.engines.folded import FoldedEngine
from tlu.hdl.engines.registers import RegisterEngine
from tlu.hdl.pipeline import Cut
from tlu.hdl.stages.stage import ChunkingStage
from tlu.machine import Array, Rows
from tlu.settings import CoreSettings
from tlu.sim.harness import Mode
from tlu.sim.lockstep import Lockstep
from tlu.sim.pysim import PySimulator

Read = Callable[[Value], int]
"""Gives a signal's value on the present clock."""


@dataclass
class Trip:
    """One row's way down the engine's pipeline. Rows count from 0, as they are presented."""

    row: int
    wasted: bool = False
    """It used weights that a row ahead of it then changed, so the row goes round again."""


@dataclass
class Clock:
    """What the core holds during one clock, and what it does at the edge that ends it."""

    entering: int | None
    leaving: int | None
    parts: dict[str, range]
    """the rows inside each part but the engine"""
    stages: list[Trip | None] = field(default_factory=list)
    updating: int | None = None
    """the row in the last stage, if it teaches"""
    replaying: int | None = None
    """the row that is sent back to the first stage"""
    tile: int | None = None
    """with weights in RAM: the tile in the first stage"""
    pending_row: int | None = None
    """with weights in RAM: the row whose pending update that tile gets"""
    weights: list[list[int]] | None = None
    """with weights in registers: their values"""


@dataclass
class Timeline:
    parts: list[str]
    """the core's parts in order, the engine among them"""
    stages: list[str]
    """the engine's stages, each named after what its registers hold"""
    clocks: list[Clock]
    is_cut_short: bool


def watch(settings: CoreSettings, epochs: Iterable[tuple[Rows, Array]], most: int) -> Timeline:
    """Run the epochs, checked against the golden model, and record the first `most` clocks."""
    with WatchedSimulator(settings) as hardware:
        both = Lockstep(hardware, GoldenModel(settings, compiled=False))
        core, clocks = hardware.harness.core, hardware.clocks
        enough_rows = most // core.timing.fastest + core.most_rows_inside
        for rows, schedule in epochs:
            if len(clocks) <= most:
                both.run(rows, schedule[:enough_rows])
                hardware.wait_until_idle()
    return Timeline(list(core.parts), _stage_names(core), clocks[:most], len(clocks) > most)


def _stage_names(core: Core) -> list[str]:
    """With lookahead, the first dot product is of two rows, so its sums are overlaps."""
    renamed = {}
    if core.settings.build.engine == "lookahead":
        renamed = {Cut.NETS: "overlaps", Cut.OVERLAPS: "signed overlaps"}
    return ["row", *(renamed.get(cut, cut.name.lower()) for cut in core.engine.pipeline.made)]


class WatchedSimulator(PySimulator):
    """Adds to `clocks` whenever the core has work. Reading its weights is no work."""

    def __init__(self, settings: CoreSettings) -> None:
        super().__init__(settings)
        self.clocks: list[Clock] = []
        self._simulator.add_testbench(self._watch, background=True)
        self.wait_until_idle()  # the clock has to start before it can be watched

    def wait_until_idle(self) -> None:
        """The weight port answers only when the core is idle, as after each epoch of training."""
        self._ask(Mode.READ_WEIGHT, self._each_weight[:1])

    async def _watch(self, ctx: sim.SimulatorContext) -> None:
        follower = CoreFollower(self.harness.core)
        async for _ in ctx.negedge(self.harness.domain.clk):  # when all has settled
            if clock := follower.look(ctx.get):
                self.clocks.append(clock)


class RowCounter:
    """Counts the rows that pass along a stream, each in so many `beats`."""

    def __init__(self, port: stream.Interface, beats: int = 1) -> None:
        self._port, self._beats, self._passed = port, beats, 0

    @property
    def rows(self) -> int:
        return self._passed // self._beats

    def passing(self, read: Read) -> int | None:
        """The row that passes on this clock, if any. Ask once a clock."""
        if not read(self._port.valid & self._port.ready):
            return None
        row = self.rows
        self._passed += 1
        return row


class CoreFollower:
    """Rows keep their order, so a part holds those that have entered it and not left."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._counters = [RowCounter(core.i)]
        for part in core.parts.values():
            beats = part.chunks if isinstance(part, ChunkingStage) else 1
            self._counters.append(RowCounter(part.o, beats))
        self._engine: ReplayFollower | SweepFollower
        if isinstance(core.engine, FoldedEngine):
            self._engine = SweepFollower(core.engine)
        else:
            assert isinstance(core.engine, RegisterEngine)
            self._engine = ReplayFollower(core.engine)

    def look(self, read: Read) -> Clock | None:
        """This clock, unless the core is at rest."""
        counts = [counter.rows for counter in self._counters]
        entering, *_, leaving = (counter.passing(read) for counter in self._counters)
        inside = dict(zip(self._core.parts, map(range, counts[1:], counts), strict=True))
        clock = Clock(entering, leaving, inside)
        self._engine.look(read, clock)
        if read(self._core.engine.updated):
            assert clock.stages[-1]
            clock.updating = clock.stages[-1].row
        at_work = entering is not None or any(inside.values()) or read(self._core.engine.busy)
        return clock if at_work else None


class ReplayFollower:
    """Follows rows through an engine with its weights in registers. Results are never held up."""

    def __init__(self, engine: RegisterEngine) -> None:
        self._engine, self._entrance = engine, RowCounter(engine.i)
        self._trips: list[Trip | None] = [None] * (engine.pipeline.stage + 1)

    def look(self, read: Read, clock: Clock) -> None:
        replay = self._engine.replay
        for stage, trip in enumerate(self._trips):
            in_use = replay.valid if stage <= replay.turn else replay.goes_on
            clock.stages.append(trip if read(in_use.at(stage)) else None)
        clock.weights = [list(map(read, unit)) for unit in self._engine.weights]

        next_row = self._entrance.passing(read)
        if read(replay.active) and (stale := clock.stages[replay.turn]):
            stale.wasted = True
            next_row = clock.replaying = stale.row
        self._trips = [None if next_row is None else Trip(next_row), *clock.stages[:-1]]


class SweepFollower:
    """Follows rows through an engine with its weights in RAM, where each takes many tiles."""

    def __init__(self, engine: FoldedEngine) -> None:
        self._engine = engine
        self._trips: list[Trip | None] = [None] * (engine.pipeline.stage + 1)
        self._next_row, self._pending_row = 0, 0

    def look(self, read: Read, clock: Clock) -> None:
        sweeper, sums = self._engine.sweeper, self._engine.sweep.sums
        if read(sweeper.sums) and read(sweeper.tile) == 0:
            self._trips[0] = Trip(self._next_row)
            self._next_row += 1
        clock.stages = [trip if read(sums.at(k)) else None for k, trip in enumerate(self._trips)]
        if read(sweeper.sums | sweeper.updates):
            clock.tile = read(sweeper.tile)
        if read(sweeper.updates):
            clock.pending_row = self._pending_row

        if read(sweeper.teaches):
            *earlier_stages, judged = clock.stages
            assert judged
            for trip in filter(None, earlier_stages):
                trip.wasted = True
            self._pending_row, self._next_row = judged.row, judged.row + 1
        self._trips = [self._trips[0], *clock.stages[:-1]]
