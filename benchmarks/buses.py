"""What a bus costs in area and clock, on an ECP5-25F, beside the same core with no bus."""

from collections.abc import Iterator

from amaranth.lib.wiring import Component

from benchmarks.figures import Figure
from benchmarks.placement import placed, placed_core
from tlu.defaults.rule import with_shift
from tlu.fpga.measure import Design
from tlu.hdl.axi import AxiCore
from tlu.hdl.bus.wishbone import WishboneCore
from tlu.hdl.verilog import Flattened
from tlu.settings import CoreSettings

SETTINGS = with_shift(CoreSettings(inputs=8))


def measure() -> Iterator[Figure]:
    yield figure("--bus axi", AxiCore(SETTINGS))
    yield figure("--bus axi --stream-bits 32", AxiCore(SETTINGS, stream_bits=32))
    yield figure("--bus wishbone", WishboneCore(SETTINGS))


def figure(options: str, core: Component) -> Figure:
    ours, bare = placed(Design.of(Flattened(core))), placed_core(SETTINGS)
    return Figure(f"`--inputs 8 {options}`", str(ours), str(bare), ours.megahertz / bare.megahertz)
