"""A core is a chain of blocks, joined by streams."""

import math
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from amaranth import Const, Module, ResetInserter, ResetSignal, Signal, Value
from amaranth.hdl import ShapeLike
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from tlu.hdl import fields
from tlu.hdl.pipeline import Cut, Pipeline


class Timing(NamedTuple):
    """In clocks, while rows keep coming and results are taken."""

    latency: int
    """from a row going in to its result being valid, if nothing is in its way"""
    fastest: int
    """from one row to the next, when none updates"""
    slowest: int
    """the same when it updates, ends a batch or saturates"""


class Block(wiring.Component):
    """Takes a stream of `source` on `i`, and gives a stream of `result` on `o`."""

    latency = 0
    clocks_per_row = 1
    rows_per_result = 1

    def __init__(self, source: ShapeLike, result: ShapeLike, **more_ports: wiring.Member) -> None:
        i, o = stream.Signature(source), stream.Signature(result)
        super().__init__({"i": In(i), "o": Out(o), **more_ports})

    @property
    def timing(self) -> Timing:
        return Timing(self.latency, self.clocks_per_row, self.clocks_per_row)

    def new_pipeline(self, m: Module, cuts: Iterable[Cut]) -> Pipeline:
        """Every stage of it waits while a result does."""
        return Pipeline(m, cuts, advance=~self.o.valid | self.o.ready)


class Chain(Block):
    """`parts` one after another. Each one's `o` feeds the next one's `i`, and the last's is `o`."""

    parts: dict[str, Block]

    @property
    def timing(self) -> Timing:
        """The slowest part sets the pace. Parts after a frame's stage work once for each frame."""
        latency, fastest, slowest, rows = 0, 1, 1, 1
        for part in self.parts.values():
            latency += part.timing.latency
            fastest = max(fastest, math.ceil(part.timing.fastest / rows))
            slowest = max(slowest, math.ceil(part.timing.slowest / rows))
            rows *= part.rows_per_result
        return Timing(latency, fastest, slowest)

    def join(self, m: Module, *, power_up_clocks: int) -> Value:
        """Add the parts to `m`, held in reset for their first clocks. Returns whether they run."""
        awake = awake_after(m, power_up_clocks)
        for name, part in self.parts.items():
            m.submodules[name] = ResetInserter(~awake)(part) if power_up_clocks else part
        for upstream, downstream in pairwise(self.parts.values()):
            wiring.connect(m, upstream.o, downstream.i)
        *_, last = self.parts.values()
        wiring.connect(m, last.o, wiring.flipped(self.o))
        return awake & ~ResetSignal(allow_reset_less=True)


def awake_after(m: Module, clocks: int) -> Value:
    """Rises so many clocks, a power of two, after the FPGA is configured. No reset lowers it."""
    if not clocks:
        return Const(1)
    age = Signal(range(clocks + 1), name="power_up_timer", reset_less=True)
    with m.If(~age[-1]):
        m.d.sync += age.eq(age + 1)
    return age[-1]


class SkidBuffer(Block):
    """Passes on a result per clock from `front`, and keeps one in `spare` if the next part stalls.

    Every output comes straight from a register.
    """

    latency = 1

    def __init__(self, shape: ShapeLike) -> None:
        super().__init__(shape, shape)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        spare_empty = Signal(init=1)
        arriving = fields.unpack(self.i.payload)
        spare, front = (fields.registers_like(arriving, name) for name in ("spare", "front"))
        m.d.comb += self.i.ready.eq(spare_empty)
        m.d.comb += fields.assign(fields.unpack(self.o.payload), front)

        with m.If(spare_empty):
            m.d.sync += [*fields.assign(spare, arriving), spare_empty.eq(~self.i.valid)]
        with m.If(~self.o.valid | self.o.ready):
            m.d.sync += [
                *fields.assign(front, fields.either(spare_empty, arriving, spare)),
                self.o.valid.eq(self.i.valid | ~spare_empty),
                spare_empty.eq(1),
            ]
        return m
