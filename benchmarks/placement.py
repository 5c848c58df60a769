"""Area and clock from Yosys and nextpnr."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from joblib import Memory

from tlu.build.parts import DEFAULT_PART, PARTS, Cells
from tlu.fpga import measure as fpga
from tlu.hdl.verilog import flat_core
from tlu.settings import CoreSettings

THREE_SEEDS = (1, 2, 3)
# A placement takes minutes, and the same Verilog and seed give the same one every time.
_measure = Memory(Path(__file__).parents[1] / "build/placements", verbose=0).cache(fpga.measure)


class Placement(NamedTuple):
    megahertz: float
    cells: Cells

    def __str__(self) -> str:
        luts, _, dsp, ram = self.cells
        return f"{self.megahertz:.1f} MHz, {luts:,} LUTs, {dsp} DSP" + f", {ram} RAM" * bool(ram)


def placed(design: fpga.Design, seeds: Sequence[int] = (1,), part: str = DEFAULT_PART) -> Placement:
    # nextpnr can time an iCE40 only without its DSP blocks.
    chosen = PARTS[part] if PARTS[part].timed else PARTS[part].without_dsp()
    result = _measure(design, chosen, seeds)
    return Placement(result.timing.fmax_mhz, result.cells)


def placed_core(settings: CoreSettings, seeds: Sequence[int] = (1,)) -> Placement:
    return placed(fpga.Design.of(flat_core(settings)), seeds, settings.part)
