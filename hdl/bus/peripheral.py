"""The core with its registers, on no bus in particular."""

from dataclasses import replace

from amaranth import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from tlu.hdl import fields
from tlu.hdl.arithmetic import choose
from tlu.hdl.bus.decoder import ACCESS, Decoder
from tlu.hdl.bus.records import Records
from tlu.hdl.core import Core
from tlu.hdl.counters import add_counter
from tlu.settings import CoreSettings


class Peripheral(wiring.Component):
    """A core, its registers and a mailbox. A bus adds its protocol, and joins up the streams.

    ::

                        ┌─▶ Mailbox ─▶ mailed     i ─▶ Core ─▶ o     replies ─▶ Mailbox
        access ◀─▶ Decoder ◀───────── weights, counters ─┘

    i, o
        Rows into the core and results out of it, as `records`. `HOLD` stops the rows.
    mailed, replies
        Rows that were written to the registers, and the results of those rows alone.
    irq
        High while `DONE` and `IRQ_ENABLE` are both 1.
    short_row
        A pulse for each row that the bus dropped, to be counted.
    """

    def __init__(self, settings: CoreSettings, records: Records) -> None:
        self.settings = replace(settings, counter_width=min(settings.counter_width, 32))
        self.records, self.core = records, Core(self.settings)
        rows, results = stream.Signature(records.row.bits), stream.Signature(records.result.bits)
        super().__init__(
            {
                "access": In(ACCESS),
                "i": In(rows),
                "o": Out(results),
                "mailed": Out(rows),
                "replies": In(results),
                "irq": Out(1),
                "short_row": In(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.core = core = self.core
        m.submodules.decoder = decoder = Decoder(self.settings, self.records)
        wiring.connect(m, wiring.flipped(self.access), decoder.access)
        wiring.connect(m, decoder.w, core.w)
        m.d.comb += decoder.held.eq(decoder.hold & core.idle)
        core.decision.floor = decoder.floor
        self._join_rows(m, decoder)
        self._join_results(m)
        self._join_mailbox(m, decoder)
        self._join_counters(m, decoder)
        return m

    def _join_rows(self, m: Module, decoder: Decoder) -> None:
        settings, entrance = self.settings, self.core.i
        m.d.comb += entrance.valid.eq(self.i.valid & ~decoder.hold)
        m.d.comb += self.i.ready.eq(entrance.ready & ~decoder.hold)

        row = fields.unpack(entrance.payload)
        slots = {member.name: member.slots(self.i.payload) for member in self.records.row.members}
        if settings.nodes == 1 and not settings.spec.regression:
            # Cut to the core's port, an index far past the last class could pass for a real one.
            overflows = slots["target"][0][len(row["target"]) :].any()
            slots["learn"] = [fields.named(slots["learn"][0][0] & ~overflows, "learn")]
        fields.drive(m, entrance.payload.x, slots.pop("x"))
        for name, values in slots.items():
            m.d.comb += fields.assign(row[name], values)
        if settings.max_shift:
            m.d.comb += row["shift"].eq(decoder.shift)

    def _join_results(self, m: Module) -> None:
        m.d.comb += [self.o.valid.eq(self.core.o.valid), self.core.o.ready.eq(self.o.ready)]
        result = fields.unpack(self.core.o.payload)
        for member in self.records.result.members:
            m.d.comb += fields.assign(member.slots(self.o.payload), result[member.name])

    def _join_mailbox(self, m: Module, decoder: Decoder) -> None:
        m.submodules.mailbox = mailbox = Mailbox(self.records)
        wiring.connect(m, mailbox.rows, wiring.flipped(self.mailed))
        wiring.connect(m, wiring.flipped(self.replies), mailbox.results)
        m.d.comb += [
            mailbox.row_word.eq(decoder.row_word),
            mailbox.data.eq(self.access.data),
            mailbox.store.eq(decoder.row),
            mailbox.start.eq(decoder.start),
            mailbox.gives_result.eq(self.core.scheduler.gives_result),
            decoder.in_frame.eq(self.core.scheduler.in_frame),
            mailbox.acknowledge.eq(decoder.acknowledge),
            mailbox.result_word.eq(decoder.result_word),
            decoder.result.eq(mailbox.value),
            decoder.busy.eq(mailbox.busy),
            decoder.done.eq(mailbox.done),
            self.irq.eq(mailbox.done & decoder.irq_enable),
        ]

    def _join_counters(self, m: Module, decoder: Decoder) -> None:
        core = self.core
        m.d.comb += core.clear.eq(decoder.clear)
        m.d.comb += [getattr(decoder, name).eq(getattr(core, name)) for name in core.counters]
        if self.records.row.beats > 1:
            count = decoder.short_rows[: self.settings.counter_width]
            add_counter(m, "short_rows", self.short_row, count, decoder.clear)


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
