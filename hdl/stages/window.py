"""A delay line."""

from amaranth import Module, Signal, Value

from tlu.hdl import fields
from tlu.hdl.pipeline import Cut, Pipeline
from tlu.hdl.stages.stage import Stage


class WindowStage(Stage):
    """Keeps the latest rows side by side, the newest first. A reset zeroes them."""

    cuts = (Cut.FEATURES,)

    def transform(self, m: Module, p: Pipeline, x: list[Value]) -> list[Value]:
        window = [Signal(value.shape(), name=f"x_{k}") for k, value in enumerate(self.o.payload.x)]
        with m.If(self.valid.now & p.advance):
            m.d.sync += fields.assign(window, x + window[: -len(x)])
        p.cut(Cut.FEATURES)  # the window's own registers are this cut
        return window
