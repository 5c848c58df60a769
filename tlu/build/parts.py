"""The FPGAs and boards that the flow knows. Sizes are the data sheets'."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from tlu.build import Build
from tlu.errors import InputError


class Cells(NamedTuple):
    luts: int = 0
    """four-input LUTs, with those in carry chains and in distributed RAM"""
    flip_flops: int = 0
    multipliers: int = 0
    """DSP blocks"""
    ram_blocks: int = 0

    def plus(self, *others: "Cells") -> "Cells":
        return Cells(*map(sum, zip(self, *others, strict=True)))


CELL_NAMES = ("LUTs", "flip-flops", "DSP blocks", "RAM blocks")


@dataclass(frozen=True, kw_only=True)
class Family:
    name: str
    dsp_width: int
    least_dsp_product: int
    """Yosys builds narrower products from LUTs."""
    flip_flops_take_luts: bool
    """Whether a flip-flop with no logic before it still uses up a LUT."""
    times_dsp: bool
    """Whether nextpnr follows paths through DSP blocks."""
    with_dsp: str
    without_dsp: str
    ram_shapes: tuple[tuple[int, int], ...]
    """A block's depths and widths."""
    most_loose_bits: int
    """Yosys spends no RAM block on this many bits or fewer."""
    most_loose_rom_bits: int
    ram_wakes_after: int = 0
    """Clocks after configuration for which block RAM cannot be trusted."""
    primitives: Mapping[str, Cells]
    """What each primitive takes, by the start of its name."""
    board_options: tuple[str, ...]
    """Make nextpnr read a board's pins, and write `top.placed`."""
    packer: tuple[str, ...]
    suffix: str
    """of a bitstream's name"""


ECP5 = Family(
    name="ecp5",
    dsp_width=18,
    least_dsp_product=4,
    flip_flops_take_luts=False,
    times_dsp=True,
    with_dsp="",
    without_dsp="-nodsp",
    ram_shapes=((512, 36), (1024, 18), (2048, 9), (4096, 4), (8192, 2), (16384, 1)),
    most_loose_bits=2048,
    most_loose_rom_bits=2048,
    board_options=("--lpf", "top.lpf", "--textcfg", "top.placed"),
    packer=("ecppack", "--compress"),
    suffix=".bit",
    primitives={
        "LUT4": Cells(luts=1),
        "CCU2C": Cells(luts=2),
        "TRELLIS_DPR16X4": Cells(luts=6),
        "TRELLIS_FF": Cells(flip_flops=1),
        "MULT18X18D": Cells(multipliers=1),
        "DP16KD": Cells(ram_blocks=1),
        "PDPW16KD": Cells(ram_blocks=1),
    },
)
ICE40 = Family(
    name="ice40",
    dsp_width=16,
    least_dsp_product=11,
    flip_flops_take_luts=True,
    times_dsp=False,
    with_dsp="-dsp",
    without_dsp="",
    ram_shapes=((256, 16), (512, 8), (1024, 4), (2048, 2)),
    most_loose_bits=64,
    most_loose_rom_bits=1024,
    # It reads zero for about 3 µs. Amaranth's platforms wait 15, which this is at 68 MHz.
    ram_wakes_after=1024,
    board_options=("--pcf", "top.pcf", "--asc", "top.placed"),
    packer=("icepack",),
    suffix=".bin",
    primitives={
        "SB_LUT4": Cells(luts=1),
        "SB_DFF": Cells(flip_flops=1),
        "SB_MAC16": Cells(multipliers=1),
        "SB_RAM40_4K": Cells(ram_blocks=1),
    },
)


@dataclass(frozen=True)
class Part:
    title: str
    family: Family
    device: str
    """nextpnr's options for it"""
    cells: Cells

    @property
    def timed(self) -> bool:
        """Whether nextpnr's Fmax covers every path."""
        return self.family.times_dsp or not self.cells.multipliers

    def holds(self, cells: Cells) -> bool:
        return all(count <= available for count, available in zip(cells, self.cells, strict=True))

    def require_room(self, needed: Cells, advice: str) -> None:
        for name, count, available in zip(CELL_NAMES, needed, self.cells, strict=True):
            if count > available:
                raise InputError(
                    f"the design needs at least {count:,} {name} and the {self.title} has "
                    f"{available:,}: {advice}"
                )

    def without_dsp(self) -> Self:
        """The same part, with every product built from LUTs."""
        return replace(self, cells=self.cells._replace(multipliers=0))

    def ram_blocks(self, depth: int, width: int, *, at_most: bool = False) -> int:
        """The blocks that one memory takes, at the least or `at_most`."""
        shapes = self.family.ram_shapes
        if at_most:  # Yosys may spend blocks to avoid choosing among more than four of them.
            shapes = tuple(shape for shape in shapes if depth <= 4 * shape[0]) or shapes[-1:]
        blocks = min(-(-depth // deep) * -(-width // wide) for deep, wide in shapes)
        return blocks if depth * width > blocks * self.family.most_loose_bits else 0

    def rom_blocks(self, depth: int, width: int) -> int:
        """The same for a memory that is never written, which is cheaper to build from LUTs."""
        blocks = self.ram_blocks(depth, width)
        return blocks if depth * width > blocks * self.family.most_loose_rom_bits else 0


def _ecp5(size: int, luts: int, multipliers: int, ram_blocks: int) -> Part:
    device = f"--{size}k --package CABGA381 --speed 6"
    return Part(f"ECP5-{size}F", ECP5, device, Cells(luts, luts, multipliers, ram_blocks))


PARTS = {
    "ecp5-12f": _ecp5(12, 12_000, 28, 32),
    "ecp5-25f": _ecp5(25, 24_288, 28, 56),
    "ecp5-45f": _ecp5(45, 43_848, 72, 108),
    "ecp5-85f": _ecp5(85, 83_640, 156, 208),
    "up5k": Part("iCE40 UP5K", ICE40, "--up5k --package sg48", Cells(5280, 5280, 8, 30)),
}
DEFAULT_PART = "ecp5-25f"


def power_up_clocks(build: Build, part: str) -> int:
    """How long a core waits for its RAM or ROM, once the FPGA is configured."""
    return PARTS[part].family.ram_wakes_after if build.uses_ram else 0


class Board(NamedTuple):
    part: Part
    platform: str
    """its class in amaranth-boards"""
    programmer: str
    """the command that loads a bitstream"""
    held_high: tuple[str, ...] = ()
    """pins that must be driven high, whatever the design"""


def _ulx3s(size: int) -> Board:
    platform = f"amaranth_boards.ulx3s:ULX3S_{size}F_Platform"
    # The ESP32's stock firmware may reload the FPGA unless its GPIO0 is high. That is L2 on boards
    # up to v3.0 and F1 on v3.1. The other of the two is its enable or a spare pin, safe when high.
    return Board(PARTS[f"ecp5-{size}f"], platform, "openFPGALoader -b ulx3s", ("L2", "F1"))


BOARDS = {
    # With no DSP block in the design, nextpnr times every path.
    "icebreaker": Board(
        PARTS["up5k"].without_dsp(), "amaranth_boards.icebreaker:ICEBreakerPlatform", "iceprog"
    ),
    "ulx3s": _ulx3s(25),
    **{f"ulx3s-{size}f": _ulx3s(size) for size in (12, 45, 85)},
}
