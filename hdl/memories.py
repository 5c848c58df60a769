"""RAMs and ROMs, in the forms that synthesis maps to an FPGA's blocks."""

from collections.abc import Sequence
from typing import Any

from amaranth import Module, Value
from amaranth.hdl import ShapeLike
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out


class SimpleRam(wiring.Component):
    """`read_data` follows a `read` by a clock. A word cannot be read while it is being written."""

    def __init__(self, width: int, depth: int, init: Sequence[int] = ()) -> None:
        self._depth, self._init = depth, init
        super().__init__(
            {
                "read": In(1),
                "read_address": In(range(depth)),
                "read_data": Out(width),
                "write": In(1),
                "write_address": In(range(depth)),
                "write_data": In(width),
            }
        )

    def reads(self, address: Value, *, when: Value) -> list[Any]:
        return [self.read.eq(when), self.read_address.eq(address)]

    def writes(self, address: Value, word: Value, *, when: Value) -> list[Any]:
        return [self.write.eq(when), self.write_address.eq(address), self.write_data.eq(word)]

    def elaborate(self, platform: object) -> Module:
        m = Module()
        memory = Memory(shape=len(self.read_data), depth=self._depth, init=self._init)
        m.submodules.memory = memory
        read, write = memory.read_port(), memory.write_port()
        # With no read during a write to its word, synthesis adds no logic to order the two.
        collides = self.write & (self.write_address == self.read_address)
        m.d.comb += [
            read.en.eq(self.read & ~collides),
            read.addr.eq(self.read_address),
            self.read_data.eq(read.data),
            write.en.eq(self.write),
            write.addr.eq(self.write_address),
            write.data.eq(self.write_data),
        ]
        return m


def read_rom(
    m: Module, name: str, shape: ShapeLike, words: Sequence[Any], address: Value, when: Any = 1
) -> Any:
    """Add a ROM to `m`. Returns the word at `address`, a clock after `when` is high."""
    m.submodules[name] = rom = Memory(shape=shape, depth=len(words), init=words)
    port = rom.read_port()
    m.d.comb += [port.addr.eq(address), port.en.eq(when)]
    return port.data
