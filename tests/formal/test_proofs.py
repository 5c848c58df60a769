"""Each proof, and each proof failing once the logic that it is about is broken."""

import inspect
import textwrap
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import pytest

from tests.formal import axi, properties
from tests.formal.prover import Proof
from tlu.hdl import arithmetic
from tlu.hdl.axi.core import AxiCore
from tlu.hdl.axi.lite import LitePort
from tlu.hdl.counters import Counter
from tlu.hdl.folded import FoldedEngine
from tlu.hdl.parallel import ParallelEngine
from tlu.hdl.pipeline import Pipeline
from tlu.hdl.scheduler import Scheduler
from tlu.hdl.skid import SkidBuffer
from tlu.settings import CoreSettings
from tlu.spec.formats import Format


def small(**options):
    tiny = {"inputs": 1, "input_format": Format(2, 0), "weight_format": Format(3, 0)}
    return CoreSettings(**tiny | options, counter_width=2)


class Job(NamedTuple):
    claims: Callable[..., Proof]
    settings: CoreSettings | None
    mode: str
    clocks: int


def engine(**options):
    settings = small(**options)
    return Job(
        properties.engine, settings, "prove", settings.build.depth + 1 + settings.looks_ahead
    )


ROUNDING = {"input_format": Format(3, 1), "weight_format": Format(4, 1), "rate": Fraction(1, 2)}
NEAR_THE_ENDS = small(pipeline=4, init=((3, -4),))
FOLDED = small(inputs=2, lanes=1, init=((3, -4, 1),))
JOBS = {
    "depth 1": engine(pipeline=1, tie=1, **ROUNDING),
    "depth 2": engine(pipeline=2, inputs=2, margin=Fraction(1), threshold=Fraction(1)),
    "depth 3": engine(pipeline=3, classes=3),
    "depth 4": engine(pipeline=4),
    "depth 6": engine(pipeline=6),
    "in logic": engine(inputs=2, input_format=Format(3, 0), logic_multipliers=True),
    "lookahead": engine(pipeline=3, lookahead=True, init=((3, -4),)),
    "delta rule": engine(pipeline=3, rule="delta", rate=Fraction(1, 2)),
    "shell": Job(properties.shell, small(pipeline=4), "prove", 2),
    "Q8.8 update": Job(properties.weight_update, CoreSettings(inputs=8), "prove", 1),
    "whole": Job(properties.end_to_end, NEAR_THE_ENDS, "bmc", 12),
    "whole, covers": Job(properties.end_to_end, NEAR_THE_ENDS, "cover", 12),
    "batched": Job(properties.end_to_end, small(pipeline=2, batch=2), "bmc", 10),
    "folded": Job(properties.end_to_end, FOLDED, "bmc", 38),
    "AXI4-Lite": Job(lambda _: axi.lite_port(), None, "prove", 2),
    "AXI": Job(axi.whole, small(pipeline=1), "bmc", 10),
    "AXI, covers": Job(axi.whole, small(pipeline=1), "cover", 10),
}

# A job, the claim of it that must fail, and the edit to the hardware's source that breaks it.
SABOTAGE = [
    ("depth 4", "rule", ParallelEngine.elaborate, "stale = self._moved.any()", "stale = 0"),
    ("depth 4", "order", ParallelEngine.elaborate, "depth - 2", "depth - 3"),
    ("depth 4", "stall", Pipeline.at, "self._advance", "1"),
    ("lookahead", "rule", ParallelEngine.elaborate, "Cat(saturations).any()", "0"),
    ("shell", "counters", Counter.elaborate, "Mux(wrapped,", "Mux(0,"),
    ("shell", "hold", Pipeline.between.__func__, "~o.valid | o.ready", "1"),
    ("shell", "exit", SkidBuffer.elaborate, "~self.i.valid", "1"),
    ("Q8.8 update", "no wrap", arithmetic.saturate, "signs.any() & ~signs.all()", "Const(0)"),
    ("whole", "none lost", SkidBuffer.elaborate, "self.i.valid | ~", "~"),
    ("whole", "none repeated", ParallelEngine.elaborate, "turn) & ~replaying", "turn)"),
    ("batched", "rule", Scheduler.elaborate, "settings.batch - 1", "0"),
    ("folded", "rule", FoldedEngine._update, "Cat(stores)", "0"),
    ("AXI4-Lite", "responses hold", LitePort.elaborate, "If(bus.bready)", "If(1)"),
    ("AXI4-Lite", "asked first", LitePort.elaborate, "If(bus.rready)", "If(0)"),
    ("AXI", "tlast", AxiCore._join_handshakes, "rows.tvalid & rows.tready", "rows.tready"),
]


@pytest.mark.parametrize("name", JOBS)
def test_it_holds(tmp_path, name):
    claims, settings, mode, clocks = JOBS[name]
    assert claims(settings).check(tmp_path, mode, clocks) == "PASS"


@pytest.mark.parametrize(
    ("name", "claim", "function", "old", "new"),
    [pytest.param(*case, id=f"{case[0]}: {case[1]}") for case in SABOTAGE],
)
def test_it_fails_on_broken_logic(tmp_path, monkeypatch, name, claim, function, old, new):
    source, edited = textwrap.dedent(inspect.getsource(function)), {}
    assert old in source, "the hardware's source has changed: update SABOTAGE"
    exec(source.replace("@classmethod", "").replace(old, new), function.__globals__, edited)
    monkeypatch.setattr(function, "__code__", edited[function.__name__].__code__)

    # A bounded proof must see the fault within its own bound. An induction has none.
    claims, settings, mode, clocks = JOBS[name]
    clocks = clocks if mode == "bmc" else 20
    assert claims(settings).check(tmp_path, "bmc", clocks, only=claim) == "FAIL"
