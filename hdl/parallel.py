"""The engine that takes a row on every clock."""

import operator

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring

from tlu.hdl import fields, ports, weights
from tlu.hdl.arithmetic import choose, product, saturate, total
from tlu.hdl.counters import count_later
from tlu.hdl.dot_product import add_up, products
from tlu.hdl.pipeline import Pipeline
from tlu.hdl.rules import Perceptron, learned_bias_input, rule_for
from tlu.settings import CoreSettings

CUTS = {
    "perceptron": ("nets", "products", "sums", "subtotals", "verdict"),
    "delta": (
        *("nets", "verdict", "step_products", "products", "sums"),
        *("scaled", "steps", "rounded", "copies", "subtotals"),
    ),
}
"""Where registers go as the depth grows, the most useful first."""


def _cuts(settings: CoreSettings) -> tuple[str, ...]:
    order = CUTS[settings.rule]
    if settings.rule == "perceptron" and settings.depth == 5:
        # With three stages for the adders, the last has time for the verdict too. One register
        # after that does more than one before it, at the nets.
        return order[1:]
    return order[: settings.depth - 1]


class ParallelEngine(wiring.Component):
    """A multiplier for each weight, pipelined, and still exactly sequential.

    The pipeline bets that the weights will not change. When a row does change them, the rows
    behind it have read stale ones, so they go round again, in order, while the input waits::

              ┌─────────────── replay ───────────────┐
        i ──▶ row ──▶ products ──▶ sums ──▶ excess ──┴─▶ commit ──▶ o
                         ▲                                 │
                         └──────────── weights ◀───────────┘

    An update costs `depth - 1` clocks. With batches only the end of one replays, and with
    lookahead only a saturated weight does. Those are known a clock later, and cost `depth`.

    Everything waits while `o.ready` is low, so that should come straight from a register.
    """

    def __init__(self, settings: CoreSettings) -> None:
        self.settings = settings
        self._rule = rule_for(settings)
        super().__init__(ports.engine_members(settings))
        self._moved = Signal(settings.units, name="moved")
        self._writing = Signal(name="writing")
        self.weights = [
            [
                Signal(ports.weight_shape(settings), init=start, name=f"weight_{unit}_{index}")
                for index, start in enumerate(starts)
            ]
            for unit, starts in enumerate(settings.start_weights)
        ]

    def elaborate(self, platform: object) -> Module:
        m = Module()
        settings, advance = self.settings, self.o.ready
        arriving = fields.unpack(self.i.payload)
        row = fields.registers_like(arriving, "row")
        valid = Signal()
        replaying = Signal()

        p = Pipeline(m, advance=advance, cuts=_cuts(settings))
        p["valid"], p["row"] = valid, row
        p["ends_batch"] = row["last"] if settings.batch > 1 else Const(1)
        p.view("x", lambda stage: [*p.at("row", stage)["x"], learned_bias_input(settings)])
        for name, value in (self._rule.lessons(row) | self._rule.controls(row)).items():
            p[name] = value

        p["excess"] = self._excess(m, p)
        self._rule.judge(p)
        p["net"] = [excess + goal for excess, goal in zip(p["excess"], p["goal"], strict=True)]
        steps = self._rule.steps(p)

        # A row that leaves stage `turn` either goes on to commit or goes back to the start.
        batched = settings.batch > 1
        replays_late = batched or settings.looks_ahead
        turn = p.stage if replays_late else max(p.stage - 1, 0)
        p.define("valid_result", p.at("valid", turn) & ~replaying, turn)
        next_valid = Mux(replaying, p.at("valid", turn), self.i.valid)
        next_row = fields.either(replaying, p.at("row", turn), arriving)
        with m.If(advance):
            m.d.sync += [valid.eq(next_valid), *fields.assign(row, next_row)]
        m.d.comb += self.i.ready.eq(advance & ~replaying)

        commits = p["valid_result"]
        m.d.comb += self._moved.eq(self._moving(p, turn))
        m.d.sync += self._writing.eq(self.w.valid & self.w.write)
        saturations = self._commit_batch(m, p, steps) if batched else self._commit(m, p, turn)
        if replays_late:
            stale = commits & p["ends_batch"] if batched else Cat(saturations).any()
            m.d.comb += replaying.eq(self._after(m, stale, clocks=settings.depth))
        elif settings.depth > 1:
            stale = self._moved.any()  # the first of the `depth - 1` clocks
            m.d.comb += replaying.eq(stale | self._after(m, stale, clocks=settings.depth - 2))

        saturations += [advance & commits & outside for outside in p["error_saturated"]]
        m.d.comb += self.saturated.eq(count_later(m, saturations, 1 if batched else self.updated))
        m.d.comb += [
            self.o.valid.eq(commits),
            *fields.assign(list(self.o.payload), p["net"]),
            self.updated.eq(advance & self._moved.any()),
        ]
        self._read_weight(m)
        return m

    def _excess(self, m: Module, p: Pipeline) -> list[Value]:
        """Each unit's net minus its goal."""
        *x, _ = p["x"]
        bias_input = Const(self.settings.feature_one)

        def terms_of(unit: list[Value], goal: Value) -> list[Value]:
            *others, bias = unit
            return [
                product(bias, bias_input) - goal,
                *products(others, x, in_logic=self.settings.multiplies_in_logic),
            ]

        terms = list(map(terms_of, self.weights, p["goal"]))
        if not self.settings.looks_ahead:
            return add_up(p, terms)

        # A row ahead moves a unit by plus or minus its stride. That changes this row's net by
        # plus or minus their dot product, which can be had before the sign is known.
        assert isinstance(self._rule, Perceptron)
        p["stride"] = self._rule.strides(p, 0)
        terms += [
            terms_of(p.at("stride", ahead), Const(0)) for ahead in range(1, self.settings.depth)
        ]
        sums = add_up(p, terms)
        units = self.settings.units
        excesses = [[excess] for excess in sums[:units]]

        history = Pipeline(m, advance=self.o.ready)
        history["valid_move"] = self._moved
        history["down"] = self._moved & ~Cat(self._rule.directions(p, p.stage))
        for ahead, overlap in enumerate(sums[units:], start=1):
            moved, down = history.at("valid_move", ahead), history.at("down", ahead)
            for unit, parts in enumerate(excesses):
                parts += [Mux(down[unit], ~overlap, Mux(moved[unit], overlap, 0)), down[unit]]
        return [total(parts) for parts in excesses]

    def _moving(self, p: Pipeline, turn: int) -> Value:
        """The units that move now. That reaches every weight, so it is a register if it can be."""
        known = max(p.first_stage("moves"), turn)
        valid = p.at("valid_result", known)
        p.define("valid_move", Cat(valid & moves for moves in p.at("moves", known)), known)
        return p["valid_move"]

    def _commit(self, m: Module, p: Pipeline, turn: int) -> list[Value]:
        """Add each moving unit's steps to its weights. Returns a flag for each that saturates."""
        # Should the weights change under a row in stage `turn`, it replays. So it may add there.
        stage = turn if p.first_stage("step") < turn else p.stage
        units = zip(self.weights, p.at("step", stage), strict=True)
        p.define("stepped", [list(map(operator.add, *unit)) for unit in units], stage)
        saturations = []
        for unit, moved in enumerate(self._moved):
            for index, weight in enumerate(self.weights[unit]):
                new = weights.settle(self.settings, p["stepped"][unit][index], Const(1))
                self._store(m, weight, unit, index, (self.o.ready & moved, new.weight))
                saturations.append(moved & new.saturated)
        return saturations

    def _commit_batch(self, m: Module, p: Pipeline, steps: list[list[Value]]) -> list[Value]:
        """Sum the steps beside the weights, and saturate on the clock after a batch's last row."""
        adds, settles = self.o.ready & p["valid_result"], Signal()
        m.d.sync += settles.eq(adds & p["ends_batch"])
        saturations, shape = [], weights.pending_shape(self.settings)
        for unit, unit_steps in enumerate(steps):
            for index, (weight, step) in enumerate(
                zip(self.weights[unit], unit_steps, strict=True)
            ):
                pending = Signal(shape, init=weight.init, name=f"pending_{unit}_{index}")
                held, outside = saturate(pending, len(weight))
                self._store(m, weight, unit, index, (settles, held))
                self._store(m, pending, unit, index, (settles, held), (adds, pending + step))
                saturations.append(settles & outside)
        return saturations

    def _store(
        self, m: Module, register: Signal, unit: int, index: int, *loads: tuple[Value, Value]
    ) -> None:
        """Load a register from the weight port, or else from the first enabled value."""
        with m.If(self._writing & (self.w.unit == unit) & (self.w.index == index)):
            m.d.sync += register.eq(self.w.data)
        for enable, value in loads:
            with m.Elif(enable):
                m.d.sync += register.eq(value)

    def _after(self, m: Module, event: Value, *, clocks: int) -> Value:
        """High for this many advancing clocks after `event`."""
        if not clocks:
            return Const(0)
        replay_left = Signal(clocks)
        with m.If(self.o.ready):
            m.d.sync += replay_left.eq(Mux(event, -1, replay_left >> 1))
        return replay_left[0]

    def _read_weight(self, m: Module) -> None:
        p = Pipeline(m)
        p["read"] = [choose(self.w.index, unit) for unit in self.weights]
        p.cut("index")
        m.d.comb += [self.w.ready.eq(1), self.w.value.eq(choose(self.w.unit, p["read"]))]
