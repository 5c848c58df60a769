"""Sending rows round a pipeline again."""

from amaranth import Const, Module, Mux, Signal, Value
from amaranth.lib import stream

from tlu.hdl import fields
from tlu.hdl.pipeline import Carried, Pipeline
from tlu.hdl.ports import Row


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
