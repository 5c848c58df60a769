"""The engine that takes a row on every clock, and bets that it will cause no update."""

from amaranth import Cat, Const, Module, Mux, Signal, Value

from tlu.hdl import ports, rules
from tlu.hdl.arithmetic import product, saturate
from tlu.hdl.chain import Timing
from tlu.hdl.dot_product import add_up
from tlu.hdl.engines import verdicts
from tlu.hdl.engines.registers import RegisterEngine, Replay
from tlu.hdl.pipeline import Carried, Cut, Pipeline
from tlu.hdl.rules import Task

# Where registers go as the depth grows, the most useful first.
PERCEPTRON_CUTS = (Cut.NETS, Cut.PRODUCTS, Cut.SUMS, Cut.SUBTOTALS, Cut.VERDICT)
JOINT_CUTS = (Cut.NETS, Cut.RIVAL, Cut.PRODUCTS, Cut.VERDICT, Cut.SUMS)
DELTA_CUTS = (
    *(Cut.NETS, Cut.VERDICT, Cut.STEP_PRODUCTS, Cut.PRODUCTS, Cut.SUMS),
    *(Cut.SCALED, Cut.STEPS, Cut.ROUNDED, Cut.COPIES, Cut.SUBTOTALS),
)


class ParallelEngine(RegisterEngine):
    """A multiplier for each weight, pipelined, and still exactly sequential.

    When a row changes the weights, the rows behind it have read stale weights. So they go round
    again, in order, while the input waits. That costs `depth - 1` clocks::

              ┌─────────────── replay ───────────────┐
        i ──▶ row ──▶ products ──▶ sums ──▶ excess ──┴─▶ commit ──▶ o
                         ▲                                 │
                         └──────────── weights ◀───────────┘
    """

    @property
    def timing(self) -> Timing:
        return Timing(latency=self.depth, fastest=1, slowest=self.depth)

    @property
    def cuts(self) -> tuple[Cut, ...]:
        if self.spec.rule.is_delta:
            return DELTA_CUTS[: self.depth - 1]
        if self.spec.outputs.joint:
            return JOINT_CUTS[: self.depth - 1]
        # With three stages for the adders, the last has time for the verdict too. So the fifth
        # register is of more use after the verdict than before it.
        return PERCEPTRON_CUTS[1:] if self.depth == 5 else PERCEPTRON_CUTS[: self.depth - 1]

    @property
    def turn(self) -> int:
        """The last stage from which a row can be sent back."""
        return max(self.depth - 2, 0)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        spec, in_logic = self.spec, self.build.logic_multipliers
        self.pipeline = p = Pipeline(m, self.cuts, advance=self.o.ready)
        self.replay = replay = Replay(m, p, self.i, turn=self.turn)
        row = replay.row
        tasks = p.carry(rules.tasks(spec, row.now.controls), "task")

        terms = [
            self.net_terms(weights, row.now.x, task.goal, in_logic=in_logic)
            for weights, task in zip(self.weights, tasks.now, strict=True)
        ]
        excesses = p.carry(add_up(p, terms, "excess"), "excess")

        error_saturated: list[Value] = []
        if spec.rule.is_delta:
            moves, steps, error_saturated = self._delta(p, excesses.now, tasks)
        else:
            moves = self._verdicts(p, excesses.now, tasks)
            steps = self._perceptron_steps(p, tasks)
        p.finish()

        # `moved` reaches every weight, so it comes straight from a register where it can.
        known = max(moves.first_stage, replay.turn)
        moving = Cat(replay.goes_on.at(known) & bit for bit in moves.at(known))
        m.d.comb += self.moved.eq(p.carry_flag(moving, "moving", known).now)

        valid = replay.goes_on.now
        nets = [excess + task.goal for excess, task in zip(excesses.now, tasks.now, strict=True)]
        saturations, counted = self.learn(m, p, steps)
        saturations += [p.advance & valid & outside for outside in error_saturated]
        self.drive_ports(m, valid, nets, saturations, counted)
        return m

    def learn(
        self, m: Module, p: Pipeline, steps: Carried[list[list[Value]]]
    ) -> tuple[list[Value], Value]:
        """Update the weights and replay. Returns the saturations, and when they count."""
        # Should the weights change under a row in stage `turn`, it replays. So it may add there.
        stage = self.turn if steps.first_stage < self.turn else p.stage
        stepped = p.carry(self.stepped(steps.at(stage)), "stepped", stage)
        if self.depth > 1:
            self.replay.start_at_once(self.moved.any())
        return self.commit(m, stepped.now), self.updated

    def _verdicts(
        self, p: Pipeline, excesses: list[Value], tasks: Carried[list[Task]]
    ) -> Carried[list[Value]]:
        """Whether each unit moves."""
        spec, row = self.spec, self.replay.row
        if spec.outputs.joint:
            numbers = [Const(unit) for unit in range(spec.units)]
            target_net, rival = verdicts.target_and_rival(spec, p, excesses, numbers, tasks.now)
            carried_net = p.carry(target_net, "target_net")
            rival = p.register(rival, "rival", Cut.RIVAL)
            short = rules.lead_is_short(spec, row.now.controls, carried_net.now, rival)
            moves = rules.joint_moves(spec, row.now.controls, short, rival.number)
        else:
            moves = list(map(rules.is_wrong, tasks.now, excesses))
        carried = p.carry(moves, "moves")
        p.cut(Cut.VERDICT)
        return carried

    def _perceptron_steps(
        self, p: Pipeline, tasks: Carried[list[Task]]
    ) -> Carried[list[list[Value]]]:
        """A step does not wait for the verdict, so it is made in whatever stages come before."""
        scaling, signing = max(p.stage - 3, 0), max(p.stage - 2, 0)
        row = self.replay.row.at(scaling)
        x, shift = self.teaching_inputs(row), row.controls.shift
        wide = p.carry(
            [rules.wide_increment(self.spec, v, shift) for v in x], "wide_increment", scaling
        )
        controls = self.replay.row.at(signing).controls
        ups = [rules.moves_up(task, controls) for task in tasks.at(signing)]
        return p.carry(rules.rounded_steps(self.spec, wide.at(signing), ups), "step", signing)

    def _delta(
        self, p: Pipeline, excesses: list[Value], tasks: Carried[list[Task]]
    ) -> tuple[Carried[list[Value]], Carried[list[list[Value]]], list[Value]]:
        """Whether each unit moves, its steps, and whether its error saturated."""
        spec, row = self.spec, self.replay.row
        controls = p.carry(row.now.controls, "controls")
        errors = verdicts.delta_errors(spec, p, excesses, tasks, controls)
        moves = p.carry([error.moves for error in errors], "moves")
        saturated = p.carry([error.saturated for error in errors], "error_saturated")
        values = p.register([error.value for error in errors], "error", Cut.VERDICT)

        # One register cannot reach all the multipliers in time, so each gets a copy. Zeroing it
        # where x is zero changes no product, and keeps synthesis from merging the copies again.
        def copy(error: Value, x: Value) -> Value:
            return Mux(x.any(), error, 0) if p.has(Cut.COPIES) else error

        copies = [[copy(error, x) for x in self.teaching_inputs(row.now)] for error in values]
        copies = p.register(copies, "copy", Cut.COPIES)
        wide = [list(map(product, unit, self.teaching_inputs(row.now))) for unit in copies]
        wide = p.register(wide, "wide_step", Cut.STEP_PRODUCTS)
        steps = [[rules.delta_step(spec, step) for step in unit] for unit in wide]
        steps = p.register(steps, "step", Cut.STEPS)
        return moves, p.carry(steps, "step"), saturated.now


