"""Which row and which tile a folded engine works on, in each stage of its pipeline."""

from typing import Any, NamedTuple

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from tlu.build import ROWS_QUEUED, Tiling
from tlu.hdl import fields
from tlu.hdl.arithmetic import choose
from tlu.hdl.counters import count_round
from tlu.hdl.fields import named
from tlu.hdl.memories import SimpleRam
from tlu.hdl.pipeline import Cut, Pipeline
from tlu.hdl.ports import Row

SLOT_BITS = exact_log2(ROWS_QUEUED)


class Sweeper(wiring.Component):
    """Queues rows, and sweeps over the tiles once for each: a tile per clock, with no gaps.

    It bets that no row will update. If a verdict says that one `teaches`, the sweeps behind it are
    dropped and made again. The first of them also `updates` the weights from that `updating_row`.
    If updates go `apart`, or no row is waiting, they get a sweep of their own.

    `row` and `updating_row` give the chunk that `chunk` named a clock ago.

    An update that goes apart is finished even through a reset. No row is queued while `closed`.
    """

    def __init__(self, chunk: data.StructLayout, tiling: Tiling, *, apart: bool) -> None:
        self.tiling, self.apart = tiling, apart
        self.sums = Signal(name="sums")
        self.updates = Signal(name="updates", reset_less=apart)
        self.owes_update = Signal(name="owes_update", reset_less=apart)
        # These three go back to 0 between sweeps, and so need no reset.
        self.group = Signal(range(tiling.groups), name="group", reset_less=True)
        self.chunk = Signal(range(tiling.chunks), name="chunk", reset_less=True)
        self.tile = Signal(range(tiling.tiles), name="tile", reset_less=True)
        super().__init__(
            {
                "i": In(stream.Signature(chunk)),
                "advance": In(1),
                "judged": In(1),
                "teaches": In(1),
                "closed": In(1),
                "row": Out(chunk),
                "updating_row": Out(chunk),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        tiling = self.tiling
        # Rows are counted to twice the queue's length, which tells a full one from an empty one.
        queued, started, judged = (
            Signal(SLOT_BITS + 1, name=f"rows_{name}") for name in ("queued", "started", "judged")
        )
        swept = Signal(SLOT_BITS, name="swept_slot", reset_less=True)
        self._queue(m, queued, judged, swept)

        sweeping = self.sums | self.updates
        with m.If(self.advance):
            with m.If(sweeping):
                at_the_end = count_round(m, self.tile, tiling.tiles)
                with m.If(count_round(m, self.chunk, tiling.chunks)):
                    count_round(m, self.group, tiling.groups)
            with m.Else():
                m.d.sync += [self.tile.eq(0), self.chunk.eq(0), self.group.eq(0)]

            with m.If(~sweeping | at_the_end):
                only_updates = self.owes_update & self.apart
                starts_row = (started != queued) & ~only_updates
                m.d.sync += [self.sums.eq(starts_row), started.eq(started + starts_row)]
                m.d.sync += swept.eq(Mux(only_updates, swept, started))
                m.d.sync += [self.updates.eq(self.owes_update), self.owes_update.eq(0)]

            with m.If(self.judged):
                m.d.sync += judged.eq(judged + 1)
            with m.If(self.teaches):
                m.d.sync += [self.sums.eq(0), started.eq(judged + 1), self.owes_update.eq(1)]
                if self.apart:
                    m.d.sync += swept.eq(judged)
        return m

    def _queue(self, m: Module, queued: Signal, judged: Value, swept: Value) -> None:
        """A row keeps its slot until it is judged and, if it teaches, until it has done so."""
        arriving = Signal(range(self.tiling.chunks), name="arriving_chunk")
        stores = self.i.valid & self.i.ready
        with m.If(stores):
            completes = named(stores & count_round(m, arriving, self.tiling.chunks), "completes")
        m.d.sync += queued.eq(queued + completes)
        kept = named((queued - judged + (self.owes_update | self.updates))[: len(queued)], "kept")
        has_room = Mux(completes, kept < ROWS_QUEUED - 1, kept < ROWS_QUEUED)
        m.d.sync += self.i.ready.eq(has_room & ~self.closed)

        def copy(name: str, slot: Value) -> Value:
            word = self.i.payload.as_value()
            ram = SimpleRam(len(word), ROWS_QUEUED * self.tiling.chunks)
            m.submodules[name] = ram
            m.d.comb += ram.writes(Cat(queued[:SLOT_BITS], arriving), word, when=stores)
            m.d.comb += ram.reads(Cat(slot[:SLOT_BITS], self.chunk), when=self.advance)
            return ram.read_data

        row = copy("rows", swept)
        updating = row if self.apart else copy("updating_rows", judged - 1)
        m.d.comb += [self.row.eq(row), self.updating_row.eq(updating)]


class Position(NamedTuple):
    """Where in its sweep a tile is."""

    tile: Value
    group: Value
    chunk: Value
    starts_group: Value
    ends_group: Value
    ends_row: Value


class Sweep:
    """What travels down the pipeline with each tile. The queue's answers join it a stage later."""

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
