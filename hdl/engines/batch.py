"""The parallel engine with batches: the weights stand still until one ends."""

from amaranth import Const, Module, Signal, Value

from tlu.hdl import ports
from tlu.hdl.arithmetic import saturate
from tlu.hdl.chain import Timing
from tlu.hdl.engines.parallel import ParallelEngine
from tlu.hdl.pipeline import Carried, Pipeline


class BatchEngine(ParallelEngine):
    """Sums the steps beside the weights, and saturates on the clock after a batch's last row.

    Only the end of a batch replays, which costs `depth` clocks.
    """

    @property
    def timing(self) -> Timing:
        return Timing(latency=self.depth, fastest=1, slowest=self.depth + 1)

    @property
    def turn(self) -> int:
        return self.depth - 1

    def learn(
        self, m: Module, p: Pipeline, steps: Carried[list[list[Value]]]
    ) -> tuple[list[Value], Value]:
        ends_batch = self.replay.goes_on.now & self.replay.row.now.controls.last
        self.replay.start_after(ends_batch)
        settles = Signal()
        m.d.sync += settles.eq(self.o.ready & ends_batch)
        m.d.comb += self.busy.eq(settles)

        saturations, shape = [], ports.batch_sum_shape(self.spec)
        for unit, (weights, unit_steps) in enumerate(zip(self.weights, steps.now, strict=True)):
            adds = self.o.ready & self.moved[unit]
            for index, (weight, step) in enumerate(zip(weights, unit_steps, strict=True)):
                batch_sum = Signal(shape, init=weight.init, name=f"batch_sum_{unit}_{index}")
                narrowed, outside = saturate(batch_sum, len(weight), weight.name)
                self.store(m, weight, unit, index, (settles, narrowed))
                self.store(m, batch_sum, unit, index, (settles, narrowed), (adds, batch_sum + step))
                saturations.append(settles & outside)
        return saturations, Const(1)
