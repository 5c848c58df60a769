"""Which implementations `tlu verify` runs, and what came of each."""

import contextlib
import functools
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from amaranth.lib.wiring import Component

from tlu.errors import InputError
from tlu.files import replacing
from tlu.hdl import timing
from tlu.hdl.verilog import flat_core, to_verilog
from tlu.machine import Array, Rows
from tlu.settings import CoreSettings
from tlu.sim import compiler
from tlu.sim.cxxrtl import CompiledSimulator
from tlu.sim.pysim import PySimulator
from tlu.verify import icarus
from tlu.verify.connections import Request, hook_up
from tlu.verify.hookup import Hookup, Protocol, pins_named
from tlu.verify.mistakes import mistakes_behind
from tlu.verify.script import Episode, Fault, Script
from tlu.verify.simulator_check import check_simulator, episodes_for_pysim
from tlu.verify.stimulus import OPTIONAL_PORTS, script_of, write_script
from tlu.verify.verilog_check import Outcome, VerilogCheck

PYSIM_SHARE = 8
"""Amaranth's simulator is by far the slowest. If another runs every row, it takes one in eight."""
LATENCIES_TRIED = range(9)


class Job(NamedTuple):
    settings: CoreSettings
    rows: int
    seed: int
    vcd: Path
    """where the waveform of a failure goes"""
    data: tuple[Rows, Array] | None = None
    """rows and their schedule, in place of made-up ones"""


class Cause(NamedTuple):
    name: str
    advice: str


@dataclass(frozen=True)
class Check:
    simulator: str
    rows: int = 0
    clocks: int = 0
    reached: dict[str, int] = field(default_factory=dict)
    """How many clocks met each situation, where the ports were logged."""
    skipped: str | None = None
    fault: Fault | None = None
    causes: Sequence[Cause] = ()
    """Each would give all the results that the design gave."""
    waveform: Path | None = None


class Verification(NamedTuple):
    script: Script
    checks: list[Check]
    """up to the first that failed"""
    hookup: Hookup | None = None
    """of someone's own design"""


