"""The core's pins, clock by clock."""

from fractions import Fraction

import pytest
from amaranth.back import rtlil
from amaranth.sim import Simulator
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.strategies import formats, stimulus
from tlu.golden_model import GoldenModel
from tlu.hdl import Core, timing
from tlu.machine import in_order
from tlu.settings import CoreSettings
from tlu.spec.formats import Format

both_engines = pytest.mark.parametrize("lanes", [None, 2])


def simulate(core, bench):
    simulator = Simulator(core)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()


async def access(ctx, core, unit, index, data=None):
    for name, value in {
        "unit": unit,
        "index": index,
        "data": data or 0,
        "write": data is not None,
    }.items():
        ctx.set(getattr(core.w, name), value)
    ctx.set(core.w.valid, 1)
    (value,) = await ctx.tick().sample(core.w.value).until(core.w.ready)
    ctx.set(core.w.valid, 0)
    return value


@settings(max_examples=25)
@given(
    inputs=formats(),
    weights=formats(),
    depth=st.integers(1, 6),
    lookahead=st.booleans(),
    pauses=st.lists(st.tuples(st.booleans(), st.booleans()), max_size=7),
)
def test_the_weights_pass_through_the_sequential_values(inputs, weights, depth, lookahead, pauses):
    """At full speed too, the registers take each value that the rule gives, and no other."""
    lookahead = lookahead and depth > 1
    shape = CoreSettings(
        inputs=2, input_format=inputs, weight_format=weights, pipeline=depth, lookahead=lookahead
    )
    rows, _ = stimulus(shape, 20)
    golden, expected = GoldenModel(shape, compiled=False), [[0, 0, 0]]
    for k in range(20):
        golden.run(rows, in_order(20, learn=True)[k : k + 1])
        if (after := golden.read_weights()[0].tolist()) != expected[-1]:
            expected.append(after)

    core, seen, pauses = Core(shape), [[0, 0, 0]], [*pauses, (False, False)]

    async def bench(ctx):
        sent = clock = 0
        while sent < 20 or not ctx.get(core.idle):
            idle, stall = pauses[clock % len(pauses)]
            ctx.set(core.i.valid, sent < 20 and not idle)
            ctx.set(core.o.ready, not stall)
            if sent < 20:
                ctx.set(
                    core.i.payload,
                    {"x": rows.x[sent].tolist(), "target": int(rows.target[sent, 0]), "learn": 1},
                )
            *_, moved = await ctx.tick().sample(core.i.valid & core.i.ready)
            sent, clock = sent + moved, clock + 1
            if (now := [ctx.get(weight) for weight in core.engine.weights[0]]) != seen[-1]:
                seen.append(now)

    simulate(core, bench)
    assert seen == expected


@both_engines
def test_an_address_past_the_last_weight_is_harmless(lanes):
    core = Core(CoreSettings(inputs=2, classes=3, lanes=lanes))

    async def bench(ctx):
        addresses = [(unit, index) for unit in range(4) for index in range(4)]
        for unit, index in addresses:
            await access(ctx, core, unit, index, 10 * unit + index + 1)
        for unit, index in addresses:
            expected = 10 * unit + index + 1 if unit < 3 and index < 3 else 0
            assert await access(ctx, core, unit, index) == expected

    simulate(core, bench)


@both_engines
def test_a_write_waits_for_the_rows_inside_and_keeps_new_ones_out(lanes):
    core = Core(CoreSettings(inputs=3, lanes=lanes))

    async def bench(ctx):
        ctx.set(core.o.ready, 1)
        ctx.set(core.i.payload, {"x": [16, 0, 0], "target": 1, "learn": 1})
        ctx.set(core.i.valid, 1)
        await ctx.tick().until(core.i.ready)
        await access(ctx, core, 0, 0, -5)
        assert await access(ctx, core, 0, 0) == -5
        assert await access(ctx, core, 0, 3) == 256
        assert ctx.get(core.updates) == 1

    simulate(core, bench)


@pytest.mark.parametrize(
    ("options", "multipliers"),
    [
        ({}, 8),
        ({"logic_multipliers": True}, 0),
        ({"weight_format": Format(32, 8)}, 8),
        ({"rate": Fraction(1, 10), "margin": Fraction(3), "decay": 2, "max_shift": 4}, 8),
        ({"classes": 10, "lanes": 5}, 5),
        ({"rule": "delta", "rate": Fraction(1, 100)}, 16),
        ({"lookahead": True}, 24),
        ({"classes": 4}, 9),
        ({"classes": 10, "degree": 2, "lanes": 6}, 9),
        ({"classes": 3, "logic_multipliers": True}, 0),
    ],
)
def test_multipliers_are_only_where_two_variables_meet(options, multipliers):
    assert rtlil.convert(Core(CoreSettings(inputs=8, **options))).count("cell $mul") == multipliers


@pytest.mark.parametrize("options", [{}, {"batch": 2}, {"lanes": 1}, {"pipeline": 1}])
def test_the_counters_are_up_to_date_once_the_core_is_idle(options):
    core = Core(CoreSettings(inputs=2, rate=Fraction(100), margin=Fraction(9999), **options))

    async def bench(ctx):
        ctx.set(core.o.ready, 1)
        ctx.set(core.i.payload, {"x": [64, 64], "target": 1, "learn": 1})
        ctx.set(core.i.valid, 1)
        for _ in range(2):
            await ctx.tick().until(core.i.ready)
        ctx.set(core.i.valid, 0)
        while not ctx.get(core.idle):
            await ctx.tick()
        expected = 3 if "batch" in options else 5
        assert (ctx.get(core.updates), ctx.get(core.saturations)) == (2, expected)

    simulate(core, bench)


def test_a_plain_core_has_no_port_for_what_is_switched_off():
    core = Core(CoreSettings(inputs=2))
    rtlil.convert(core)
    assert list(core.i.payload.shape().members) == ["x", "target", "learn"]
    assert "clipped" not in core.signature.members


def test_a_large_core_is_folded_unless_a_depth_is_asked_for():
    assert timing.cycles_per_row(CoreSettings(inputs=784, classes=10), updating=False) > 100
    assert (
        timing.cycles_per_row(CoreSettings(inputs=784, classes=10, pipeline=4), updating=False) == 1
    )
