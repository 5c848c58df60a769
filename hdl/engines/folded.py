"""The engine that spreads a row over many clocks, on few multipliers."""

from typing import Any, NamedTuple, TypeVar

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.utils import ceil_log2

from tlu.build import ROWS_QUEUED
from tlu.hdl import fields, ports, rules
from tlu.hdl.arithmetic import choose, product, saturate, times
from tlu.hdl.counters import count_later
from tlu.hdl.dot_product import add_up, products
from tlu.hdl.engines import verdicts
from tlu.hdl.engines.engine import Engine, Timing
from tlu.hdl.engines.sweeps import Sweeper
from tlu.hdl.engines.weight_ram import READ_CLOCKS, WeightRam
from tlu.hdl.pipeline import Carried, Cut, Pipeline
from tlu.hdl.ports import Controls, Row
from tlu.hdl.rules import Task


class Position(NamedTuple):
    """Where in its sweep a tile is."""

    tile: Value
    group: Value
    chunk: Value
    starts_group: Value
    ends_group: Value
    ends_row: Value


class Sweep(NamedTuple):
    """What travels down the pipeline with each tile."""

    sums: Carried[Value]
    updates: Carried[Value]
    position: Carried[Position]
    x: Carried[list[Value]]
    controls: Carried[Controls]
    teacher: Carried[Row]


class Move(NamedTuple):
    """A verdict on one unit. The perceptron rule uses `up`, and the delta rule `error`."""

    moves: Value
    up: Value
    error: Value


Record = TypeVar("Record", Move, Task)


