"""What the learning core and the frozen core have in common."""

from itertools import pairwise

from amaranth import Const, Module, ResetInserter, ResetSignal, Signal, Value
from amaranth.lib import wiring


class Chain(wiring.Component):
    """`parts` one after another. Each one's `o` feeds the next one's `i`, and the last's is `o`."""

    parts: dict[str, wiring.Component]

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
