"""The engine that spreads a row over many clocks, on few multipliers."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring

from tlu.hdl import fields, ports, weights
from tlu.hdl.arithmetic import choose
from tlu.hdl.counters import count_later
from tlu.hdl.dot_product import add_up, products
from tlu.hdl.pipeline import Pipeline
from tlu.hdl.rules import learned_bias_input, rule_for
from tlu.hdl.tiles import TileRam, Tiling
from tlu.settings import CoreSettings


class FoldedEngine(wiring.Component):
    """Holds one row, and takes the weights from RAM a tile per clock.

    For each group of units it sums their nets, judges them, and passes over their tiles again
    if any unit must move.
    """

    def __init__(self, settings: CoreSettings) -> None:
        self.settings = settings
        self.tiling = tiling = Tiling.fastest(settings)
        self._rule = rule_for(settings)
        super().__init__(ports.engine_members(settings))
        self._row = fields.registers_like(fields.unpack(self.i.payload), "row")
        self._group = Signal(range(tiling.groups), name="group")
        self._chunk = Signal(range(tiling.chunks), name="chunk")
        self._summing, self._updating = Signal(name="summing"), Signal(name="updating")
        self._ends_batch = self._row["last"] if settings.batch > 1 else Const(1)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        settings, tiling, row = self.settings, self.tiling, self._row
        m.submodules.ram = ram = TileRam(settings, tiling)
        wiring.connect(m, wiring.flipped(self.w), ram.w)

        # Both passes start alike, from a chunk of the row and the tile that goes with it.
        fetch = Pipeline(m)
        fetch["valid_sum"], fetch["valid_update"] = self._summing, self._updating
        fetch["first"], fetch["final"] = self._chunk == 0, self._chunk == tiling.chunks - 1
        fetch["address"] = ram.address
        bias_input = Mux(self._updating, learned_bias_input(settings), settings.feature_one)
        fetch["x"] = _pick([*row["x"], bias_input], self._chunk, lanes=tiling.width)
        for name, values in self._rule.lessons(row).items():
            fetch[name] = _pick(values, self._group, lanes=tiling.height)
        fetch.cut("fetch")

        summing, updating = Pipeline(m, without={"subtotals"}), Pipeline(m, without={"copies"})
        for p, valid in ((summing, "valid_sum"), (updating, "valid_update")):
            p.hold(**{name: fetch[name] for name in ("learn", "one", "goal")})
            p.hold(**self._rule.controls(row))
            p["valid"] = fetch[valid]
            for name in ("first", "final", "address", "x"):
                p[name] = fetch[name]
            p["tile"] = [list(unit) for unit in ram.weight]

        self._sum(m, summing)
        judged, moves = summing["valid"] & summing["final"], Cat(summing["moves"])
        updating.hold(**{name: summing[name] for name in (*self._rule.carried, "moves")})
        saturations = self._update(m, updating, ram)
        saturations += [judged & outside for outside in summing["error_saturated"]]
        m.d.comb += self.saturated.eq(count_later(m, saturations, when=1))
        self._control(m, ram, judged, moves.any(), updating["valid"] & updating["final"])
        return m

    def _sum(self, m: Module, p: Pipeline) -> None:
        """Accumulate each unit's excess, judge it, and keep its net for the output."""
        p.cut("operands")
        in_logic = self.settings.multiplies_in_logic
        partial_sums = add_up(p, [products(unit, p["x"], in_logic=in_logic) for unit in p["tile"]])
        excesses = []
        for unit, (partial, goal) in enumerate(zip(partial_sums, p["goal"], strict=True)):
            widest = Signal(ports.net_shape(self.settings)) - goal
            excess = Signal(widest.shape(), name=f"excess_{unit}", reset_less=True)
            starts, adds = p["first"], p["valid"]
            with m.If(adds):
                m.d.sync += excess.eq(Mux(starts, -goal, excess) + partial)
            excesses.append(excess)
        p.cut("accumulate")
        p["excess"] = excesses
        p["net"] = [excess + goal for excess, goal in zip(excesses, p["goal"], strict=True)]
        complete, nets = p["valid"] & p["final"], p["net"]
        results = fields.registers_like(list(self.o.payload), "net")
        m.d.comb += fields.assign(list(self.o.payload), results)
        for unit, result in enumerate(results):
            group, lane = divmod(unit, self.tiling.height)
            with m.If(complete & (self._group == group)):
                m.d.sync += result.eq(nets[lane])
        self._rule.judge(p)

    def _update(self, m: Module, p: Pipeline, ram: TileRam) -> list[Value]:
        """Write a tile back with its steps added. Returns a flag for each weight that saturates."""
        batched = self.settings.batch > 1
        if batched:
            p["tile"] = [list(unit) for unit in ram.pending]
        p.cut("operands")
        steps = self._rule.steps(p)
        stores = [p["valid"] & (1 if batched else moves) for moves in p["moves"]]
        m.d.comb += [
            ram.new_address.eq(p["address"]),
            ram.store.eq(Cat(stores)),
            ram.settles.eq(self._ends_batch),
        ]
        saturations = []
        for unit, store in enumerate(stores):
            for index, (old, step) in enumerate(zip(p["tile"][unit], steps[unit], strict=True)):
                new = weights.settle(self.settings, old + step, self._ends_batch)
                m.d.comb += ram.new_weight[unit][index].eq(new.weight)
                if batched:
                    m.d.comb += ram.new_pending[unit][index].eq(new.pending)
                saturations.append(store & new.saturated)
        return saturations

    def _control(self, m: Module, ram: TileRam, judged: Value, moves: Value, stored: Value) -> None:
        tiling, group, chunk = self.tiling, self._group, self._chunk
        first_tile = Signal.like(ram.address)
        m.d.comb += ram.address.eq(first_tile + chunk)
        learned = Signal()

        def sweep(then: str) -> None:
            m.d.sync += chunk.eq(chunk + 1)
            with m.If(chunk == tiling.chunks - 1):
                m.d.sync += chunk.eq(0)
                m.next = then

        def next_group() -> None:
            m.d.sync += [group.eq(group + 1), first_tile.eq(first_tile + tiling.chunks)]
            m.next = "SUM"
            with m.If(group == tiling.groups - 1):
                m.d.sync += [group.eq(0), first_tile.eq(0)]
                m.next = "DONE"

        with m.FSM():
            with m.State("IDLE"):
                m.d.comb += self.i.ready.eq(ram.w.ready)
                m.d.sync += fields.assign(self._row, fields.unpack(self.i.payload))
                m.d.sync += learned.eq(0)
                with m.If(self.i.valid & self.i.ready):
                    m.next = "SUM"
            with m.State("SUM"):
                m.d.comb += self._summing.eq(1)
                sweep(then="JUDGE")
            with m.State("JUDGE"), m.If(judged):
                m.d.sync += learned.eq(learned | moves)
                with m.If(moves | (self._ends_batch if self.settings.batch > 1 else 0)):
                    m.next = "UPDATE"
                with m.Else():
                    next_group()
            with m.State("UPDATE"):
                m.d.comb += self._updating.eq(1)
                sweep(then="STORE")
            with m.State("STORE"), m.If(stored):
                next_group()
            with m.State("DONE"):
                m.d.comb += [self.o.valid.eq(1), self.updated.eq(learned & self.o.ready)]
                with m.If(self.o.ready):
                    m.next = "IDLE"


def _pick(values: list[Value], tile: Value, *, lanes: int) -> list[Value]:
    """The `lanes` values that go with a tile. Lanes past the last value get 0."""
    padded = values + [Const(0)] * (-len(values) % lanes)
    return [choose(tile, padded[lane::lanes]) for lane in range(lanes)]
