"""What the engines with a register for every weight share: storing weights, and replaying rows."""

from amaranth import Const, Module, Mux, Signal, Value, signed
from amaranth.lib import data, stream

from tlu.hdl import fields, ports
from tlu.hdl.arithmetic import choose, saturate, times
from tlu.hdl.counters import count_later
from tlu.hdl.dot_product import products
from tlu.hdl.engines.engine import Engine, answer_after
from tlu.hdl.pipeline import Carried, Pipeline
from tlu.hdl.ports import Row
from tlu.settings import CoreSettings


class RegisterEngine(Engine):
    """`o.ready` enables every register, so it should itself come straight from a register."""

    replay: "Replay"

    def __init__(self, settings: CoreSettings, rows: data.StructLayout) -> None:
        super().__init__(settings, rows)
        assert self.build.depth
        self.depth = self.build.depth
        self.moved = Signal(self.spec.units, name="moved")
        """The units that the row in the last stage teaches."""
        shape = ports.weight_shape(self.spec)
        self.weights = [
            [Signal(shape, init=w, name=f"weight_{unit}_{k}") for k, w in enumerate(weights)]
            for unit, weights in enumerate(self.start)
        ]
        self._writing = Signal(name="writing")

    def net_terms(
        self, weights: list[Value], x: list[Value], goal: Value, *, in_logic: bool
    ) -> list[Value]:
        """Terms that add up to `weights · x - goal`. The last weight is the bias."""
        *others, bias = weights
        return [times(bias, self.spec.feature_one) - goal, *products(others, x, in_logic=in_logic)]

    def teaching_inputs(self, row: Row) -> list[Value]:
        """`x`, and the bias's input. A fixed bias learns from an input of 0, so it never moves."""
        one = self.spec.feature_one
        bias_input = Const(0 if self.spec.rule.fixed_bias else one, signed(one.bit_length() + 1))
        return [*row.x, bias_input]

    def stepped(self, steps: list[list[Value]]) -> list[list[Value]]:
        units = zip(self.weights, steps, strict=True)
        return [[w + step for w, step in zip(*unit, strict=True)] for unit in units]

    def commit(self, m: Module, stepped: list[list[Value]]) -> list[Value]:
        """Saturate and store the new weights of each unit that `moved`. Flags each saturation."""
        saturations = []
        for unit, moved in enumerate(self.moved):
            for index, weight in enumerate(self.weights[unit]):
                narrowed, outside = saturate(stepped[unit][index], len(weight), weight.name)
                self.store(m, weight, unit, index, (self.pipeline.advance & moved, narrowed))
                saturations.append(moved & outside)
        return saturations

    def store(
        self, m: Module, register: Signal, unit: int, index: int, *loads: tuple[Value, Value]
    ) -> None:
        """Load a register from the weight port, or else from the first value that is enabled."""
        with m.If(self._writing & (self.w.unit == unit) & (self.w.index == index)):
            m.d.sync += register.eq(self.w.data)
        for enable, value in loads:
            with m.Elif(enable):
                m.d.sync += register.eq(value)

    def drive_ports(
        self, m: Module, valid: Value, nets: list[Value], saturations: list[Value], counted: Value
    ) -> None:
        """The `saturations` count on clocks when `counted` is high."""
        m.d.comb += [
            self.o.valid.eq(valid),
            *fields.assign(list(self.o.payload), fields.named(nets, "net")),
            self.updated.eq(self.pipeline.advance & self.moved.any()),
            self.saturated.eq(count_later(m, saturations, when=counted)),
        ]
        since_request = answer_after(m, self.w, clocks=2)
        m.d.comb += self._writing.eq(since_request[0] & self.w.write)
        addressed = [choose(self.w.index, weights) for weights in self.weights]
        read = fields.registers_like(addressed, "read")
        m.d.sync += fields.assign(read, addressed)
        m.d.comb += self.w.value.eq(choose(self.w.unit, read))


class Replay:
    """A pipeline's first register, and a way back to it.

    While `active`, the input waits, and the rows that leave stage `turn` go back to stage 0. That
    lasts a clock for each of those stages, so every row in them goes round once, in order.
    """

    def __init__(self, m: Module, p: Pipeline, rows: stream.Interface, *, turn: int) -> None:
        self.turn, self.active = turn, Signal(name="replaying")
        self._m, self._advance = m, p.advance

        arriving = Row.of(rows.payload)
        valid, row = Signal(name="valid_s0"), _registers_for(arriving)
        self.valid: Carried[Value] = p.carry_flag(valid, "valid")
        self.row: Carried[Row] = p.carry(row, "row")
        self.goes_on = p.carry_flag(self.valid.at(turn) & ~self.active, "goes_on", turn)
        """High for a row that has passed `turn`, and so will give a result."""

        next_valid = Mux(self.active, self.valid.at(turn), rows.valid)
        next_row = fields.either(self.active, self.row.at(turn), arriving)
        with m.If(p.advance):
            m.d.sync += valid.eq(next_valid)
            for register, value in zip(fields.leaves(row), next_row, strict=True):
                if not isinstance(register, Const):
                    m.d.sync += register.eq(value)
        m.d.comb += rows.ready.eq(p.advance & ~self.active)

    def start_at_once(self, stale: Value) -> None:
        """Replay from the clock in which `stale` is high."""
        self._m.d.comb += self.active.eq(stale | self._after(stale, clocks=self.turn))

    def start_after(self, stale: Value) -> None:
        """Replay from the clock after it."""
        self._m.d.comb += self.active.eq(self._after(stale, clocks=self.turn + 1))

    def _after(self, event: Value, *, clocks: int) -> Value:
        if not clocks:
            return Const(0)
        replay_left = Signal(clocks)
        with self._m.If(self._advance):
            self._m.d.sync += replay_left.eq(Mux(event, -1, replay_left >> 1))
        return replay_left[0]


def _registers_for(row: Row) -> Row:
    """A control that the core has no use for stays a constant."""

    def register(value: Value, name: str) -> Value:
        return value if isinstance(value, Const) else fields.registers_like(value, name)

    return fields.each(register, row, "row_s0")
