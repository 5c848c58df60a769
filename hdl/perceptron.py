"""One unit that learns in one clock. Read this first, and `golden_model/perceptron.py` beside it.

`Core` gives the same results at a faster clock, and the proofs hold its engines to this file.
"""

from collections.abc import Sequence

from amaranth import Module, Mux, Signal, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out


class Perceptron(wiring.Component):
    """Gives `net` and `output` for `x` at once. If `learn` is high, it learns at the clock's edge.

    Every number is an integer. `start` has a weight for each input, and last the bias.
    With a `margin`, it also learns from a row whose net is that close to the threshold.
    """

    def __init__(
        self,
        start: Sequence[int],
        *,
        input_bits: int = 8,
        weight_bits: int = 16,
        rate: int = 1,
        threshold: int = 0,
        tie: int = 0,
        margin: int | None = None,
    ) -> None:
        self.rate, self.threshold, self.tie, self.margin = rate, threshold, tie, margin
        self.weights = [Signal(signed(weight_bits), init=w, name="weight") for w in start]
        super().__init__(
            {
                "x": In(data.ArrayLayout(signed(input_bits), len(start) - 1)),
                "target": In(1),
                "learn": In(1),
                "net": Out(signed(input_bits + weight_bits + len(start).bit_length())),
                "output": Out(1),
                "error": Out(signed(2)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        x = [*self.x, 1]  # the bias's input is always 1

        # net = w · x. Amaranth widens every sum and product, so nothing wraps.
        m.d.comb += self.net.eq(sum(w * x_j for w, x_j in zip(self.weights, x, strict=True)))
        above = self.net > self.threshold
        m.d.comb += self.output.eq(Mux(self.net == self.threshold, self.tie, above))

        m.d.comb += self.error.eq(self.target - self.output)
        if self.margin is not None:
            with m.If(abs(self.net - self.threshold) <= self.margin):  # it counts as wrong
                m.d.comb += self.error.eq(Mux(self.target, +1, -1))

        # w ← w + rate · (target − output) · x, and a weight stops at the end of its range.
        with m.If(self.learn):
            for w, x_j in zip(self.weights, x, strict=True):
                new = w + self.rate * self.error * x_j
                lowest, highest = -(2 ** (len(w) - 1)), 2 ** (len(w) - 1) - 1
                m.d.sync += w.eq(Mux(new > highest, highest, Mux(new < lowest, lowest, new)))
        return m
