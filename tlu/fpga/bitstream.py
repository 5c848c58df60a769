"""The trainer on a board's pins, as a bitstream."""

import bisect
import pkgutil
from dataclasses import replace
from typing import Any, NamedTuple

from amaranth import Elaboratable, Module
from amaranth.build import Attrs, Pins, Resource
from amaranth.lib import io

from tlu.build import costs
from tlu.build.parts import Board, Cells, Part
from tlu.errors import InputError, spelled
from tlu.fpga import budget, tools
from tlu.fpga.description import Description
from tlu.fpga.flow import Progress, Timing, open_flow, silently
from tlu.hdl.board import Top
from tlu.hdl.board.protocol import BAUD, MOST_WORDS, WORD, WORD_BYTES, words_per_row
from tlu.settings import CoreSettings

MOST_DEFAULT_ROWS = 4096
SHALLOWEST_DEFAULT_PIPELINE = 4
"""The delta rule's default takes a row in one clock, which would miss a board's timing."""
LUTS_AROUND_THE_CORE = 1400
"""About what the trainer and the link take."""


class Bitstream(NamedTuple):
    content: bytes
    cells: Cells
    timing: Timing
    clock_mhz: float


def plan(settings: CoreSettings, part: Part, rows: int | None) -> Description:
    """Share the part out between lanes and rows. By default, the rows get what is left."""
    described = len(Description(settings, MOST_DEFAULT_ROWS).encode()) // WORD_BYTES + MOST_WORDS
    memories = [(MOST_WORDS, WORD), (described, WORD)]
    if not settings.tables:  # the copy of the best weights
        weights = settings.spec.units * settings.spec.weights_per_unit
        memories.append((weights, settings.weight_format.width))
    fixed = sum(part.ram_blocks(*memory, at_most=True) for memory in memories)

    def blocks(rows: int) -> int:
        return fixed + part.ram_blocks(rows * words_per_row(settings), WORD, at_most=True)

    # The trainer keeps the start weights, and holds a row of its own.
    blank = settings.starting_from(None)
    beside = Cells(luts=LUTS_AROUND_THE_CORE + WORD * words_per_row(settings), ram_blocks=fixed)
    blank = budget.fitted(blank, part, beside)
    if blank.build.depth == 1 and not blank.pipeline:
        blank = replace(blank, pipeline=SHALLOWEST_DEFAULT_PIPELINE)
    spare = part.cells.ram_blocks - costs.least_cells(blank.spec, blank.build, part).ram_blocks
    wanted = rows or MOST_DEFAULT_ROWS
    capacity = bisect.bisect_right(range(1, wanted + 1), spare, key=blocks)
    if capacity < (rows or 1):
        fewer = [spelled("rows")] * bool(capacity)
        fewer += [spelled("tables"), spelled("table_bits")] if settings.tables else ["inputs"]
        raise InputError(
            f"beside this core the {part.title} has RAM for {capacity:,} rows: use "
            f"fewer {' or '.join(fewer)}, narrower formats or a larger board"
        )
    return Description(blank.starting_from(settings.init), capacity)


def build(
    description: Description, board: Board, seed: int = 1, progress: Progress = silently
) -> Bitstream:
    """Raises `InputError` unless the design fits and meets the board's clock."""
    try:
        platform = pkgutil.resolve_name(board.platform)()
    except ImportError:
        raise InputError(f"amaranth-boards is missing: {tools.HOW_TO_INSTALL}") from None
    clock, family = platform.default_clk_frequency, board.part.family
    tools.find(family.packer[0])
    with open_flow(board.part, progress) as flow:
        top = description.top(divisor=round(clock / BAUD))
        platform.prepare(OnPins(top, board), "top").extract(flow.folder)
        cells = flow.synthesize("read_rtlil top.il", top="top", counted="top")
        timing = flow.place(*family.board_options, "--freq", str(clock / 1e6), seed=seed)
        timing.require(clock / 1e6)
        flow.run("Packing the bitstream", *family.packer, "top.placed", "top.packed")
        return Bitstream((flow.folder / "top.packed").read_bytes(), cells, timing, clock / 1e6)


class OnPins(Elaboratable):
    def __init__(self, top: Top, board: Board) -> None:
        self.top, self.board = top, board

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.top = top = self.top
        uart = platform.request("uart", 0, dir="-")
        m.submodules.rx = rx = io.Buffer("i", uart.rx)
        m.submodules.tx = tx = io.Buffer("o", uart.tx)
        m.d.comb += [top.rx.eq(rx.i), tx.o.eq(top.tx)]
        for k, lit in enumerate(top.leds):
            m.submodules[f"led_{k}"] = led = io.Buffer("o", platform.request("led", k, dir="-"))
            m.d.comb += led.o.eq(lit)
        for k, pin in enumerate(self.board.held_high):
            levels = Attrs(IO_TYPE="LVCMOS33", DRIVE="4")
            platform.add_resources([Resource("held_high", k, Pins(pin, dir="o"), levels)])
            port = platform.request("held_high", k, dir="-")
            m.submodules[f"held_high_{k}"] = held = io.Buffer("o", port)
            m.d.comb += held.o.eq(1)
        return m