class FoldedEngine(Engine):
    """Takes the weights from RAM a tile per clock, and goes over them only once for each row.

    A row's update is made by the next row, to each tile on its way from the RAM to the
    multipliers. So the multipliers rest only while a row that updates gets its verdict::

        i ──▶ Sweeper ──▶ x ───────────────▶ × ──▶ + ──▶ nets ──▶ o
                 │                           ▲            │
                 └─▶ teacher ──▶ steps ──▶ + ┴─▶ RAM      ▼
                                   ▲       ▲      │    verdicts
                                   │       └──────┘       │
                                   └──────────────────────┘

    Everything waits while a result does.
    """

    updates_apart = False

    @property
    def timing(self) -> Timing:
        tiling = self.build.tiling
        to_verdict = tiling.tiles + len(self.cuts) + 1
        queue_limit = -(-(to_verdict + tiling.chunks) // ROWS_QUEUED)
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
        elif spec.tables or rules.stride_shift(spec) is None:
            cuts += [Cut.STRIDES]
        if spec.outputs.joint:
            cuts += [Cut.ROUND] * ceil_log2(tiling.height) + [Cut.RIVAL]
        if not spec.tables:
            cuts += [Cut.PRODUCTS]
        # A stage can add three or four terms.
        terms = tiling.width * (2 if self.build.logic_multipliers else 1)
        return (
            cuts + [Cut.NETS, Cut.SUMS, Cut.SUBTOTALS][: (terms > 1) + (terms > 3) + (terms > 12)]
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        spec, tiling = self.spec, self.build.tiling
        chunks = self.i.signature.flip()
        self.sweeper = sweeper = Sweeper(chunks, tiling, apart=self.updates_apart)
        m.submodules.sweeper = sweeper
        m.submodules.ram = ram = WeightRam(spec, tiling, self.start)
        self.pipeline = p = Pipeline(m, self.cuts, advance=~self.o.valid | self.o.ready)
        wiring.connect(m, wiring.flipped(self.w), ram.w)
        m.d.comb += [
            sweeper.i.payload.eq(self.i.payload),
            sweeper.i.valid.eq(self.i.valid & ~ram.loading),
            self.i.ready.eq(sweeper.i.ready & ~ram.loading),
            sweeper.advance.eq(p.advance),
            ram.advance.eq(p.advance),
        ]

        error = ports.weight_shape(spec) if spec.rule.is_delta else 1
        moves = [Move(Signal(), Signal(), Signal(error)) for _ in range(spec.units)]
        moves = fields.registers_like(moves, "move")

        self.sweep = sweep = self._follow(p, sweeper)
        steps = self._steps(p, sweep, moves)
        weights, saturations = self._update(m, p, sweep, ram, steps)
        updating = Cat(sweep.updates.at(stage) for stage in range(p.stage + 1))
        m.d.sync += self.busy.eq(sweeper.owes_update | updating.any())

        partial_sums = add_up(p, [self.net_terms(unit, sweep.x.now) for unit in weights])
        tasks = self._tasks(p, sweep)
        excesses = self._accumulate(m, p, sweep, partial_sums, tasks.now)
        nets = p.carry([e + task.goal for e, task in zip(excesses, tasks.now, strict=True)], "net")
        moved, outside = self._judge(m, p, sweep, excesses, tasks, moves)
        p.finish()

        judged = sweep.sums.now & sweep.position.now.ends_row
        ends_batch = sweep.controls.now.last if spec.rule.batch > 1 else 0
        m.d.comb += [
            sweeper.judged.eq(judged),
            sweeper.teaches.eq(judged & (moved | ends_batch)),
            self.updated.eq(p.advance & judged & moved),
            self.saturated.eq(count_later(m, saturations + outside, when=p.advance)),
        ]
        results = fields.registers_like(list(self.o.payload), "result")
        self._keep_by_group(m, p, sweep, results, nets.now)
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

    def _follow(self, p: Pipeline, sweeper: Sweeper) -> Sweep:
        tiling = self.build.tiling
        position = Position(
            tile=sweeper.tile,
            group=sweeper.group,
            chunk=sweeper.chunk,
            starts_group=sweeper.chunk == 0,
            ends_group=sweeper.chunk == tiling.chunks - 1,
            ends_row=sweeper.tile == tiling.tiles - 1,
        )
        sums = p.carry_flag(sweeper.sums, "sums", flush=sweeper.teaches)
        updates = p.carry_flag(sweeper.updates, "updates")
        positions = p.carry(position, "position")
        p.cut(Cut.QUEUED)
        row = Row.of(sweeper.row)
        x, controls = p.carry(row.x, "x"), p.carry(row.controls, "controls")
        return Sweep(
            sums, updates, positions, x, controls, p.carry(Row.of(sweeper.teacher), "teacher")
        )

    def _steps(self, p: Pipeline, sweep: Sweep, moves: list[Move]) -> list[list[Value]]:
        """What the teacher adds to each weight of the tile. Without an update to make, zeros."""
        spec, updates = self.spec, sweep.updates.now
        of_group = self._of_group(sweep.position.now.group, moves)
        made = [Move(updates & it.moves, it.up, Mux(updates, it.error, 0)) for it in of_group]
        move = p.carry(made, "move")
        p.cut(Cut.OPERANDS)
        teacher = sweep.teacher.now
        x = self.teaching_inputs(sweep.position.now.chunk, teacher.x)
        if spec.rule.is_delta:
            wide = [[product(unit.error, value) for value in x] for unit in move.now]
            wide = p.register(wide, "wide_step", Cut.STEP_PRODUCTS)
            steps = [[rules.delta_step(spec, step) for step in unit] for unit in wide]
        else:
            strides = [rules.stride(spec, value, teacher.controls.shift) for value in x]
            strides = p.register(strides, "stride", Cut.STRIDES)
            either_way = rules.steps(strides, [unit.up for unit in move.now])
            steps = [
                [Mux(unit.moves, step, 0) for step in unit_steps]
                for unit, unit_steps in zip(move.now, either_way, strict=True)
            ]
        return p.register(steps, "step", Cut.STEPS)

    def _update(
        self, m: Module, p: Pipeline, sweep: Sweep, ram: WeightRam, steps: list[list[Value]]
    ) -> tuple[list[list[Value]], list[Value]]:
        """Read the tile, add its steps, and write it back. Returns it, and its saturations."""
        reading = p.stage - READ_CLOCKS
        addresses = self.addresses(sweep.position.at(reading).tile, sweep.x.at(reading))
        address = p.carry(addresses, "address", reading)
        m.d.comb += fields.assign(list(ram.address), addresses)

        weights, batch_sums, saturations = self._add_steps(sweep, ram, steps)
        carried_sums = p.carry(batch_sums, "batch_sum")
        weights = p.register(weights, "weight", Cut.WEIGHTS)
        m.d.comb += [
            ram.store.eq(sweep.updates.now),
            *fields.assign(list(ram.new_address), address.now),
            *fields.assign(ram.new_weight, weights),
            *fields.assign(ram.new_batch_sum if self.spec.rule.batch > 1 else [], carried_sums.now),
        ]
        return weights, saturations

    def _add_steps(
        self, sweep: Sweep, ram: WeightRam, steps: list[list[Value]]
    ) -> tuple[list[list[Value]], list[list[Value]], list[Value]]:
        """The new weights, the batch's new sums if there are batches, and the saturations."""
        batched, bits = self.spec.rule.batch > 1, self.spec.weight_format.width
        # A weight moves only where a batch ends. Without batches, every row ends one.
        settles = sweep.updates.now & sweep.teacher.now.controls.last if batched else Const(1)
        weights: list[list[Value]] = [[] for _ in steps]
        batch_sums: list[list[Value]] = [[] for _ in steps]
        saturations = []
        for unit, unit_steps in enumerate(steps):
            for lane, step in enumerate(unit_steps):
                weight = ram.weight[unit][lane]
                exact = (ram.batch_sum[unit][lane] if batched else weight) + step
                held, outside = saturate(exact, bits)
                weights[unit].append(Mux(settles, held, weight))
                if batched:
                    batch_sums[unit].append(Mux(settles, held, exact))
                saturations.append(settles & outside)
        return weights, batch_sums, saturations

    def _tasks(self, p: Pipeline, sweep: Sweep) -> Carried[list[Task]]:
        """Those of the group's units, made a stage before they are needed."""
        stage = p.stage - 1
        every_task = rules.tasks(self.spec, sweep.controls.at(stage))
        return p.carry(self._of_group(sweep.position.at(stage).group, every_task), "task", stage)

    def _accumulate(
        self, m: Module, p: Pipeline, sweep: Sweep, partial_sums: list[Value], tasks: list[Task]
    ) -> list[Value]:
        """Each unit's net minus its goal, which is complete at the end of its group."""
        excesses = []
        for unit, (partial, task) in enumerate(zip(partial_sums, tasks, strict=True)):
            widest = Signal(ports.net_shape(self.spec)) - task.goal
            excess = Signal(widest.shape(), name=f"excess_{unit}", reset_less=True)
            with m.If(p.advance):
                m.d.sync += excess.eq(
                    Mux(sweep.position.now.starts_group, -task.goal, excess) + partial
                )
            excesses.append(excess)
        p.cut(Cut.ACCUMULATED)
        return excesses

    def _judge(
        self,
        m: Module,
        p: Pipeline,
        sweep: Sweep,
        excesses: list[Value],
        tasks: Carried[list[Task]],
        moves: list[Move],
    ) -> tuple[Value, list[Value]]:
        """Keep each unit's verdict in `moves`. Returns whether any moves, and the saturations."""
        spec, nothing = self.spec, [Const(0)] * len(excesses)
        wrong, errors, outside = nothing, nothing, []
        if spec.outputs.joint:
            joint = p.carry(self._joint_verdict(m, p, sweep, excesses, tasks.now), "joint")
        elif spec.rule.is_delta:
            found = verdicts.delta_errors(spec, p, excesses, tasks, sweep.controls)
            errors, wrong, outside = map(list, zip(*found, strict=True))
        else:
            wrong = list(map(rules.is_wrong, tasks.now, excesses))
        ups = [rules.moves_up(task, sweep.controls.now) for task in tasks.now]
        saturated = p.carry(outside, "error_saturated")
        group_moves = p.register(list(map(Move, wrong, ups, errors)), "verdict", Cut.VERDICT)
        self._keep_by_group(m, p, sweep, moves, group_moves)

        position = sweep.position.now
        group_is_done = sweep.sums.now & position.ends_group
        if spec.outputs.joint:
            short, rival = joint.now
            with m.If(p.advance & sweep.sums.now & position.ends_row):
                decided = rules.joint_moves(spec, sweep.controls.now, short, rival)
                m.d.sync += fields.assign([move.moves for move in moves], decided)
            return short, []
        earlier_group_moved = Signal(reset_less=True)
        moved = Cat(move.moves for move in group_moves).any()
        moved |= earlier_group_moved & (position.group != 0)
        with m.If(p.advance & group_is_done):
            m.d.sync += earlier_group_moved.eq(moved)
        return moved, [group_is_done & flag for flag in saturated.now]

    def _joint_verdict(
        self, m: Module, p: Pipeline, sweep: Sweep, nets: list[Value], tasks: list[Task]
    ) -> list[Value]:
        """Whether the target's lead is short, and its rival. Both hold at the end of the row."""
        spec, height = self.spec, len(nets)
        first_unit = times(sweep.position.now.group, height)
        numbers = [(first_unit + k)[: ceil_log2(spec.units)] for k in range(height)]
        net, rival = verdicts.target_and_rival(spec, p, nets, numbers, tasks)

        target_net = fields.registers_like(net, "target_net")
        best = fields.registers_like(rival, "rival")
        with m.If(p.advance & sweep.position.now.ends_group):
            with m.If(sweep.position.now.group == 0):
                m.d.sync += [target_net.eq(net), *fields.assign(best, rival)]
            with m.Else():
                m.d.sync += target_net.eq(target_net | net)
                m.d.sync += fields.assign(best, rules.winner(best, rival))
        p.cut(Cut.RIVAL)
        return [rules.lead_is_short(spec, sweep.controls.now, target_net, best), best.number]

    def _of_group(self, group: Value, per_unit: list[Record]) -> list[Record]:
        """The records of one group's units. Past the last unit, they are all zeros."""
        tiling = self.build.tiling
        blank = fields.each(lambda value, name: Const(0), per_unit[0], "")
        padded = per_unit + [blank] * (tiling.groups * tiling.height - len(per_unit))
        return [
            blank._make(
                choose(group, field) for field in zip(*padded[k :: tiling.height], strict=True)
            )
            for k in range(tiling.height)
        ]

    def _keep_by_group(
        self, m: Module, p: Pipeline, sweep: Sweep, per_unit: list[Any], values: list[Any]
    ) -> None:
        """As each group ends, put its `values` in its units' registers."""
        position = sweep.position.now
        for unit, registers in enumerate(per_unit):
            group, place = divmod(unit, len(values))
            with m.If(p.advance & sweep.sums.now & position.ends_group & (position.group == group)):
                m.d.sync += fields.assign(registers, values[place])
