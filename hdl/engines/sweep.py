"""What travels down a folded engine's pipeline with each tile."""

from typing import Any, NamedTuple

from amaranth import Const, Module, Value

from tlu.hdl import fields
from tlu.hdl.arithmetic import choose
from tlu.hdl.engines.sweeper import Sweeper
from tlu.hdl.pipeline import Cut, Pipeline
from tlu.hdl.ports import Row


class Position(NamedTuple):
    """Where in its sweep a tile is."""

    tile: Value
    group: Value
    chunk: Value
    starts_group: Value
    ends_group: Value
    ends_row: Value


class Sweep:
    """Takes the sweeper's outputs into the pipeline. The queue's answers come a stage later."""

    def __init__(self, p: Pipeline, sweeper: Sweeper) -> None:
        self.tiling = tiling = sweeper.tiling
        self._advance = p.advance
        # Behind a row that teaches, the sums are stale. An update is never dropped.
        self.sums = p.carry_flag(sweeper.sums, "sums", flush=sweeper.teaches)
        carry = p.carry if sweeper.apart else p.carry_flag  # only a flag is cleared by a reset
        self.updates = carry(sweeper.updates, "updates")
        position = Position(
            tile=sweeper.tile,
            group=sweeper.group,
            chunk=sweeper.chunk,
            starts_group=sweeper.chunk == 0,
            ends_group=sweeper.chunk == tiling.chunks - 1,
            ends_row=sweeper.tile == tiling.tiles - 1,
        )
        self.position = p.carry(position, "position")
        p.cut(Cut.QUEUED)
        row = Row.of(sweeper.row)
        self.x, self.controls = p.carry(row.x, "x"), p.carry(row.controls, "controls")
        self.updating_row = p.carry(Row.of(sweeper.updating_row), "updating_row")

    @property
    def completes_group(self) -> Value:
        return self.sums.now & self.position.now.ends_group

    @property
    def completes_row(self) -> Value:
        return self.sums.now & self.position.now.ends_row

    def of_group(self, per_unit: list[Any], stage: int) -> list[Any]:
        """From a named tuple for each unit, take the tuples of the group in `stage`, or zeros."""
        group, height = self.position.at(stage).group, self.tiling.height
        blank = fields.each(lambda value, name: Const(0), per_unit[0], "")
        padded = per_unit + [blank] * (self.tiling.groups * height - len(per_unit))
        return [
            blank._make(choose(group, field) for field in zip(*padded[k::height], strict=True))
            for k in range(height)
        ]

    def keep(self, m: Module, per_unit: list[Any], of_group: list[Any]) -> None:
        """The other way: as each group is completed, put its values in its units' registers."""
        for unit, registers in enumerate(per_unit):
            group, place = divmod(unit, self.tiling.height)
            with m.If(self._advance & self.completes_group & (self.position.now.group == group)):
                m.d.sync += fields.assign(registers, of_group[place])
