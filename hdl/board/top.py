"""What goes on a board: the trainer behind a serial port."""

import struct

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from tlu.hdl.arithmetic import choose, quotient, times
from tlu.hdl.board.link import Bridge
from tlu.hdl.board.protocol import BAUD, MAGIC, WORD, Order, Outcome, Region, State
from tlu.hdl.board.trainer import Trainer
from tlu.hdl.bus.registers import words_per_weight
from tlu.hdl.memories import read_rom
from tlu.settings import CoreSettings


class Top(wiring.Component):
    """Gives each `Region` of the link its meaning. A serial bit lasts `divisor` clocks.

    `description` is kept in ROM for the host. `leds[0]` blinks while the trainer is idle and is
    lit while it trains. `leds[1]` is lit if it converged, and blinks if it reached the limit.
    """

    def __init__(
        self, settings: CoreSettings, capacity: int, *, description: bytes, divisor: int
    ) -> None:
        self.trainer, self.bridge = Trainer(settings, capacity), Bridge(divisor)
        self.description = description
        super().__init__({"rx": In(1, init=1), "tx": Out(1, init=1), "leds": Out(2)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.trainer = trainer = self.trainer
        m.submodules.bridge = bridge = self.bridge
        bus = bridge.bus
        m.d.comb += [bridge.rx.eq(self.rx), self.tx.eq(bridge.tx)]

        def changes(region: Region) -> Value:
            """Nothing but `run` can change under a trainer that is running."""
            return bus.write & (bus.region == region) & ~trainer.run

        order = [getattr(trainer, name) for name in Order._fields]
        for offset, register in enumerate(order):
            with m.If(changes(Region.ORDER) & (bus.offset == offset)):
                m.d.sync += register.eq(bus.data)
        with m.If(bus.write & (bus.region == Region.RUN)):
            m.d.sync += trainer.run.eq(bus.data)
        m.d.comb += [
            trainer.load.addr.eq(bus.offset),
            trainer.load.data.eq(bus.data),
            trainer.load.en.eq(changes(Region.ROWS)),
        ]

        readable = {
            Region.DESCRIPTION: self._description(m),
            Region.ORDER: choose(bus.offset, order),
            Region.OUTCOME: choose(bus.offset, [getattr(trainer, n) for n in Outcome._fields]),
            Region.WEIGHTS: self._weights(m, changes(Region.WEIGHTS)),
        }
        with m.Switch(bus.region):
            for region, value in readable.items():
                with m.Case(region):
                    m.d.comb += bus.value.eq(value)
        self._show_state(m)
        return m

    def _description(self, m: Module) -> Value:
        content = MAGIC + struct.pack("<I", len(self.description)) + self.description
        words = [word for (word,) in struct.iter_unpack("<I", content + bytes(-len(content) % 4))]
        return read_rom(m, "description", WORD, words, self.bridge.bus.offset)

    def _weights(self, m: Module, writes: Value) -> Value:
        """A weight is written with its last word, and read with its sign extended."""
        bus, kept = self.bridge.bus, self.trainer.kept
        words = words_per_weight(self.trainer.settings)
        offset, word = bus.offset[: len(kept.address) + ceil_log2(words)], Signal(range(words))
        earlier, extended = Signal(WORD * (words - 1)), Signal(WORD * words)
        weight = Cat(earlier, bus.data)
        with m.If(writes & bus.ready):
            m.d.sync += earlier.eq(weight[WORD:])
        m.d.comb += [
            kept.address.eq(quotient(offset, words)),
            word.eq(offset - times(kept.address, words)),
            kept.data.eq(weight),
            kept.read.eq(bus.read & (bus.region == Region.WEIGHTS)),
            kept.write.eq(writes & (word == words - 1)),
            bus.ready.eq(kept.ready | ~(kept.read | kept.write)),
            extended.eq(kept.value),
        ]
        return choose(word, [extended.word_select(k, WORD) for k in range(words)])

    def _show_state(self, m: Module) -> None:
        timer = Signal(range(self.bridge.divisor * BAUD // 2))
        blink, state = timer[-1], self.trainer.state
        m.d.sync += [
            timer.eq(timer + 1),
            self.leds[0].eq((state == State.TRAINING) | (state == State.IDLE) & blink),
            self.leds[1].eq((state == State.CONVERGED) | (state == State.AT_LIMIT) & blink),
        ]
