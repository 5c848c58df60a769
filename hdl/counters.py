"""Counting."""

from collections.abc import Sequence

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from tlu.hdl.arithmetic import total
from tlu.hdl.fields import named


def count_later(m: Module, flags: Sequence[Value], when: Value | int, *, clocks: int = 1) -> Value:
    """How many of `flags` were high one clock ago, if `when` was. Many flags need two clocks."""
    size, counts = 32 // clocks, []
    for start in range(0, len(flags), size):
        word = Cat(flags[start : start + size])
        flagged = Signal(len(word), name=f"flagged_{start}")
        m.d.sync += flagged.eq(Mux(when, word, 0))
        count = total(list(flagged))
        if clocks == 2:
            counted = Signal(range(len(word) + 1), name=f"counted_{start}")
            m.d.sync += counted.eq(count)
            count = counted
        counts.append(count)
    return total(counts)


def count_round(m: Module, counter: Signal, modulus: int) -> Value:
    """Step `counter` up to `modulus - 1` and then back to 0. Returns whether it is at the top."""
    at_the_top = counter == modulus - 1
    m.d.sync += counter.eq(Mux(at_the_top, 0, counter + 1))
    return at_the_top


class Counter(wiring.Component):
    """Adds `events` to `count`, two clocks later, and stays at its highest value.

    `clear` zeroes the count, but not the events that are still on their way to it.
    """

    def __init__(self, *, width: int, events_width: int) -> None:
        super().__init__({"events": In(events_width), "clear": In(1), "count": Out(width)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        arrived = Signal.like(self.events)
        m.d.sync += arrived.eq(self.events)
        # Stopping the count at its top would lengthen the carry's path. So a flag masks a wrap.
        wrapping = Signal.like(self.count)
        wrapped = Signal()
        exact = named(Mux(self.clear, arrived, wrapping + arrived), "exact")
        m.d.sync += [
            wrapping.eq(exact),
            wrapped.eq(wrapped & ~self.clear | exact[len(wrapping) :].any()),
        ]
        m.d.comb += self.count.eq(Mux(wrapped, -1, wrapping))
        return m


def add_counter(m: Module, name: str, events: Value, count: Value, clear: Value | int = 0) -> None:
    """Drive `count` from a `Counter` of its own."""
    m.submodules[name] = counter = Counter(width=len(count), events_width=len(events))
    m.d.comb += [counter.events.eq(events), counter.clear.eq(clear), count.eq(counter.count)]
