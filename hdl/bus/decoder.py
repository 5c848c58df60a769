"""The register table as hardware."""

from amaranth import Cat, Const, Module, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from tlu.hdl import ports
from tlu.hdl.arithmetic import choose, saturate
from tlu.hdl.bus.records import Records
from tlu.hdl.bus.registers import ADDRESS_BITS, Register, register_table, words_per_weight
from tlu.hdl.counters import count_round
from tlu.settings import CoreSettings

ACCESS = wiring.Signature(
    {
        **{"valid": Out(1), "write": Out(1), "word": Out(ADDRESS_BITS - 2), "data": Out(32)},
        **{"ready": In(1), "value": In(32), "refused": In(1)},
    }
)
"""What a bus asks of the registers. It holds until `ready`, which comes with `value` and `refused`.

`valid` is then low for a clock at least.
"""


class Decoder(wiring.Component):
    """Serves each register. Each that is not constant has a port, named in lower case.

    The port of an "rw" register has what was written, that of an "r" register gives what is read,
    and that of a "w" register pulses when it is written.

    Only `WEIGHT` takes more than a clock, and only while `held`, when the core has nothing else
    to wait for. So no access ever depends on the streams.
    """

    def __init__(self, settings: CoreSettings, records: Records) -> None:
        self.settings, self.records = settings, records
        self.table = register_table(settings, records)
        members = {"access": In(ACCESS), "w": Out(ports.weight_port(settings.spec))}
        for register in self.table.values():
            if register.highest is not None:
                members[register.name.lower()] = Out(
                    range(register.highest + 1), init=register.start
                )
            elif register.access != "rw" and register.constant is None:
                members[register.name.lower()] = In(32) if register.access == "r" else Out(1)
        super().__init__(members)
        words = range(words_per_weight(settings) - 1)
        self._lower = [Signal(32, name=f"lower_word_{k}") for k in words]
        self._written = Cat(*self._lower, self.access.data).as_signed()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        access = self.access
        m.d.comb += [
            access.ready.eq(1),
            self.w.write.eq(access.write),
            self.w.unit.eq(self.unit),
            self.w.index.eq(self.index),
            self.w.data.eq(self._written),
        ]
        with m.Switch(access.word):
            for offset, register in self.table.items():
                with m.Case(offset // 4):
                    self._serve(m, register)
            with m.Default():
                m.d.comb += access.refused.eq(1)

        with m.If(self.row):
            count_round(m, self.row_word, self.records.row.words)
        with m.If(self.start):
            m.d.sync += [self.row_word.eq(0), self.result_word.eq(0)]
        return m

    def _port(self, register: Register) -> Signal:
        return getattr(self, register.name.lower())

    def _serve(self, m: Module, register: Register) -> None:
        if register.name == "WEIGHT":
            self._serve_weight(m)
        elif register.highest is not None:
            self._serve_setting(m, register.highest, self._port(register))
        elif register.access == "r":
            self._serve_reading(m, register)
        else:
            self._serve_command(m, register)

    def _serve_setting(self, m: Module, highest: int, port: Signal) -> None:
        access = self.access
        too_high = _exceeds(access.data, highest)
        m.d.comb += [access.value.eq(port), access.refused.eq(access.write & too_high)]
        with m.If(access.valid & access.write & ~too_high):
            m.d.sync += port.eq(access.data)

    def _serve_reading(self, m: Module, register: Register) -> None:
        access = self.access
        value = self._port(register) if register.constant is None else register.constant
        m.d.comb += [access.value.eq(value), access.refused.eq(access.write)]
        if register.name == "RESULT":
            with m.If(access.valid & ~access.write):
                count_round(m, self.result_word, self.records.result.words)

    def _serve_command(self, m: Module, register: Register) -> None:
        """A write-only register reads as 0, since a wider bus may read it with its neighbour."""
        access = self.access
        refused = self.busy[0] if register.name in ("ROW", "START") else Const(0)
        m.d.comb += [
            access.refused.eq(access.write & refused),
            self._port(register).eq(access.valid & access.write & ~refused),
        ]

    def _serve_weight(self, m: Module) -> None:
        """The lower words of a wide weight wait here, and all are stored with the highest."""
        access, w, words = self.access, self.w, words_per_weight(self.settings)
        _, too_wide = saturate(self._written, len(w.data), "weight")
        extended = Signal(signed(32 * words))
        waits = access.write & (self.word != words - 1)
        m.d.comb += [
            extended.eq(w.value),
            access.value.eq(choose(self.word, [extended.word_select(k, 32) for k in range(words)])),
        ]
        with m.If(w.valid):
            m.d.comb += access.ready.eq(w.ready)
            m.d.sync += w.valid.eq(~w.ready)
        with m.Elif(~self.held[0] | access.write & ~waits & too_wide):
            m.d.comb += access.refused.eq(1)
        with m.Elif(waits):
            for k, word in enumerate(self._lower):
                with m.If(access.valid & (self.word == k)):
                    m.d.sync += word.eq(access.data)
        with m.Else():
            m.d.comb += access.ready.eq(0)
            m.d.sync += w.valid.eq(access.valid)


def _exceeds(value: Value, highest: int) -> Value:
    """`value > highest`, with a carry chain no longer than `highest`."""
    bits = highest.bit_length() + 1
    return value[bits:].any() | (value[:bits] > highest)
