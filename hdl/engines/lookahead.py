"""The engine that takes a row on every clock, however many of them update."""

from amaranth import Cat, Const, Module, Mux, Value

from tlu.hdl import rules
from tlu.hdl.arithmetic import total
from tlu.hdl.chain import Timing
from tlu.hdl.dot_product import add_some, add_up
from tlu.hdl.engines.registers import RegisterEngine, Replay
from tlu.hdl.pipeline import Carried, Cut, Pipeline

OVERLAP_CUTS = (Cut.INCREMENTS, Cut.PRODUCTS, Cut.SUMS, Cut.SUBTOTALS, Cut.NETS, Cut.OVERLAPS)


class LookaheadEngine(RegisterEngine):
    """A row reads the weights while `depth - 1` rows ahead of it may still change them.

    If such a row moves a unit by its `increment`, this row's net changes by `increment · x`: the
    two rows' *overlap*. An overlap needs no weights, so it is worked out beforehand. As each row
    ahead reaches the last stage, its overlap is added if it moves::

        i ──▶ overlaps ──▶ products ──▶ sums ──▶ excess ──▶ commit ──▶ o
                              ▲           ▲        ▲          │
                              └───────────┴────────┴── moved ─┘

    A weight that saturates moves by less than its increment. Only then do the rows behind replay.
    """

    @property
    def timing(self) -> Timing:
        stages = len(self.cuts) + 1
        return Timing(latency=stages, fastest=1, slowest=stages + 1)

    @property
    def cuts(self) -> tuple[Cut, ...]:
        return (*OVERLAP_CUTS, *[Cut.ACCUMULATED] * (self.depth - 2), Cut.VERDICT)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        spec = self.spec
        self.pipeline = p = Pipeline(m, self.cuts, advance=self.o.ready)
        self.replay = replay = Replay(m, p, self.i, turn=len(self.cuts))
        row = replay.row.now
        tasks = p.carry(rules.tasks(spec, row.controls), "task")
        ups = p.carry([rules.moves_up(task, row.controls) for task in tasks.now], "up")
        x, shift = self.teaching_inputs(row), row.controls.shift
        increments = p.carry([rules.increment(spec, value, shift) for value in x], "increment")
        p.cut(Cut.INCREMENTS)

        overlaps = self._overlaps(p, increments, ups)
        excesses = p.carry(self._excesses(p, tasks.now, overlaps), "excess")
        steps = p.carry(rules.steps(increments.now, ups.now), "step")
        wrong = map(rules.is_wrong, tasks.now, excesses.now)
        moving = p.carry_flag(Cat(replay.valid.now & bit for bit in wrong), "moving")
        p.cut(Cut.VERDICT)
        p.finish()

        m.d.comb += self.moved.eq(Mux(replay.active, 0, moving.now))
        saturations = self.commit(m, self.stepped(steps.now))
        replay.start_after(Cat(saturations).any())
        nets = [excess + task.goal for excess, task in zip(excesses.now, tasks.now, strict=True)]
        self.drive_ports(m, replay.goes_on.now, nets, saturations, counted=self.updated)
        return m

    def _overlaps(
        self, p: Pipeline, increments: Carried[list[Value]], ups: Carried[list[Value]]
    ) -> dict[int, Carried[list[Value]]]:
        """For the row so many ahead: what its update would add to each of this row's nets."""
        rows_ahead, x = range(1, self.depth), self.replay.row.now.x
        zeros = rules.increment_shift(self.spec) or 0  # low bits that need no multiplying
        terms = [
            self.net_terms(
                [increment.shift_right(zeros) for increment in increments.at(p.stage + ahead)],
                x,
                goal=Const(0),
                in_logic=ahead > self.build.overlaps_on_dsp,
            )
            for ahead in rows_ahead
        ]
        overlaps = {}
        for ahead, overlap in zip(rows_ahead, add_up(p, terms, "overlap_sum"), strict=True):
            signed = rules.steps([overlap], ups.at(p.stage + ahead))
            overlaps[ahead] = p.carry([s.shift_left(zeros) for (s,) in signed], f"overlap_{ahead}")
        p.cut(Cut.OVERLAPS)
        return overlaps

    def _excesses(
        self, p: Pipeline, tasks: list[rules.Task], overlaps: dict[int, Carried[list[Value]]]
    ) -> list[Value]:
        """Each stage adds the overlap of the row that is committing, so the oldest comes first."""
        x, in_logic = self.replay.row.now.x, self.build.logic_multipliers
        sums = [
            self.net_terms(weights, x, task.goal, in_logic=in_logic)
            for weights, task in zip(self.weights, tasks, strict=True)
        ]
        for ahead in reversed(range(1, self.depth)):
            for terms, moved, overlap in zip(sums, self.moved, overlaps[ahead].now, strict=True):
                terms.append(Mux(moved, overlap, 0))
            if 1 < ahead < self.depth - 1:  # the first stage has no time left after multiplying
                sums = [add_some(terms, stages=ahead - 1) for terms in sums]
            sums = [list(terms) for terms in p.register(sums, "sum", Cut.ACCUMULATED)]
        return [total(terms) for terms in sums]
