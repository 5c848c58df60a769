"""Which row and which tile an engine with its weights in RAM works on next."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from tlu.build import ROWS_QUEUED, Tiling
from tlu.hdl.counters import count_round
from tlu.hdl.engines.ram import SimpleRam

SLOT_BITS = exact_log2(ROWS_QUEUED)


class Sweeper(wiring.Component):
    """Queues rows, and sweeps over the tiles once for each: a tile per clock, with no gaps.

    It bets that no row will update. If a verdict says that one `teaches`, the sweeps behind it are
    dropped and made again, and the first of them also `updates` the weights from that `teacher`.
    If updates go `apart`, or no row is waiting, they get a sweep of their own.

    `row` and `teacher` are their rows' chunks, a clock after `chunk` names them.
    """

    def __init__(self, chunks: stream.Signature, tiling: Tiling, *, apart: bool) -> None:
        self.tiling, self.apart = tiling, apart
        payload = chunks.members["payload"].shape
        super().__init__(
            {
                "i": In(chunks),
                "advance": In(1),
                "judged": In(1),
                "teaches": In(1),
                "sums": Out(1),
                "updates": Out(1),
                "owes_update": Out(1),
                "group": Out(range(tiling.groups)),
                "chunk": Out(range(tiling.chunks)),
                "tile": Out(range(tiling.tiles)),
                "row": Out(payload),
                "teacher": Out(payload),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        tiling = self.tiling
        # Rows are counted to twice the queue's length, which tells a full one from an empty one.
        queued, started, judged = (
            Signal(SLOT_BITS + 1, name=f"rows_{name}") for name in ("queued", "started", "judged")
        )
        summed = Signal(SLOT_BITS, name="summed_slot")
        self._queue(m, queued, judged, summed)

        sweeping = self.sums | self.updates
        with m.If(self.advance):
            with m.If(sweeping):
                at_the_end = count_round(m, self.tile, tiling.tiles)
                with m.If(count_round(m, self.chunk, tiling.chunks)):
                    count_round(m, self.group, tiling.groups)

            with m.If(~sweeping | at_the_end):
                starts_row = (started != queued) & ~(self.owes_update & self.apart)
                m.d.sync += [self.sums.eq(starts_row), summed.eq(started)]
                m.d.sync += started.eq(started + starts_row)
                m.d.sync += [self.updates.eq(self.owes_update), self.owes_update.eq(0)]

            with m.If(self.judged):
                m.d.sync += judged.eq(judged + 1)
            with m.If(self.teaches):
                m.d.sync += [self.sums.eq(0), started.eq(judged + 1), self.owes_update.eq(1)]
                m.d.sync += [self.tile.eq(0), self.chunk.eq(0), self.group.eq(0)]
        return m

    def _queue(self, m: Module, queued: Signal, judged: Value, summed: Value) -> None:
        """A row keeps its slot until it is judged and, if it teaches, until it has done so."""
        arriving = Signal.like(self.chunk, name="arriving_chunk")
        stores = self.i.valid & self.i.ready
        with m.If(stores):
            completes = stores & count_round(m, arriving, self.tiling.chunks)
        m.d.sync += queued.eq(queued + completes)
        kept = (queued - judged + (self.owes_update | self.updates))[: len(queued)]
        m.d.sync += self.i.ready.eq(Mux(completes, kept < ROWS_QUEUED - 1, kept < ROWS_QUEUED))

        def copy(name: str, slot: Value) -> Value:
            word = self.i.payload.as_value()
            ram = SimpleRam(len(word), ROWS_QUEUED * self.tiling.chunks)
            m.submodules[name] = ram
            m.d.comb += [
                ram.write.eq(stores),
                ram.write_address.eq(Cat(queued[:SLOT_BITS], arriving)),
                ram.write_data.eq(word),
                ram.read.eq(self.advance),
                ram.read_address.eq(Cat(slot[:SLOT_BITS], self.chunk)),
            ]
            return ram.read_data

        if self.apart:
            either = copy("rows", Mux(self.updates, judged - 1, summed))
            m.d.comb += [self.row.eq(either), self.teacher.eq(either)]
        else:
            m.d.comb += [
                self.row.eq(copy("rows", summed)),
                self.teacher.eq(copy("teachers", judged - 1)),
            ]
