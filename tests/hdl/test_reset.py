"""Tables keep their weights through a reset, so a reset must find them between two rows."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from amaranth import ClockDomain, Module
from amaranth.sim import Simulator

from tests.hdl.test_ports import access
from tests.strategies import tables
from tlu.golden_model import GoldenModel
from tlu.hdl import Core
from tlu.settings import CoreSettings
from tlu.spec.formats import Format

# Under so wide a margin every row updates, and weights that start at the top saturate.
JOINT = CoreSettings(
    inputs=2,
    classes=3,
    multiclass="joint",
    margin=Fraction(100),
    tables=tables(2, Format(8, 4), count=5, bits=1),
    weight_format=Format(4, 0),
    init=((7, 0) * 5, (0, 7) * 5, (0,) * 10),
    lanes=1,
)
DELTA = replace(
    JOINT, classes=2, multiclass="ovr", rule="delta", margin=None, init=JOINT.init[:1], lanes=2
)
ROWS = [([90, -70], 1), ([-100, 80], 0), ([100, 110], 1)]
AFTERWARDS = [-60, -90]


def outcomes(settings):
    """After no row, one row and so on: the weights, and the nets that they give a further row."""
    golden, found = GoldenModel(settings, compiled=False), []
    for row in [None, *ROWS]:
        if row:
            golden.step(*row)
        found.append((golden.read_weights().tolist(), golden.step(AFTERWARDS).nets))
    assert len({str(weights) for weights, _ in found}) == len(found)
    return found


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "reset_clocks", "takes_every", "then"),
    [
        (JOINT, 1, 1, "row"),
        (JOINT, 1, 7, "weights"),
        (DELTA, 3, 1, "weights"),
        (DELTA, 1, 5, "row"),
    ],
)
def test_a_reset_at_any_clock_leaves_whole_updates(settings, reset_clocks, takes_every, then):
    top, core, due, learned = Module(), Core(settings), outcomes(settings), set()
    top.domains.sync = domain = ClockDomain()
    top.submodules.core = core
    places = list(np.ndindex(np.shape(settings.init)))

    async def teach(ctx, clocks):
        """Returns the results that were taken. One is also taken at the reset's own edge."""
        sent = taken = 0
        for clock in range(clocks + reset_clocks):
            x, target = ROWS[min(sent, len(ROWS) - 1)]
            ctx.set(core.i.payload, {"x": x, "target": target, "learn": 1})
            ctx.set(core.i.valid, sent < len(ROWS))
            ctx.set(core.o.ready, clock % takes_every == 0)
            ctx.set(domain.rst, clock >= clocks)
            sent += ctx.get(core.i.valid & core.i.ready)
            taken += ctx.get(core.o.valid & core.o.ready)
            await ctx.tick()
        ctx.set(core.i.valid, 0)
        ctx.set(core.o.ready, 1)
        ctx.set(domain.rst, 0)
        return taken

    async def classify(ctx):
        ctx.set(core.i.payload, {"x": AFTERWARDS, "learn": 0})
        ctx.set(core.i.valid, 1)
        await ctx.tick().until(core.i.ready)
        ctx.set(core.i.valid, 0)
        (nets,) = await ctx.tick().sample(core.o.payload.net).until(core.o.valid)
        return list(nets)

    async def bench(ctx):
        latency, _, slowest = core.timing
        for clocks in range(latency + len(ROWS) * slowest + takes_every):
            taken = await teach(ctx, clocks)
            nets = await classify(ctx) if then == "row" else None
            weights = [await access(ctx, core, *place) for place in places]
            weights = np.reshape(weights, np.shape(settings.init)).tolist()
            outcome = weights, nets or await classify(ctx)
            assert outcome in due[taken:], f"a reset after {clocks} clocks"
            assert (ctx.get(core.updates), ctx.get(core.saturations)) == (0, 0)
            learned.add(due.index(outcome))
            for unit, index in np.argwhere(np.not_equal(weights, settings.init)).tolist():
                await access(ctx, core, unit, index, settings.init[unit][index])

    simulator = Simulator(top)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()
    assert learned == set(range(len(due)))
