"""Where a processor leaves a row, and finds its result."""

from amaranth import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from tlu.hdl.arithmetic import choose
from tlu.hdl.bus.records import Records


class Mailbox(wiring.Component):
    """Holds one row and one result, each reached a word at a time.

    `store` puts `data` into the row at `row_word`, and `start` sends the row. Neither may come
    while it is `busy`, which lasts until the result is back. That sets `done`. The result is a
    copy, so the core never waits for it to be read. `value` follows `result_word` by a clock.
    In mid-frame no result is due, so it is `busy` only until the row has gone.
    """

    def __init__(self, records: Records) -> None:
        self.records = records
        super().__init__(
            {
                "rows": Out(stream.Signature(records.row.bits)),
                "results": In(stream.Signature(records.result.bits)),
                "row_word": In(range(records.row.words)),
                "data": In(32),
                "store": In(1),
                "start": In(1),
                "gives_result": In(1, init=1),
                "busy": Out(1),
                "done": Out(1),
                "acknowledge": In(1),
                "result_word": In(range(records.result.words)),
                "value": Out(32),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        row = [Signal(32, name=f"row_{k}") for k in range(self.records.row.words)]
        result = [Signal(32, name=f"result_{k}") for k in range(self.records.result.words)]
        for k, word in enumerate(row):
            with m.If(self.store & (self.row_word == k)):
                m.d.sync += word.eq(self.data)
        m.d.comb += [self.rows.payload.eq(Cat(row)), self.results.ready.eq(1)]
        m.d.sync += self.value.eq(choose(self.result_word, result))

        with m.If(self.rows.ready):
            m.d.sync += self.rows.valid.eq(0)
        with m.If(self.rows.ready & self.rows.valid & ~self.gives_result):
            m.d.sync += self.busy.eq(0)
        with m.If(self.start):
            m.d.sync += [self.rows.valid.eq(1), self.busy.eq(1)]
        with m.If(self.start | self.acknowledge):
            m.d.sync += self.done.eq(0)
        with m.If(self.results.valid):
            m.d.sync += [Cat(result).eq(self.results.payload), self.busy.eq(0), self.done.eq(1)]
        return m
