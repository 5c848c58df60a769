"""Which implementations `tlu verify` runs, and what came of each."""

import contextlib
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from amaranth.lib.wiring import Component

from tlu.errors import InputError, OptionError
from tlu.files import replacing
from tlu.hdl import timing
from tlu.hdl.verilog import flat_core, to_verilog
from tlu.machine import Array, Rows
from tlu.settings import CoreSettings
from tlu.sim import compiler
from tlu.sim.cxxrtl import CompiledSimulator
from tlu.sim.pysim import PySimulator
from tlu.verify import icarus, vhdl
from tlu.verify.causes import likely_causes
from tlu.verify.connections import Request, hook_up
from tlu.verify.hookup import Hookup, Protocol, pins_named
from tlu.verify.script import Outcome, Script
from tlu.verify.simulator_check import SimulatorCheck, episodes_for_pysim
from tlu.verify.stimulus import OPTIONAL_PORTS, write_script
from tlu.verify.verilog_check import VerilogCheck

PYSIM_SHARE = 8
"""Amaranth's simulator is by far the slowest. If another runs every row, it takes one in eight."""
CLOCKS_OF_FRAMES, LONGEST_FRAME_FOR_PYSIM = 400_000, 1000


class Job(NamedTuple):
    settings: CoreSettings
    rows: int
    seed: int
    vcd: Path
    """where the waveform of a failure goes"""
    data: tuple[Rows, Array] | None = None
    """rows and their schedule, in place of made-up ones"""
    is_truth_table: bool = False
    """Whether those rows' targets are the expected results."""

    def script(self, ports: Iterable[str], *, unsigned: bool = False) -> Script:
        lacking = OPTIONAL_PORTS.difference(ports)
        settings, rows, seed, _, data, _ = self
        script = write_script(settings, rows, seed, lacking=lacking, unsigned=unsigned, data=data)
        return script.as_truth_table() if self.is_truth_table else script


class Verification(NamedTuple):
    script: Script
    outcomes: list[Outcome]
    """up to the first that failed"""
    hookup: Hookup | None = None
    """of someone's own design"""


def default_rows(settings: CoreSettings, *, own: bool, settle: int | None) -> int:
    """Enough to saturate Q8.8 weights both ways, and fewer where a row is slow to simulate."""
    if settings.frame:
        return frames_to_check(settings)
    work = (settings.build.lanes + 4) * timing.cycles_per_row(settings, updating=True)
    work = max(work, 4 * (settle or 0))
    rows = max(24 * settings.window, min(2500, 125_000 // work))
    return rows if own else 4 * rows  # one simulator to wait for, and less to see in each row


def frames_to_check(settings: CoreSettings) -> int:
    """As many as Icarus gets through in a minute or so."""
    return min(max(3, CLOCKS_OF_FRAMES // _clocks_per_result(settings)), 256)


def _clocks_per_result(settings: CoreSettings) -> int:
    return settings.spec.rows_per_result * timing.cycles_per_row(settings, updating=True)


def verify_core(job: Job) -> Verification:
    """The core in each simulator, or a frozen one in Icarus."""
    if job.settings.frozen and not icarus.is_installed():
        raise InputError(f"a frozen core is checked as Verilog: {icarus.HOW_TO_INSTALL}")
    core = flat_core(job.settings)
    script, outcomes = job.script(["rst", *core.signature.members]), []
    for outcome in _in_each_simulator(script, core, job.vcd):
        outcomes.append(outcome)
        if outcome.fault:
            break
    return Verification(script, outcomes)


def verify_design(job: Job, files: Sequence[Path], request: Request) -> Verification:
    """Anyone's implementation, through whichever ports it has."""
    if not icarus.is_installed():
        raise InputError(f"there is nothing to run the bench with: {icarus.HOW_TO_INSTALL}")
    language = vhdl if any(file.suffix.lower() in vhdl.SUFFIXES for file in files) else icarus
    with tempfile.TemporaryDirectory(prefix="tlu-") as folder:
        module = language.read_design(files, request.top, Path(folder))
        hookup = hook_up(module, job.settings, request)
        if job.is_truth_table and "o_net" in hookup.pins:
            raise InputError("a truth table gives no nets: leave o_net out, or give weights")
        if job.settings.frame and (job.is_truth_table or hookup.protocol != Protocol.STREAM):
            raise OptionError("frame", "needs weights, and a design with valid and ready")
        script = job.script(hookup.pins, unsigned=request.unsigned)
        check = VerilogCheck(script, hookup, Path(folder))
        outcome = _run(check, job.vcd)
        if outcome.fault:
            outcome.causes = likely_causes(check, outcome)
    return Verification(script, [outcome], hookup)


def _in_each_simulator(script: Script, core: Component, vcd: Path) -> Iterator[Outcome]:
    settings = script.settings
    if not settings.frozen:
        rows = len(script.schedule)
        if compiler.find_compiler() or icarus.is_installed():
            too_slow = settings.frame and _clocks_per_result(settings) > LONGEST_FRAME_FOR_PYSIM
            rows = 0 if too_slow else max(rows // PYSIM_SHARE, 24)
        if rows:
            yield _run(SimulatorCheck(script, PySimulator, episodes_for_pysim(script, rows)), vcd)
        if compiler.find_compiler():
            yield _run(SimulatorCheck(script, CompiledSimulator, script.episodes), vcd)
        else:
            yield Outcome(CompiledSimulator.name, needs=compiler.HOW_TO_INSTALL)
    if not icarus.is_installed():
        yield Outcome("icarus", needs=icarus.HOW_TO_INSTALL)
        return
    with tempfile.TemporaryDirectory(prefix="tlu-") as folder:
        file = Path(folder, "core.v")
        file.write_text(to_verilog(core))
        module = icarus.read_design([file], None, file.parent)
        pins = {port: pins_named(module, port) for port in module.ports if port != "clear"}
        hookup = Hookup(module, pins, refuses_rows_in_reset=True)
        outcome = _run(VerilogCheck(script, hookup, file.parent), vcd)
    yield outcome


def _run(check: SimulatorCheck | VerilogCheck, vcd: Path) -> Outcome:
    """A waveform is slow and large, so it comes from a second run, which fails alike."""
    outcome = check.run()
    if outcome.fault:
        with contextlib.suppress(OSError):  # which must not hide the fault
            with replacing(vcd) as draft:
                check.record(draft, outcome)
            outcome.waveform = vcd
    return outcome