class BatchEngine(ParallelEngine):
    """Sums the steps beside the weights, and saturates on the clock after a batch's last row.

    The weights stand still until then. Only a batch's end replays, which costs `depth` clocks.
    """

    @property
    def timing(self) -> Timing:
        return Timing(latency=self.depth, fastest=1, slowest=self.depth + 1)

    @property
    def turn(self) -> int:
        return self.depth - 1

    def learn(
        self, m: Module, p: Pipeline, steps: Carried[list[list[Value]]]
    ) -> tuple[list[Value], Value]:
        ends_batch = self.replay.goes_on.now & self.replay.row.now.controls.last
        self.replay.start_after(ends_batch)
        settles = Signal()
        m.d.sync += settles.eq(self.o.ready & ends_batch)
        m.d.comb += self.busy.eq(settles)

        saturations, shape = [], ports.batch_sum_shape(self.spec)
        for unit, (weights, unit_steps) in enumerate(zip(self.weights, steps.now, strict=True)):
            adds = self.o.ready & self.moved[unit]
            for index, (weight, step) in enumerate(zip(weights, unit_steps, strict=True)):
                batch_sum = Signal(shape, init=weight.init, name=f"batch_sum_{unit}_{index}")
                narrowed, outside = saturate(batch_sum, len(weight), weight.name)
                self.store(m, weight, unit, index, (settles, narrowed))
                self.store(m, batch_sum, unit, index, (settles, narrowed), (adds, batch_sum + step))
                saturations.append(settles & outside)
        return saturations, Const(1)
