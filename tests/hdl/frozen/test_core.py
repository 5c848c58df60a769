# amaranth: UnusedElaboratable=no
"""Frozen cores in Amaranth's simulator, against the golden model."""

import random
import warnings
from dataclasses import replace

import numpy as np
import pytest
from amaranth.sim import Simulator
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st

from tests import strategies
from tlu.errors import InputError
from tlu.golden_model import GoldenModel
from tlu.golden_model.classes import rejection
from tlu.hdl.core import Core
from tlu.hdl.frozen import FrozenCore, adders
from tlu.machine import Rows, in_order
from tlu.settings import CoreSettings
from tlu.spec.formats import Format

OPEN_CHOICES = dict.fromkeys(("lanes", "pipeline", "lookahead", "logic_multipliers"))


def frozen(settings, seed, **choices):
    """With weights of every size, or few enough kinds that nets tie, or with low bits to drop."""
    rng, held = random.Random(seed), settings.weight_format
    shape = settings.spec.units, settings.spec.weights_per_unit
    weights = strategies.values(rng, held, *shape)
    weights = rng.choice([weights, weights, np.sign(weights), weights // 4 * 4 * (held.width > 2)])
    init = tuple(map(tuple, weights.tolist()))
    return replace(settings, **OPEN_CHOICES | choices, frozen=True, init=init)


def simulate(core, x, *, pauses):
    """Each result, and the clocks on which rows went in and results came out."""
    rng, results, entered, left = random.Random(0), [], [], []
    most = 8 * (len(x) + 1) * (core.timing.latency + core.timing.slowest)

    async def bench(ctx):
        offering = False
        for clock in range(most):
            offering = len(entered) < len(x) and (offering or rng.random() >= pauses)
            taking = rng.random() >= pauses
            ctx.set(core.i.valid, offering)
            ctx.set(core.i.payload.x, x[len(entered) if offering else 0].tolist())
            ctx.set(core.o.ready, taking)
            if offering and ctx.get(core.i.ready):
                entered.append(clock)
                offering = False
            if taking and ctx.get(core.o.valid):
                left.append(clock)
                results.append(ctx.get(core.o.payload))
            if len(results) == len(x) // core.settings.spec.rows_per_result:
                return
            await ctx.tick()

    simulator = Simulator(core)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    return results, entered, left


def check(settings, rows, *, pauses=0.4):
    rows *= settings.spec.rows_per_result
    x = strategies.values(random.Random(1), settings.spec.inputs.format, rows, settings.inputs)
    unlabelled = Rows(x, np.zeros((rows, settings.nodes), object))
    golden = GoldenModel(settings, compiled=False).run(unlabelled, in_order(rows, learn=False))
    core = FrozenCore(settings)
    results, entered, left = simulate(core, x, pauses=pauses)
    if not settings.spec.regression:
        packed = [sum(c << k for k, c in enumerate(row)) for row in golden.classes.tolist()]
        assert [result.decision for result in results] == packed
    if settings.spec.regression or settings.show_nets:
        assert [list(result.net) for result in results] == golden.nets.tolist()
    for name, column in rejection(settings, golden.nets).items():
        assert [[result[name]] for result in results] == column.tolist()
    if not pauses and settings.frame:  # whose engine may start before the last count is in
        length = settings.frame.length
        # Scaling takes samples ahead of the kernels, so the last one may wait behind the others.
        assert left[0] - entered[0] <= core.timing.latency + (length - 1) * core.timing.slowest
        assert left[-1] - left[-2] <= length * core.timing.slowest
    elif not pauses:
        assert left[0] - entered[0] == core.timing.latency
        assert left[-1] - left[-2] == core.timing.slowest == core.timing.fastest


@pytest.mark.parametrize("goal", ["speed", "area"])
@examples(max_examples=50)
@given(strategies.cores(), st.integers(0, 999), st.booleans(), st.sampled_from([0, 0.4]))
def test_any_core_equals_the_golden_model(goal, settings, seed, show_nets, pauses):
    settings = frozen(settings, seed, optimize=goal, show_nets=show_nets)
    clocks = FrozenCore(settings).timing.slowest * settings.spec.rows_per_result
    check(settings, max(3, min(24, 600 // clocks)), pauses=pauses)


@pytest.mark.parametrize("lanes", [1, 2, 3, 7])
def test_tables_are_read_so_many_at_a_time(lanes):
    tables = strategies.tables(3, Format(8, 4), count=7, bits=2)
    settings = frozen(CoreSettings(inputs=3, classes=3, tables=tables), 0, lanes=lanes)
    assert FrozenCore(settings).timing.slowest == -(-7 // lanes)
    for pauses in (0, 0.4):
        check(settings, 30, pauses=pauses)


@pytest.mark.parametrize("goal", ["speed", "area"])
@pytest.mark.parametrize("classes", [2, 3, 5])
def test_ties_go_as_in_the_golden_model(goal, classes):
    narrow = CoreSettings(inputs=2, classes=classes, input_format="Q2.0", weight_format="Q2.0")
    for seed in range(4):
        check(frozen(narrow, seed, optimize=goal), 24)


@pytest.mark.parametrize("goal", ["speed", "area"])
def test_weights_that_are_all_zero_make_a_core(goal):
    check(CoreSettings(inputs=2, classes=3, init=((0,) * 3,) * 3, frozen=True, optimize=goal), 4)


def test_it_works_without_da4ml_and_says_so(monkeypatch):
    monkeypatch.setattr(adders, "can_share", lambda: False)
    settings = frozen(CoreSettings(inputs=4, classes=3), 0, show_nets=True)
    with pytest.warns(UserWarning, match=r"amaranth-tlu\[adders\]"):
        check(settings, 24)
    with warnings.catch_warnings(action="error", category=UserWarning):  # nothing is built here
        assert "none shared" in FrozenCore(settings).engine.summary


def test_by_default_it_takes_a_row_per_clock_if_that_fits():
    small, large = (frozen(CoreSettings(inputs=inputs, classes=10), 0) for inputs in (4, 400))
    assert (small.build.engine, large.build.engine) == ("adders", "serial")


def test_each_core_refuses_the_other_ones_settings():
    with pytest.raises(InputError, match="frozen=True"):
        FrozenCore(CoreSettings(inputs=2))
    with pytest.raises(InputError, match="FrozenCore"):
        Core(frozen(CoreSettings(inputs=2), 0))
