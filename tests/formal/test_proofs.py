"""Each proof, and each proof failing once the logic that it is about is broken."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import pytest

from tests.formal import axi, properties, wishbone
from tests.formal.prover import Proof
from tlu.hdl import arithmetic, timing
from tlu.settings import CoreSettings
from tlu.spec.formats import Format
from tlu.spec.stages import Comparison, Tables

pytestmark = pytest.mark.slow


def small(**options):
    tiny = {"inputs": 1, "input_format": Format(2, 0), "weight_format": Format(3, 0)}
    return CoreSettings(**tiny | options, counter_width=2)


class Job(NamedTuple):
    claims: Callable[..., Proof]
    settings: CoreSettings | None
    mode: str
    clocks: int
    only: tuple[str, ...] = ()


def engine(**options):
    settings = small(**options)
    return Job(properties.engine, settings, "prove", timing.latency(settings) - 1)


ROUNDING = {"input_format": Format(3, 1), "weight_format": Format(4, 1), "rate": Fraction(1, 2)}
NEAR_THE_ENDS = small(pipeline=4, init=((3, -4),))
FOLDED = small(inputs=2, lanes=1, init=((3, -4, 1),))
LOOKAHEAD = small(lookahead=True, init=((3, -4),))
SHALLOW_LOOKAHEAD = small(lookahead=True, pipeline=2, init=((3, -4),))
WIRING = Comparison(0, 0, 0, -1), Comparison(0, 1, 0, 0)
TABLES = small(tables=Tables(1, WIRING), lanes=1, init=((3, -4, 1, 0),))
HEBB = replace(TABLES, rule="hebb", floor=3, init=((3, -4, 1, 0), (0, 2, 2, -1)))
JOBS = {
    "depth 1": engine(pipeline=1, tie=1, **ROUNDING),
    "depth 2": engine(pipeline=2, inputs=2, margin=Fraction(1), threshold=Fraction(1)),
    "depth 3": engine(pipeline=3, classes=3),
    "depth 4": engine(pipeline=4),
    "depth 6": engine(pipeline=6),
    "in logic": engine(inputs=2, input_format=Format(3, 0), logic_multipliers=True),
    # Its ring is long, so its two halves are proved apart.
    "lookahead, order": Job(properties.engine, SHALLOW_LOOKAHEAD, "prove", 1, ("order", "stall")),
    "lookahead, rule": Job(properties.engine, LOOKAHEAD, "prove", 12, ("rule", "weights")),
    "joint rule": engine(pipeline=3, classes=3, multiclass="joint"),
    "joint margin": engine(pipeline=2, classes=3, multiclass="joint", margin=Fraction(1)),
    "delta rule": engine(pipeline=3, rule="delta", rate=Fraction(1, 2)),
    "shell": Job(properties.shell, small(pipeline=4), "prove", 2),
    "Q8.8 update": Job(properties.weight_update, CoreSettings(inputs=8), "prove", 1),
    "whole": Job(properties.end_to_end, NEAR_THE_ENDS, "bmc", 12),
    "whole, covers": Job(properties.end_to_end, NEAR_THE_ENDS, "cover", 12),
    "batched": Job(properties.end_to_end, small(pipeline=2, batch=2), "bmc", 10),
    "folded": Job(properties.end_to_end, FOLDED, "bmc", 38),
    "folded, covers": Job(properties.end_to_end, FOLDED, "cover", 38),
    "tables": Job(properties.end_to_end, TABLES, "bmc", 39),
    "tables, covers": Job(properties.end_to_end, TABLES, "cover", 39),
    "Hebb's rule": Job(properties.end_to_end, HEBB, "bmc", 41),
    "Hebb's rule, covers": Job(properties.end_to_end, HEBB, "cover", 41),
    "AXI4-Lite": Job(lambda _: axi.lite_port(), None, "prove", 2),
    "AXI": Job(axi.whole, small(pipeline=1), "bmc", 10),
    "AXI, covers": Job(axi.whole, small(pipeline=1), "cover", 10),
    "beats": Job(lambda _: axi.beats(), None, "bmc", 9),
    "Wishbone port": Job(lambda _: wishbone.port(), None, "prove", 2),
    "Wishbone": Job(wishbone.whole, small(pipeline=1), "bmc", 11),
    "Wishbone, covers": Job(wishbone.whole, small(pipeline=1), "cover", 11),
}

# A job, the claim of it that must fail, and the wire that breaks it when stuck at a value.
SABOTAGE = [
    ("depth 4", "rule", "engine.replaying", 0),
    ("depth 4", "order", "engine.replay_left", 0),
    ("depth 4", "stall", "twin.pipeline.o__ready", 1),
    ("lookahead, rule", "rule", "engine.replay_left", 0),
    ("joint rule", "rule", "engine.pipeline.rival_s2_number", 0),
    ("shell", "counters", "core.count_updates.wrapped", 0),
    ("shell", "hold", "core.decision.o__ready", 1),
    ("shell", "exit", "core.skid.o__ready", 1),
    ("whole", "none lost", "core.skid.i__valid", 0),
    ("whole", "none repeated", "core.skid.i__valid", 1),
    ("batched", "rule", "core.scheduler.in_batch", 0),
    ("folded", "rule", "core.engine.ram.lane_0.write", 0),
    ("tables", "rule", "core.engine.ram.store", 0),
    ("Hebb's rule", "rule", "core.engine.ram.store", 0),
    ("AXI4-Lite", "responses hold", "lite.bus__bready", 1),
    ("AXI4-Lite", "asked first", "lite.bus__rready", 0),
    ("AXI", "tlast", "axi.tickets.r_data", 2),
    ("beats", "whole rows", "gatherer.i__tlast", 0),
    ("Wishbone port", "own answer", "port.wanted", 1),
]


@pytest.mark.parametrize("name", JOBS)
def test_it_holds(tmp_path, name):
    claims, settings, mode, clocks, only = JOBS[name]
    assert claims(settings).check(tmp_path, mode, clocks, only=only) == "PASS"


@pytest.mark.parametrize(("name", "claim", "wire", "value"), SABOTAGE)
def test_it_fails_on_broken_logic(tmp_path, name, claim, wire, value):
    # A bounded proof must see the fault within its own bound. An induction has none.
    claims, settings, mode, clocks, _ = JOBS[name]
    clocks = clocks if mode == "bmc" else 20
    verdict = claims(settings).check(tmp_path, "bmc", clocks, only=[claim], stuck=(wire, value))
    assert verdict == "FAIL"


def test_a_weight_that_wraps_is_found(tmp_path, monkeypatch):
    monkeypatch.setattr(arithmetic, "saturate", lambda value, width: (value[:width], 0))
    claims, settings, *_ = JOBS["Q8.8 update"]
    assert claims(settings).check(tmp_path, "bmc", 2, only=["no wrap"]) == "FAIL"
