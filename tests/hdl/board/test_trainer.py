# amaranth: UnusedElaboratable=no
"""The stand-alone trainer against the golden model under the host's training loop."""

from dataclasses import replace

import numpy as np
import pytest
from amaranth.sim import Simulator
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.emitted import KINDS
from tests.strategies import cores, stimulus
from tlu.defaults import Settled
from tlu.defaults.plan import Plan
from tlu.errors import InputError, MismatchError
from tlu.fpga.remote import pack_rows
from tlu.hdl.board import Trainer
from tlu.hdl.board.protocol import Order, Outcome, State
from tlu.machine import Rows
from tlu.model import Model
from tlu.settings import CoreSettings
from tlu.training.board import compare, rehearse

CORNERS = np.array([[0, 0], [0, 16], [16, 0], [16, 16]])
AND, XOR = (Rows(CORNERS, np.array([y]).T) for y in ([0, 0, 0, 1], [0, 1, 1, 0]))


def on_chip(core, rows, plan, *, interrupted_after=0):
    trainer, results = Trainer(core, capacity=len(rows.x) + 1), []

    async def write_weights(ctx):
        for address, weight in enumerate(np.array(core.start_weights, object).flat):
            ctx.set(trainer.kept.address, address)
            ctx.set(trainer.kept.data, weight)
            ctx.set(trainer.kept.write, 1)
            await ctx.tick().until(trainer.kept.ready)
        ctx.set(trainer.kept.write, 0)

    async def bench(ctx):
        ctx.set(trainer.load.en, 1)
        for address, word in enumerate(np.frombuffer(pack_rows(core, rows), "<u4").tolist()):
            ctx.set(trainer.load.addr, address)
            ctx.set(trainer.load.data, word)
            await ctx.tick()
        ctx.set(trainer.load.en, 0)
        order = Order(len(rows.x), plan.epochs, plan.stops_early, plan.keep_best)
        for name, value in order._asdict().items():
            ctx.set(getattr(trainer, name), value)
        assert ctx.get(trainer.state) == State.IDLE

        if interrupted_after:
            ctx.set(trainer.run, 1)
            await ctx.tick().repeat(interrupted_after)
            ctx.set(trainer.run, 0)
            await ctx.tick()
            await write_weights(ctx)
        ctx.set(trainer.run, 1)
        for _ in range(50_000):
            await ctx.tick()
            if ctx.get(trainer.state) != State.TRAINING:
                break
        outcome = Outcome(*(ctx.get(getattr(trainer, name)) for name in Outcome._fields))
        weights = []
        for address in range(core.spec.units * core.spec.weights_per_unit):
            ctx.set(trainer.kept.address, address)
            ctx.set(trainer.kept.read, 1)
            await ctx.tick().until(trainer.kept.ready)
            weights.append(ctx.get(trainer.kept.value))
        results.extend([outcome, np.array(weights, object).reshape(core.spec.units, -1)])

    simulator = Simulator(trainer)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    return results


def in_the_golden_model(core, rows, plan):
    settled = Settled(model=Model.of_core(core), plan=plan, notes=(), why_wider=None)
    return rehearse(settled, rows)


@pytest.mark.slow
@settings(max_examples=20)
@given(core=cores(), count=st.integers(1, 7), seed=st.integers(0, 99), data=st.data())
def test_every_trainer_matches_the_golden_model(core, count, seed, data):
    core = replace(core.without_delay_line(), counter_width=32)
    rows, _ = stimulus(core, count, seed)
    if not core.spec.regression:
        rows = Rows(rows.x, rows.target % core.classes)
    plan = Plan(
        epochs=data.draw(st.sampled_from([4, 1])),
        stops_early=data.draw(st.booleans()),
        keep_best=not (core.spec.regression or core.tables) and not data.draw(st.booleans()),
    )
    compare(*on_chip(core, rows, plan), in_the_golden_model(core, rows, plan))


def test_stops_after_an_epoch_with_no_update():
    outcome, weights = on_chip(CoreSettings(inputs=2), AND, Plan())
    assert (outcome.state, outcome.epochs, outcome.kept_wrong) == (State.CONVERGED, 6, 0)
    assert (weights / 256).tolist() == [[2, 1, -2]]


def test_goes_on_to_the_limit_though_the_weights_repeat():
    core, plan = CoreSettings(inputs=2), Plan(epochs=9, keep_best=True)
    outcome, weights = on_chip(core, XOR, plan)
    expected = in_the_golden_model(core, XOR, plan)
    assert (outcome.state, outcome.epochs, expected.run.separable) == (State.AT_LIMIT, 9, False)
    compare(outcome, weights, expected)


def test_keeps_the_best_epoch_and_not_the_last():
    core = CoreSettings(inputs=3, classes=3, pipeline=6)
    rows, _ = stimulus(core, 40, seed=1)
    rows, plan = Rows(rows.x, rows.target % 3), Plan(epochs=4, keep_best=True)
    outcome, weights = on_chip(core, rows, plan)
    assert outcome.kept_epoch < outcome.epochs
    compare(outcome, weights, in_the_golden_model(core, rows, plan))


@pytest.mark.parametrize("clocks", [3, 17, 30, 45, 60])
@pytest.mark.parametrize("lanes", [1, 2])
def test_an_interrupted_run_leaves_no_trace(lanes, clocks):
    core, plan = CoreSettings(inputs=2, lanes=lanes, batch=3), Plan(epochs=2)
    compare(
        *on_chip(core, XOR, plan, interrupted_after=clocks), in_the_golden_model(core, XOR, plan)
    )


@pytest.mark.parametrize("interrupted_after", [0, 40, 131])
def test_tables_keep_their_last_weights_whatever_the_order_says(interrupted_after):
    core = KINDS["tables"]
    rows, _ = stimulus(core, 20, seed=2)
    rows, best, last = Rows(rows.x, rows.target % 3), Plan(epochs=3, keep_best=True), Plan(epochs=3)
    assert in_the_golden_model(core, rows, best).run.kept.number < 3
    result = on_chip(core, rows, best, interrupted_after=interrupted_after)
    compare(*result, in_the_golden_model(core, rows, last))


def test_a_window_is_refused():
    with pytest.raises(InputError, match="window cannot go with a board"):
        Trainer(KINDS["joint-window"], capacity=8)


def test_the_comparison_notices_each_figure_and_weight():
    core, plan = CoreSettings(inputs=2), Plan()
    (outcome, weights), expected = on_chip(core, AND, plan), in_the_golden_model(core, AND, plan)
    for name in set(Outcome._fields) - {"cycles"}:
        with pytest.raises(MismatchError, match=name):
            compare(outcome._replace(**{name: getattr(outcome, name) + 1}), weights, expected)
    weights[0, 1] += 128
    with pytest.raises(MismatchError, match=r"weight 1 of unit 0 is 1\.5 on the board and 1\.0 in"):
        compare(outcome, weights, expected)
