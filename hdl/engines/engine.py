"""What every engine has in common."""

from amaranth import Module, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from tlu.hdl import ports
from tlu.hdl.chain import Block
from tlu.hdl.engines.commentary import paragraphs
from tlu.hdl.pipeline import Pipeline
from tlu.settings import CoreSettings


class Engine(Block):
    """Holds the weights, turns rows of features into nets, and learns. Each has a `timing`.

    i, o
        `rows`, and each row's nets from the weights that the row before it left.
    w
        The weight port. It is used only while no row is inside, and only for weights that exist.
    updated, saturated
        A pulse for each row that taught some unit, and a count of this clock's saturations.
    busy
        An update is still being made, though its row's nets have gone out.
    """

    pipeline: Pipeline
    """Set by `elaborate`, for `tlu.sim.clocks` to watch."""

    def __init__(self, settings: CoreSettings, rows: data.StructLayout) -> None:
        spec, build = settings.spec, settings.build
        self.spec, self.build, self.start = spec, build, settings.start_weights
        self.paragraphs = paragraphs(spec, in_ram=build.weights_in_ram)
        super().__init__(
            rows,
            ports.nets_layout(spec),
            w=In(ports.weight_port(spec)),
            updated=Out(1),
            saturated=Out(range(spec.units * (spec.features.size + 2) + 1)),
            busy=Out(1),
        )


def answer_after(
    m: Module, w: wiring.PureInterface, clocks: int, *, able: Value | int = 1
) -> Value:
    """Pulse `w.ready` so many clocks after a request. Bit `k` is high `k + 1` clocks after it."""
    since = Signal(clocks, name="since_request")
    m.d.sync += since.eq(since << 1 | w.valid & able & ~since.any())
    m.d.comb += w.ready.eq(since[-1])
    return since
