"""Rows per second at set rates of update: Fmax from nextpnr, over simulated clocks per row."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np

from benchmarks.figures import Figure
from benchmarks.placement import THREE_SEEDS, Placement, placed, placed_core
from tlu.fpga.measure import Design
from tlu.golden_model import GoldenModel
from tlu.machine import Rows, in_order
from tlu.settings import CoreSettings
from tlu.sim.cxxrtl import CompiledSimulator

ROWS = 10_000
SHARES = (0.01, 0.4, 0.9)
BARE_ONE_CLOCK = Design(
    (Path(__file__).parents[1] / "tests/verify/one_clock.v").read_text(),
    "tlu_core",
    inputs={"rst": 1, "i_valid": 1, "i_x": 64, "i_target": 1, "i_learn": 1, "o_ready": 1},
    outputs={"i_ready": 1, "o_valid": 1, "o_class": 1},
)


def with_mistakes(settings: CoreSettings, share: float) -> Rows:
    """Random rows, labelled so that exactly this share of them are mistakes when they arrive."""
    random = np.random.default_rng(0)
    x = random.normal(0, 16, (ROWS, settings.inputs)).astype(np.int8)
    wrong = random.permutation(ROWS) < share * ROWS
    target = np.zeros((ROWS, 1), np.uint8)
    golden, one_row = GoldenModel(settings), in_order(1, learn=True)
    for k in range(ROWS):
        chosen = golden.look(Rows(x[k : k + 1], target[k : k + 1])).classes
        target[k] = (chosen + wrong[k]) % settings.classes
        golden.run(Rows(x[k : k + 1], target[k : k + 1]), one_row)
    return Rows(x, target)


def clocks_per_row(settings: CoreSettings, rows: Rows) -> float:
    with CompiledSimulator(settings) as hardware:
        hardware.run(rows, in_order(ROWS, learn=True))
    return hardware.cycles / ROWS


def race(
    what: str,
    settings: CoreSettings,
    peer: Placement,
    shares: Sequence[float] = SHARES,
    seeds: Sequence[int] = (1,),
    **goals: float,
) -> Iterator[Figure]:
    """The peer takes a row on every clock."""
    ours = placed_core(settings, seeds)
    yield Figure(f"**{what}**", str(ours), str(peer))
    for share in shares:
        speed = ours.megahertz / clocks_per_row(settings, with_mistakes(settings, share))
        shown = f"{speed:.1f} M rows/s", f"{peer.megahertz:.1f}"
        yield Figure(f"{share:.0%} of rows update", *shown, speed / peer.megahertz, **goals)


def measure() -> Iterator[Figure]:
    plain, bare = CoreSettings(inputs=8), placed(BARE_ONE_CLOCK, THREE_SEEDS)
    fastest = replace(plain, optimize="speed")
    yield from race("`--optimize speed`", fastest, bare, seeds=THREE_SEEDS, floor=2, aim=3)
    yield from race("the default", plain, bare, seeds=THREE_SEEDS)
    luts = placed_core(plain, THREE_SEEDS).cells.luts
    yield Figure("its size", "", "", luts, " LUTs", floor=1700, lower_is_better=True, digits=4)
    yield from race("`--logic-multipliers`", replace(plain, logic_multipliers=True), bare, [0.4])
    yield from race("`--optimize area`", replace(plain, optimize="area"), bare, [0.4])

    ten = CoreSettings(inputs=2, classes=10)
    one_clock = placed_core(replace(ten, pipeline=1))
    what = "2 inputs, 10 classes, `--optimize speed`, beside `--pipeline 1`"
    yield from race(what, replace(ten, optimize="speed"), one_clock, [0.4])

    delta = CoreSettings(inputs=8, rule="delta", rate=Fraction(1, 64), weight_format="Q4.12")
    what = "the delta rule in batches of 256, beside no batches"
    yield from race(what, replace(delta, batch=256), placed_core(delta), [1])
