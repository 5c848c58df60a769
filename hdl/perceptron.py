"""One unit that learns in one clock. Read this first, and `golden_model/perceptron.py` beside it.

`Core` gives the same results at a faster clock, and the proofs hold its engines to this file.
"""

from collections.abc import Sequence
from typing import ClassVar

from amaranth import Module, Mux, Signal, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from tlu.hdl.fields import named


class Perceptron(wiring.Component):
    """Gives `net` and `output` for `x` at once. If `learn` is high, it learns at the clock's edge.

    Every number is an integer. `start` has a weight for each input, and last the bias. The bias's
    input is `one`, which is 16 if the inputs count sixteenths. With a `margin`, the unit also
    learns from a row whose net is that close to the threshold.
    """

    # Comments for the Verilog, each above the signals whose names match.
    paragraphs: ClassVar = {
        "x_|.*net": "The net: each weight times its input, added up.",
        ".*output": "The decision.",
        "": "The weights and their update: add rate * error * x, and stop at the range's ends.",
    }

    def __init__(
        self,
        start: Sequence[int],
        *,
        input_bits: int = 8,
        weight_bits: int = 16,
        one: int = 1,
        rate: int = 1,
        threshold: int = 0,
        tie: int = 0,
        margin: int | None = None,
    ) -> None:
        self.one, self.rate = one, rate
        self.threshold, self.tie, self.margin = threshold, tie, margin
        names = [*(f"weight_{j}" for j in range(len(start) - 1)), "bias"]
        self.weights = [
            Signal(signed(weight_bits), init=w, name=n) for w, n in zip(start, names, strict=True)
        ]
        product_bits = weight_bits + max(input_bits, one.bit_length())
        super().__init__(
            {
                "x": In(data.ArrayLayout(signed(input_bits), len(start) - 1)),
                "target": In(1),
                "learn": In(1),
                "net": Out(signed(product_bits + len(start).bit_length())),
                "output": Out(1),
                "error": Out(signed(2)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        x = [*named(list(self.x), "x"), self.one]

        # net = w · x. Amaranth widens every sum and product, so nothing wraps.
        m.d.comb += self.net.eq(sum(w * x_j for w, x_j in zip(self.weights, x, strict=True)))
        fires = self.net >= self.threshold if self.tie else self.net > self.threshold
        m.d.comb += self.output.eq(fires)

        m.d.comb += self.error.eq(self.target - self.output)
        if self.margin is not None:
            with m.If(abs(self.net - self.threshold) <= self.margin):  # it counts as wrong
                m.d.comb += self.error.eq(Mux(self.target, +1, -1))

        # w ← w + rate · (target − output) · x, and a weight stops at the end of its range.
        with m.If(self.learn):
            for w, x_j in zip(self.weights, x, strict=True):
                new = named(w + self.rate * self.error * x_j, f"new_{w.name}")
                lowest, highest = -(2 ** (len(w) - 1)), 2 ** (len(w) - 1) - 1
                m.d.sync += w.eq(Mux(new > highest, highest, Mux(new < lowest, lowest, new)))
        return m
