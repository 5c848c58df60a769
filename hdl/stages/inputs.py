"""From samples as they arrive to a row of inputs: scaling a converter's codes, and a delay line."""

from amaranth import Module, Signal, Value
from amaranth.lib.wiring import Out

from tlu.hdl import fields
from tlu.hdl.arithmetic import places_of, round_off, saturate, times
from tlu.hdl.counters import count_later
from tlu.hdl.pipeline import Cut, Pipeline
from tlu.hdl.stages.stage import Layouts, Stage
from tlu.spec.stages import RawScaling


class ScalingStage(Stage):
    """Applies each input's offset and gain. `clipped` counts the inputs that then do not fit."""

    cuts = (Cut.CENTRED, Cut.SCALED, Cut.FEATURES)

    def __init__(self, layouts: Layouts, scaling: RawScaling) -> None:
        self.scaling = scaling
        super().__init__(layouts, clipped=Out(range(layouts.source.length + 1)))

    def transform(self, m: Module, p: Pipeline, x: list[Value]) -> list[Value]:
        input_format = self.scaling.format
        gains = [gain * input_format.one for gain in self.scaling.gains]

        x = [code - offset for code, offset in zip(x, self.scaling.offsets, strict=True)]
        x = p.register(x, "centred", Cut.CENTRED)

        x = [times(value, gain.numerator) for value, gain in zip(x, gains, strict=True)]
        x = p.register(x, "scaled", Cut.SCALED)

        x = [round_off(value, places_of(gain)) for value, gain in zip(x, gains, strict=True)]
        narrowed = (saturate(value, input_format.width, f"x_{k}") for k, value in enumerate(x))
        inputs, clipped = zip(*narrowed, strict=True)
        m.d.comb += self.clipped.eq(count_later(m, clipped, when=self.valid.now & p.advance))
        return p.register(list(inputs), "x", Cut.FEATURES)


class WindowStage(Stage):
    """Keeps the latest rows side by side, the newest first. A reset zeroes them."""

    cuts = (Cut.FEATURES,)

    def transform(self, m: Module, p: Pipeline, x: list[Value]) -> list[Value]:
        window = [Signal(value.shape(), name=f"x_{k}") for k, value in enumerate(self.o.payload.x)]
        with m.If(self.valid.now & p.advance):
            m.d.sync += fields.assign(window, x + window[: -len(x)])
        p.cut(Cut.FEATURES)  # the window's own registers are this cut
        return window
