"""The engine for tables (an n-tuple network, or CMAC), which multiplies nothing."""

from amaranth import Cat, Const, Value

from tlu.hdl.engines.folded import FoldedEngine


class TableEngine(FoldedEngine):
    """The folded engine, where a row's features are addresses and every input is 1.

    A lane reads one table per clock, and gets the addressed weight of every unit. Two rows address
    different weights, so an update cannot ride on the next row's sweep, and takes its own.

    The weights survive a reset, and so does an update that is under way: the engine finishes it
    before it takes another row. A row's update is owed before its result comes out.
    """

    updates_apart = True

    def addresses(self, tile: Value, x: list[Value]) -> list[Value]:
        return [Cat(address, tile) for address in x]

    def teaching_inputs(self, chunk: Value, x: list[Value]) -> list[Value]:
        """Lanes past the last table learn from 0, so their weights stay 0 and add nothing."""
        tables, chunks = self.spec.features.size, self.build.tiling.chunks
        used = [len(range(lane, tables, len(x))) for lane in range(len(x))]
        return [Const(1) if count == chunks else chunk < count for count in used]

    def net_terms(self, weights: list[Value], x: list[Value]) -> list[Value]:
        return weights