def default_rows(settings: CoreSettings, *, own: bool) -> int:
    """Enough to saturate Q8.8 weights both ways, and fewer where a row is slow to simulate."""
    lanes = settings.build.lanes
    work = (lanes + 4) * timing.cycles_per_row(settings, updating=True)
    rows = max(24 * settings.window, min(2500, 125_000 // work))
    return rows if own else 4 * rows  # one simulator to wait for, and less to see in each row


def verify_core(job: Job) -> Verification:
    """The core in each simulator, or a frozen one in Icarus."""
    if job.settings.frozen and not icarus.is_installed():
        raise InputError(f"a frozen core is checked as Verilog: {icarus.HOW_TO_INSTALL}")
    core = flat_core(job.settings)
    script = _script(job, has={"rst", *core.signature.members})
    if job.settings.frozen:
        return Verification(script, [_emitted(script, core, job.vcd)])
    checks = []
    for check in _each_simulator(script, core, job.vcd):
        checks.append(check)
        if check.fault:
            break
    return Verification(script, checks)


def verify_verilog(
    job: Job, files: Sequence[Path], top: str | None, request: Request
) -> Verification:
    """Anyone's implementation, through whichever ports it has."""
    with _scratch() as folder:
        hookup = hook_up(icarus.read_top(files, top, folder), job.settings, request)
        script = _script(job, has=set(hookup.pins), unsigned=request.unsigned)
        verilog = VerilogCheck(script, hookup, files, folder)
        outcome = verilog.run()
        check = _reported(verilog, outcome, job.vcd)
        if outcome.fault:
            check = replace(check, causes=_causes(verilog, outcome))
    return Verification(script, [check], hookup)


def _script(job: Job, *, has: set[str], unsigned: bool = False) -> Script:
    write = functools.partial(write_script, job.settings, rows=job.rows)
    if job.data:
        write = functools.partial(script_of, job.settings, *job.data)
    return write(seed=job.seed, lacking=OPTIONAL_PORTS - has, unsigned=unsigned)


def _each_simulator(script: Script, core: Component, vcd: Path) -> Iterator[Check]:
    rows = len(script.schedule)
    if compiler.find_compiler() or icarus.is_installed():
        rows = max(rows // PYSIM_SHARE, 24)
    yield _simulated(script, episodes_for_pysim(script, most_rows=rows), PySimulator, vcd)
    if compiler.find_compiler():
        yield _simulated(script, script.episodes, CompiledSimulator, vcd)
    else:
        yield Check(CompiledSimulator.name, skipped=compiler.HOW_TO_INSTALL)
    if icarus.is_installed():
        yield _emitted(script, core, vcd)
    else:
        yield Check("icarus", skipped=icarus.HOW_TO_INSTALL)


def _simulated(
    script: Script,
    episodes: list[Episode],
    backend: type[PySimulator | CompiledSimulator],
    vcd: Path,
) -> Check:
    try:
        clocks = check_simulator(script, backend(script.settings), episodes)
        return Check(backend.name, sum(each.stop - each.start for each in episodes), clocks)
    except Fault as fault:
        # A waveform is slow and large, so it comes from a second run, which fails alike.
        def record(draft: Path) -> None:
            with contextlib.suppress(Fault):
                check_simulator(script, backend(script.settings, vcd=draft), episodes)

        return Check(backend.name, fault=fault, waveform=_saved(record, vcd))


def _emitted(script: Script, core: Component, vcd: Path) -> Check:
    with _scratch() as folder:
        files = [folder / "core.v"]
        files[0].write_text(to_verilog(core))
        module = icarus.read_top(files, None, folder)
        driven = [port for port in module.inputs | module.outputs if port != "clear"]
        pins = {port: pins_named(module, port) for port in driven}
        hookup = Hookup(module, pins, refuses_rows_in_reset=True)
        verilog = VerilogCheck(script, hookup, files, folder)
        return _reported(verilog, verilog.run(), vcd)


def _reported(verilog: VerilogCheck, outcome: Outcome, vcd: Path) -> Check:
    if not outcome.fault:
        return Check("icarus", len(verilog.script.schedule), outcome.clocks, outcome.reached)
    waveform = _saved(functools.partial(verilog.record, clocks=outcome.clocks), vcd)
    return Check("icarus", clocks=outcome.clocks, fault=outcome.fault, waveform=waveform)


def _causes(verilog: VerilogCheck, outcome: Outcome) -> list[Cause]:
    script, hookup = verilog.script, verilog.hookup
    gave_a_wrong_value = outcome.fault and outcome.fault.got is not None
    if gave_a_wrong_value and (mistakes := mistakes_behind(script, outcome.answers)):
        return [Cause(mistake.name, mistake.advice) for mistake in mistakes]
    if hookup.protocol == Protocol.FIXED_LATENCY:
        for latency in LATENCIES_TRIED:
            other = replace(hookup, latency=latency)
            if not VerilogCheck(script, other, verilog.files, verilog.folder).run().fault:
                advice = f"Every result is right with --latency {latency}."
                return [Cause("the latency is another", advice)]
    return _other_polarity(verilog, outcome)


def _other_polarity(verilog: VerilogCheck, outcome: Outcome) -> list[Cause]:
    """A design that is held in reset gives no results, or always the same one."""
    hookup = verilog.hookup
    if "rst" not in hookup.pins:
        return []
    (reset,) = hookup.pins["rst"]
    flipped = reset._replace(inverted=not reset.inverted)
    other = replace(hookup, pins={**hookup.pins, "rst": [flipped]})
    retried = VerilogCheck(verilog.script, other, verilog.files, verilog.folder).run()
    comes_to_life = retried.answers and not outcome.answers
    if retried.fault and not comes_to_life:
        return []
    level, mark = ("low", "~") if flipped.inverted else ("high", "")
    bit = f"[{reset.low}]" if hookup.module.inputs[reset.port] > 1 else ""
    advice = (
        f"The design seems to be held in reset. If its reset is active {level}, "
        f"give --connect rst={mark}{reset.port}{bit}."
    )
    return [Cause("the reset has the other polarity", advice)]


def _saved(record: Callable[[Path], None], vcd: Path) -> Path | None:
    """A waveform that cannot be written must not hide the fault that it was to show."""
    with contextlib.suppress(OSError):
        with replacing(vcd) as draft:
            record(draft)
        return vcd
    return None


@contextlib.contextmanager
def _scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="tlu-") as folder:
        yield Path(folder)
