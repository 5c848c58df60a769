"""The register table as hardware."""

from amaranth import Cat, Const, Module, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from tlu.hdl import ports
from tlu.hdl.arithmetic import choose, saturate
from tlu.hdl.axi.lite import ACCESS
from tlu.hdl.axi.registers import REGISTERS, Register, words_per_weight
from tlu.settings import CoreSettings


class Decoder(wiring.Component):
    """Serves each register. Those that the core drives or obeys are ports, in lower case.

    Only `WEIGHT` takes more than a clock, and only while `held`, when the core has nothing else
    to wait for. So no access ever depends on the streams.
    """

    def __init__(self, settings: CoreSettings) -> None:
        self.settings = settings
        members = {"access": In(ACCESS), "w": Out(ports.weight_port(settings.spec))}
        for register in REGISTERS:
            if register.highest:
                members[register.name.lower()] = Out(range(register.highest(settings) + 1))
            elif register.access != "rw" and not register.constant:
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
        for word, register in enumerate(REGISTERS):
            with (m.Elif if word else m.If)(access.word == word):
                if register.name == "WEIGHT":
                    self._serve_weight(m)
                else:
                    self._serve(m, register)
        with m.Else():
            m.d.comb += access.refused.eq(1)
        return m

    def _serve(self, m: Module, register: Register) -> None:
        access = self.access
        writing = access.valid & access.write & ~access.refused
        if register.constant:
            port = Const(register.constant(self.settings))
        else:
            port = getattr(self, register.name.lower())

        if register.access == "w":
            m.d.comb += [access.refused.eq(~access.write), port.eq(access.valid & access.write)]
            return
        m.d.comb += access.value.eq(port)
        if register.highest:
            too_high = _exceeds(access.data, register.highest(self.settings))
            m.d.comb += access.refused.eq(access.write & too_high)
            with m.If(writing):
                m.d.sync += port.eq(access.data)
        else:
            m.d.comb += access.refused.eq(access.write)

    def _serve_weight(self, m: Module) -> None:
        """The lower words of a wide weight wait here, and all are stored with the highest."""
        access, w, words = self.access, self.w, words_per_weight(self.settings)
        _, too_wide = saturate(self._written, len(w.data))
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
