"""The engine for frozen tables: a ROM for each lane."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data
from amaranth.lib.memory import Memory
from amaranth.utils import ceil_log2

from tlu.build import Tiling
from tlu.hdl import fields
from tlu.hdl.arithmetic import total
from tlu.hdl.counters import count_round
from tlu.hdl.frozen.scores import FrozenEngine, Scores
from tlu.hdl.pipeline import Cut
from tlu.wording import counted


class TableRoms(FrozenEngine):
    """Each lane reads a table per clock. A word of its ROM has a weight for every score."""

    def __init__(self, scores: Scores, rows: data.StructLayout, tiling: Tiling) -> None:
        self.scores, self.lanes, self.clocks_per_row = scores, tiling.width, tiling.chunks
        self._cuts = [Cut.WEIGHTS, *[Cut.SUMS] * ceil_log2(self.lanes), Cut.ACCUMULATED]
        self.latency = len(self._cuts)
        self.summary = f"{counted(self.lanes, 'table')} at a time, {scores.table_bits:,} ROM bits"
        super().__init__(rows, scores.layout)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        p = self.new_pipeline(m, self._cuts)
        chunk = Signal(range(self.clocks_per_row))
        with m.If(self.i.valid & p.advance):
            last = count_round(m, chunk, self.clocks_per_row)
        valid, first = p.carry_flag(self.i.valid, "valid"), p.carry(chunk == 0, "first")
        done = p.carry_flag(self.i.valid & last, "done")

        words = []
        for lane, address in enumerate(self.i.payload.x):
            m.submodules[f"lane_{lane}"] = rom = self._rom(lane)
            port = rom.read_port()
            m.d.comb += [port.addr.eq(Cat(address, chunk)), port.en.eq(p.advance)]
            words.append(list(port.data))
        p.cut(Cut.WEIGHTS)

        terms: list[list[Value]] = [list(of_score) for of_score in zip(*words, strict=True)]
        while p.has(Cut.SUMS):
            terms = [[total(each[k : k + 2]) for k in range(0, len(each), 2)] for each in terms]
            terms = p.register(terms, f"sum{p.stage}", Cut.SUMS)

        sums = fields.registers_like(list(self.o.payload), "score")
        with m.If(valid.now & p.advance):
            for running, (term,), start in zip(sums, terms, self.scores.constants, strict=True):
                m.d.sync += running.eq(Mux(first.now, Const(start), running) + term)
        p.cut(Cut.ACCUMULATED)
        p.finish()
        m.d.comb += [self.i.ready.eq(p.advance), self.o.valid.eq(done.now)]
        m.d.comb += fields.assign(list(self.o.payload), sums)
        return m

    def _rom(self, lane: int) -> Memory:
        """Every `lanes`-th table, from table `lane`. Past the last table there are zeros."""
        scores = self.scores
        assert scores.spec.tables
        by_score = [
            [weight for table in scores.by_table(weights)[lane :: self.lanes] for weight in table]
            for weights in scores.weights
        ]
        return Memory(
            shape=data.ArrayLayout(scores.weight_shape, scores.count),
            depth=self.clocks_per_row * scores.spec.tables.places,
            init=[list(word) for word in zip(*by_score, strict=True)],
        )
