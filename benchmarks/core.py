"""Rows per second on an ECP5-25F: Fmax from nextpnr, over simulated clocks per row."""

import functools
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np

from benchmarks.figures import Figure
from tlu.fpga import measure as fpga
from tlu.golden_model import GoldenModel
from tlu.hdl.verilog import FlatCore
from tlu.machine import Rows, in_order
from tlu.settings import CoreSettings
from tlu.sim.cxxrtl import CompiledSimulator
from tlu.spec.formats import Format

SEEDS = (1, 2, 3)
ROWS = 10_000
BARE_ONE_CLOCK = fpga.Design(
    (Path(__file__).parents[1] / "tests/sim/verify/one_clock.v").read_text(),
    "tlu_core",
    inputs={"rst": 1, "i_valid": 1, "i_x": 64, "i_target": 1, "i_learn": 1, "o_ready": 1},
    outputs={"i_ready": 1, "o_valid": 1, "o_class": 1},
)


@functools.cache
def placed_core(settings: CoreSettings) -> tuple[float, str]:
    return placed(fpga.Design.of(FlatCore(settings)))


def placed(design: fpga.Design) -> tuple[float, str]:
    """The median Fmax in MHz, and a description."""
    result = fpga.measure(design, seeds=SEEDS)
    assert result.timing
    megahertz, cells = result.timing.fmax_mhz, result.cells
    return megahertz, f"{megahertz:.1f} MHz, {cells.luts:,} LUTs, {cells.multipliers} multipliers"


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
    what: str, settings: CoreSettings, peer: tuple[float, str], goals: dict[float, dict[str, float]]
) -> Iterator[Figure]:
    """`goals` has a floor and an aim for each share of mistakes to measure."""
    megahertz, described = placed_core(settings)
    yield Figure(f"**{what}**", described, peer[1])
    for share, goal in goals.items():
        clocks = clocks_per_row(settings, with_mistakes(settings, share))
        ours = f"{megahertz / clocks:.1f} M rows/s"
        yield Figure(
            f"{share:.0%} mistakes",
            ours,
            f"{peer[0]:.1f}",
            round(megahertz / clocks / peer[0], 2),
            **goal,
        )


def measure() -> Iterator[Figure]:
    def one_clock(settings: CoreSettings) -> tuple[float, str]:
        return placed_core(replace(settings, pipeline=1))

    plain, bare = CoreSettings(inputs=8), placed(BARE_ONE_CLOCK)
    rare = {0.01: {"floor": 2.5, "aim": 3}, 0.08: {"floor": 1.8, "aim": 2.5}}
    often = {"floor": 1, "aim": 2}
    yield from race("8 inputs, beside its one-clock form", plain, one_clock(plain), rare)
    yield from race("the same, beside the bare design", plain, bare, rare | {0.5: {}})
    with_dsp = replace(plain, logic_multipliers=False)
    yield from race(
        "`--no-logic-multipliers`, beside the bare design", with_dsp, bare, {0.01: {}, 0.08: {}}
    )
    ahead = replace(plain, lookahead=True)
    yield from race("`--lookahead`, beside the bare design", ahead, bare, {0.5: often})

    ten = CoreSettings(inputs=2, classes=10)
    yield from race(
        "10 classes, 2 inputs, beside its one-clock form", ten, one_clock(ten), {0.5: often}
    )

    delta = CoreSettings(inputs=8, rule="delta", rate=Fraction(1, 64), weight_format=Format(16, 12))
    as_built = replace(delta, pipeline=delta.depth)
    yield from race(
        "stochastic delta, beside its one-clock form", as_built, one_clock(delta), {0.08: often}
    )

    batched = replace(delta, batch=256)
    megahertz, described = placed_core(batched)
    clocks = clocks_per_row(batched, with_mistakes(plain, 0.08))
    ours = f"{described}, {clocks:.2f} clocks per row"
    yield Figure("**delta in batches of 256**", ours, "", megahertz, " MHz", floor=120)
