"""The engine that spreads a row over many clocks: on few multipliers, or for tables on none."""

import math

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.utils import ceil_log2

from tlu.build import ROWS_QUEUED
from tlu.hdl import fields, ports, rules
from tlu.hdl.arithmetic import product, saturate
from tlu.hdl.chain import Timing
from tlu.hdl.counters import count_later
from tlu.hdl.dot_product import add_up, products
from tlu.hdl.engines.engine import Engine
from tlu.hdl.engines.sweep import Sweep, Sweeper
from tlu.hdl.engines.verdicts import GroupVerdicts, Move
from tlu.hdl.engines.weight_ram import READ_CLOCKS, WeightRam
from tlu.hdl.pipeline import Carried, Cut, Pipeline
from tlu.hdl.rules import Task

Tile = list[list[Value]]
"""A value for each unit of a group, and each lane."""


class FoldedEngine(Engine):
    """Takes the weights from RAM a tile per clock, and goes over them only once for each row.

    A row's update is made by the next row, to each tile on its way from the RAM to the
    multipliers. So the multipliers rest only while a row that updates gets its verdict::

        i ──▶ Sweeper ──▶ x ───────────────▶ × ──▶ + ──▶ nets ──▶ o
                 │                           ▲            │
                 └─▶ earlier ──▶ steps ──▶ + ┴─▶ RAM      ▼
                       row         ▲       ▲      │    verdicts
                                   │       └──────┘       │
                                   └──────────────────────┘

    Everything waits while a result does.
    """

    updates_apart = False

    @property
    def timing(self) -> Timing:
        tiling = self.build.tiling
        to_verdict = tiling.tiles + len(self.cuts) + 1
        # A row holds its place in the queue from its first chunk until just after its verdict.
        queue_limit = math.ceil((tiling.chunks + to_verdict + 1) / ROWS_QUEUED)
        return Timing(
            latency=to_verdict + 1,
            fastest=max(tiling.tiles, queue_limit),
            slowest=to_verdict + self.updates_apart * tiling.tiles,
        )

    @property
    def cuts(self) -> list[Cut]:
        spec, tiling = self.spec, self.build.tiling
        cuts = [Cut.QUEUED, Cut.OPERANDS, Cut.STEPS, Cut.WEIGHTS, Cut.ACCUMULATED, Cut.VERDICT]
        if spec.rule.is_delta:
            cuts += [Cut.STEP_PRODUCTS, Cut.SCALED, Cut.ROUNDED]
        elif spec.tables or rules.increment_shift(spec) is None:
            cuts += [Cut.INCREMENTS]
        if spec.outputs.joint:
            cuts += [Cut.ROUND] * ceil_log2(tiling.height) + [Cut.RIVAL]
        if not spec.tables:
            cuts += [Cut.PRODUCTS]
        # A stage can add three or four terms.
        terms = tiling.width * (2 if self.build.logic_multipliers else 1)
        adding = {Cut.NETS: terms > 1, Cut.SUMS: terms > 3, Cut.SUBTOTALS: terms > 12}
        return cuts + [cut for cut, needed in adding.items() if needed]

    def elaborate(self, platform: object) -> Module:
        m = Module()
        spec, tiling = self.spec, self.build.tiling
        self.pipeline = p = self.new_pipeline(m, self.cuts)
        self.sweeper = sweeper = Sweeper(self.i.p.shape(), tiling, apart=self.updates_apart)
        ram = WeightRam(spec, tiling, self.start)
        m.submodules.sweeper, m.submodules.ram = sweeper, ram
        wiring.connect(m, wiring.flipped(self.w), ram.w)
        wiring.connect(m, wiring.flipped(self.i), sweeper.i)
        m.d.comb += [sweeper.advance.eq(p.advance), ram.advance.eq(p.advance)]
        self.sweep = sweep = Sweep(p, sweeper)
        verdicts = GroupVerdicts(m, p, spec, sweep)

        # The earlier row's update
        weights, saturations = self._update(m, p, ram, self._steps(p, verdicts.moves))
        updating = Cat(sweep.updates.at(stage) for stage in range(p.stage + 1))
        unfinished = sweeper.owes_update | updating.any()
        m.d.sync += self.busy.eq(unfinished)
        # After a reset, rows wait for the start weights or, in tables, for the last update.
        finishing = Signal(name="finishing", init=1) if self.updates_apart else Const(0)
        if self.updates_apart:
            m.d.sync += finishing.eq(finishing & unfinished)
        m.d.comb += [ram.closed.eq(finishing), sweeper.closed.eq(finishing | ram.loading)]

        # This row's nets, and its verdict
        partial_sums = add_up(p, [self.net_terms(unit, sweep.x.now) for unit in weights], "sum")
        tasks = self._tasks(p)
        excesses = self._accumulate(m, p, partial_sums, tasks.now)
        nets = p.carry([e + task.goal for e, task in zip(excesses, tasks.now, strict=True)], "net")
        moved, error_saturations = verdicts.judge(excesses, tasks)
        p.finish()

        judged = sweep.completes_row
        ends_batch = sweep.controls.now.last if spec.rule.batch > 1 else 0
        m.d.comb += [
            sweeper.judged.eq(judged),
            sweeper.teaches.eq(judged & (moved | ends_batch)),
            self.updated.eq(p.advance & judged & moved),
        ]
        flags = saturations + error_saturations
        m.d.comb += self.saturated.eq(count_later(m, flags, when=p.advance & ~finishing, clocks=2))
        results = fields.registers_like(list(self.o.payload), "result")
        sweep.keep(m, results, nets.now)
        m.d.comb += fields.assign(list(self.o.payload), results)
        with m.If(p.advance):
            m.d.sync += self.o.valid.eq(judged)
        return m

    def addresses(self, tile: Value, x: list[Value]) -> list[Value]:
        """Where each lane's weights are."""
        return [tile] * len(x)

    def teaching_inputs(self, chunk: Value, x: list[Value]) -> list[Value]:
        """A fixed bias learns from an input of 0, so it never moves."""
        if not self.spec.rule.fixed_bias:
            return x
        bias_chunk, lane = divmod(self.spec.features.size, len(x))
        return [*x[:lane], Mux(chunk == bias_chunk, 0, x[lane]), *x[lane + 1 :]]

    def net_terms(self, weights: list[Value], x: list[Value]) -> list[Value]:
        return products(weights, x, in_logic=self.build.logic_multipliers)

    def _steps(self, p: Pipeline, moves: list[Move]) -> Tile:
        """What the updating row adds to each weight of the tile, or zeros if there is none."""
        spec, sweep = self.spec, self.sweep
        updates, moves = sweep.updates.now, sweep.of_group(moves, p.stage)
        moves = [Move(updates & unit.moves, unit.up, Mux(updates, unit.error, 0)) for unit in moves]
        moves = p.register(moves, "move", Cut.OPERANDS)
        row = sweep.updating_row.now
        x = self.teaching_inputs(sweep.position.now.chunk, row.x)
        if spec.rule.is_delta:
            wide = [[product(unit.error, value) for value in x] for unit in moves]
            wide = p.register(wide, "wide_step", Cut.STEP_PRODUCTS)
            steps = [[rules.delta_step(spec, step) for step in unit] for unit in wide]
        else:
            increments = [rules.increment(spec, value, row.controls.shift) for value in x]
            increments, moves = p.register([increments, moves], "increment", Cut.INCREMENTS)
            either_way = rules.steps(increments, [unit.up for unit in moves])
            steps = [
                [Mux(unit.moves, step, 0) for step in unit_steps]
                for unit, unit_steps in zip(moves, either_way, strict=True)
            ]
        return p.register(steps, "step", Cut.STEPS)

    def _update(
        self, m: Module, p: Pipeline, ram: WeightRam, steps: Tile
    ) -> tuple[Tile, list[Value]]:
        """Read the tile, add its steps, and write it back. Returns it and its saturations."""
        sweep, reading = self.sweep, p.stage - READ_CLOCKS
        addresses = self.addresses(sweep.position.at(reading).tile, sweep.x.at(reading))
        m.d.comb += fields.assign(ram.address, addresses)
        address = p.carry(addresses, "address", reading)

        # A weight moves only where a batch ends. Without batches, every row ends one.
        batched, bits = self.spec.rule.batch > 1, self.spec.weight_format.width
        settles = sweep.updating_row.now.controls.last & sweep.updates.now if batched else Const(1)
        weights: Tile = [[] for _ in steps]
        batch_sums: Tile = [[] for _ in steps]
        saturations = []
        for unit, unit_steps in enumerate(steps):
            for lane, step in enumerate(unit_steps):
                weight = ram.weight[unit][lane]
                exact = (ram.batch_sum[unit][lane] if batched else weight) + step
                exact = fields.named(exact, f"stepped_{unit}_{lane}")
                narrowed, outside = saturate(exact, bits, f"weight_{unit}_{lane}")
                weights[unit].append(Mux(settles, narrowed, weight))
                batch_sums[unit].append(Mux(settles, narrowed, exact))
                saturations.append(sweep.updates.now & settles & outside)

        if batched:
            new_sums = p.carry(batch_sums, "batch_sum").at(p.stage + 1)
            m.d.comb += fields.assign(ram.new_batch_sum, new_sums)
        weights = p.register(weights, "weight", Cut.WEIGHTS)
        m.d.comb += [
            ram.store.eq(sweep.updates.now),
            *fields.assign(ram.new_address, address.now),
            *fields.assign(ram.new_weight, weights),
        ]
        return weights, saturations

    def _tasks(self, p: Pipeline) -> Carried[list[Task]]:
        """The tasks of the group's units, made a stage before they are needed."""
        stage = p.stage - 1
        every_task = rules.tasks(self.spec, self.sweep.controls.at(stage))
        return p.carry(self.sweep.of_group(every_task, stage), "task", stage)

    def _accumulate(
        self, m: Module, p: Pipeline, partial_sums: list[Value], tasks: list[Task]
    ) -> list[Value]:
        """Each unit's net minus its goal, which is complete at the end of its group."""
        starts, excesses = self.sweep.position.now.starts_group, []
        for unit, (partial, task) in enumerate(zip(partial_sums, tasks, strict=True)):
            widest = Signal(ports.net_shape(self.spec)) - task.goal
            excess = Signal(widest.shape(), name=f"excess_{unit}", reset_less=True)
            with m.If(p.advance):
                m.d.sync += excess.eq(Mux(starts, -task.goal, excess) + partial)
            excesses.append(excess)
        p.cut(Cut.ACCUMULATED)
        return excesses


class TableEngine(FoldedEngine):
    """The folded engine, where a row's features are addresses and every input is 1.

    A lane reads one table (of an n-tuple network, or CMAC) per clock, and gets the addressed weight
    of every unit. Two rows address different weights, so an update cannot ride on the next row's
    sweep, and takes its own.

    The weights survive a reset, and so does an update that is under way: the engine finishes it
    before it takes another row. A row's update is owed before its result comes out.
    """

    updates_apart = True

    def addresses(self, tile: Value, x: list[Value]) -> list[Value]:
        return [Cat(address, tile) for address in x]

    def teaching_inputs(self, chunk: Value, x: list[Value]) -> list[Value]:
        """Lanes past the last table learn from 0, so their weights stay 0 and add nothing."""
        tables, chunks = self.spec.features.size, self.build.tiling.chunks
        used = [len(range(lane, tables, len(x))) for lane in range(len(x))]
        return [Const(1) if count == chunks else chunk < count for count in used]

    def net_terms(self, weights: list[Value], x: list[Value]) -> list[Value]:
        return weights
