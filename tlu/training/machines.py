"""Setting up the machines for a job: a simulator, with the golden model beside it."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tlu import jit
from tlu.errors import OptionError, spelled
from tlu.files import replacing
from tlu.golden_model import GoldenModel
from tlu.machine import Machine
from tlu.settings import CoreSettings
from tlu.sim.lockstep import Lockstep

if TYPE_CHECKING:
    from tlu.sim.simulator import Simulator


class SlowSimulatorWarning(UserWarning):
    """A long job runs in Amaranth's simulator, for want of a C++ compiler."""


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
) -> Iterator[Machines]:
    """Machines that hold `settings.init`, for a job of about `epochs` passes over `rows`."""
    spec = settings.spec
    work = rows * epochs * spec.units * (spec.features.size + 1)
    golden = GoldenModel(settings, compiled=jit.pays(work))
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
        hardware = stack.enter_context(backend(blank, vcd=draft))
        if settings.init:
            hardware.write_weights(np.array(settings.init, object))
        yield Machines(Lockstep(hardware, golden), golden, hardware)


def _quickest(settings: CoreSettings, rows: int, epochs: int, *, waveform: bool) -> str:
    from tlu.hdl.timing import timing_of
    from tlu.sim import compiler

    if compiler.is_built(settings, waveform=waveform):
        return "cxxrtl"
    # Rough costs in seconds. They only have to tell a tiny job from a long one.
    lanes = settings.build.lanes
    timing, weights = timing_of(settings), settings.spec.units * settings.spec.weights_per_unit
    clocks = epochs * (rows * (timing.fastest + timing.slowest) / 2 + 3 * weights + 10)
    if clocks * (200 + 15 * lanes) * 1e-6 < 3 + lanes / 8:
        return "pysim"
    if compiler.find_compiler():
        return "cxxrtl"
    warnings.warn(
        f"using Amaranth's simulator; for one about 1,000 times as fast, {compiler.HOW_TO_INSTALL}",
        SlowSimulatorWarning,
        stacklevel=1,
    )
    return "pysim"
