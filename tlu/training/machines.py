"""Setting up the machines for a job: a simulator, with the golden model beside it."""

import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tlu import jit
from tlu.errors import OptionError, spelled
from tlu.files import replacing
from tlu.golden_model import GoldenModel
from tlu.golden_model.model import passes_per_row
from tlu.machine import Machine, Rows
from tlu.settings import CoreSettings
from tlu.sim.lockstep import Lockstep
from tlu.wording import counted

if TYPE_CHECKING:
    from tlu.sim.simulator import Simulator

SECONDS_TO_MEASURE, LONG_SECONDS = 2, 60


class SlowSimulatorWarning(UserWarning):
    """A simulation will take long, and the message says what is quicker."""


@dataclass(frozen=True)
class Machines:
    checked: Machine
    """the hardware checked against `golden`, or `golden` alone"""
    golden: GoldenModel
    hardware: "Simulator | None"

    @property
    def name(self) -> str:
        return self.hardware.name if self.hardware else "golden"


@contextmanager
def open_machines(
    settings: CoreSettings,
    simulator: str | None,
    *,
    rows: int,
    epochs: int,
    vcd: Path | None = None,
    on_rows: Callable[[int], object] | None = None,
) -> Iterator[Machines]:
    """Machines that hold `settings.init`, for a job of about `epochs` passes over `rows`.

    A simulator tells `on_rows` of each count of rows that it has taken.
    """
    is_long = jit.pays(2 * rows * epochs * passes_per_row(settings.spec))  # to learn and to score
    golden = GoldenModel(settings, compiled=is_long or None)
    if simulator == "golden":
        if vcd:
            instead = spelled("simulator", "golden")
            raise OptionError("vcd", f"needs a hardware simulator, not {instead}")
        yield Machines(golden, golden, None)
        return

    from tlu.sim.cxxrtl import CompiledSimulator
    from tlu.sim.pysim import PySimulator

    # Start weights go in through the port, so that one compiled core serves any of them.
    blank = settings.starting_from(None)
    simulator = simulator or _quickest(blank, rows, epochs, waveform=vcd is not None)
    backend = CompiledSimulator if simulator == "cxxrtl" else PySimulator
    with ExitStack() as stack:
        draft = stack.enter_context(replacing(vcd)) if vcd else None
        with ThreadPoolExecutor() as background:
            if is_long:  # then Numba compiles the golden model beside the C++ compiler
                zeros = np.zeros((settings.spec.rows_per_result, settings.inputs), int)
                background.submit(
                    golden.look, Rows(zeros, np.zeros((len(zeros), settings.nodes), int))
                )
            hardware = stack.enter_context(backend(blank, vcd=draft))
        if settings.init:
            hardware.write_weights(np.array(settings.init, object))
        hardware.on_rows = _forecasting(hardware, rows, epochs, on_rows)
        yield Machines(Lockstep(hardware, golden), golden, hardware)


def _forecasting(
    hardware: "Simulator", rows: int, epochs: int, on_rows: Callable[[int], object] | None
) -> Callable[[int], None]:
    """`on_rows`, which also says after the first seconds if the simulation will be long."""
    done, has_measured = 0, False

    def count(more: int) -> None:
        nonlocal done, has_measured
        done += more
        if hardware.seconds > SECONDS_TO_MEASURE and not has_measured:
            has_measured, seconds = True, hardware.seconds * rows * epochs / done
            if seconds > LONG_SECONDS:
                warnings.warn(
                    f"the simulation will take about {counted(round(seconds / 60), 'minute')} "
                    f"for {counted(epochs, 'pass')} over {counted(rows, 'row')}; "
                    f"{spelled('simulator', 'golden')} gives the same results sooner",
                    SlowSimulatorWarning,
                    stacklevel=1,
                )
        if on_rows:
            on_rows(more)

    return count


def _quickest(settings: CoreSettings, rows: int, epochs: int, *, waveform: bool) -> str:
    from tlu.hdl.timing import timing_of
    from tlu.sim import compiler

    if compiler.is_built(settings, waveform=waveform):
        return "cxxrtl"
    # Rough costs in seconds. They only have to tell a tiny job from a long one.
    lanes = settings.build.lanes
    timing, weights = timing_of(settings), settings.spec.units * settings.spec.weights_per_unit
    clocks = epochs * (rows * (timing.fastest + timing.slowest) / 2 + 3 * weights + 10)
    if clocks * (200 + 15 * lanes) * 1e-6 < 1.5 + lanes / 20:
        return "pysim"
    if compiler.find_compiler():
        return "cxxrtl"
    warnings.warn(
        f"using Amaranth's simulator; for one about 1,000 times as fast, {compiler.HOW_TO_INSTALL}",
        SlowSimulatorWarning,
        stacklevel=1,
    )
    return "pysim"
