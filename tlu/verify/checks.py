"""Which implementations `tlu verify` runs, on which rows, and what came of each."""

import contextlib
import itertools
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from amaranth.lib.wiring import Component

from tlu.errors import InputError, MismatchError, OptionError
from tlu.files import replacing
from tlu.hdl import timing
from tlu.hdl.verilog import flat_core, to_verilog
from tlu.machine import Array, Rows
from tlu.settings import CoreSettings
from tlu.sim import compiler
from tlu.sim.cxxrtl import CompiledSimulator
from tlu.sim.pysim import PySimulator
from tlu.sim.simulator import Simulator
from tlu.verify import icarus, vhdl
from tlu.verify.causes import likely_causes
from tlu.verify.hookup import Hookup, Protocol, Request, hook_up, pins_named
from tlu.verify.icarus import VerilogCheck
from tlu.verify.script import Episode, Fault, Outcome, Script, real
from tlu.verify.stimulus import OPTIONAL_PORTS, write_script

PYSIM_SHARE = 8
"""Amaranth's simulator is by far the slowest. If another runs every row, it takes one in eight."""
CLOCKS_OF_FRAMES, LONGEST_FRAME_FOR_PYSIM = 400_000, 1000
MOST_WEIGHTS_READ = {"pysim": 100, "cxxrtl": 20_000}
"""With more, a simulator would spend far longer on reading weights than on rows."""
MOST_WEIGHTS_WRITTEN_SLOWLY = 1000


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
            yield _run(SimulatorCheck(script, PySimulator, _episodes_for_pysim(script, rows)), vcd)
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


class SimulatorCheck(NamedTuple):
    script: Script
    backend: type[Simulator]
    episodes: list[Episode]

    def run(self, vcd: Path | None = None) -> Outcome:
        outcome, pauses = Outcome(self.backend.name), self.script.pauses
        with self.backend(self.script.settings, vcd=vcd) as hardware:
            try:
                for episode in self.episodes:
                    hardware.pauses = np.roll(pauses, -hardware.cycles)
                    self._check(episode, hardware)
                    outcome.rows += episode.stop - episode.start
                outcome.clocks = hardware.total_cycles
            except MismatchError as hang:
                outcome.fault = Fault(episode.start, f"on this row or a later one, {hang}")
            except Fault as fault:
                outcome.fault = fault
        return outcome

    def record(self, vcd: Path, failed: Outcome) -> None:
        self.run(vcd)

    def _check(self, episode: Episode, hardware: Simulator) -> None:
        script = self.script
        if episode.preset is not None:
            hardware.write_weights(episode.preset)
        results = hardware.run(*script.turns(episode.start, episode.stop))
        for row, (nets, classes) in enumerate(zip(*results, strict=True), episode.start):
            script.compare(row, classes.tolist(), nets.tolist())
        is_whole = episode.stop == script.episode_of(episode.start).stop
        if is_whole and episode.weights.size <= MOST_WEIGHTS_READ[hardware.name]:
            self._check_state(episode, hardware)
        if episode.awaited < episode.stop:
            rows, turns = script.turns(episode.awaited, episode.stop)
            again = turns.copy()
            again["learn"] &= not script.settings.tables  # tables outlast a reset
            hardware.abandon(rows, again, clocks=1 + episode.clocks_to_reset)
        hardware.reset()

    def _check_state(self, episode: Episode, hardware: Simulator) -> None:
        last, one = episode.stop - 1, self.script.settings.weight_format.one
        weights = hardware.read_weights()
        for unit, index in np.argwhere(weights != episode.weights):
            got, due = (real(int(each[unit, index]), one) for each in (weights, episode.weights))
            raise Fault(last, f"wrong weight {index} in unit {unit}", got=got, expected=due)
        counters = hardware.take_counters()
        for name, count, wanted in zip(counters._fields, counters, episode.counters, strict=True):
            if count != wanted:
                raise Fault(last, f"wrong counter of {name}", got=str(count), expected=str(wanted))


def _run(check: SimulatorCheck | VerilogCheck, vcd: Path) -> Outcome:
    """A waveform is slow and large, so it comes from a second run, which fails alike."""
    outcome = check.run()
    if outcome.fault:
        with contextlib.suppress(OSError):  # a full disk must not hide the fault
            with replacing(vcd) as draft:
                check.record(draft, outcome)
            outcome.waveform = vcd
    return outcome


def _episodes_for_pysim(script: Script, most_rows: int) -> list[Episode]:
    """The first episodes from the start weights, and the first from written weights.

    Neither kind depends on any that are left out, even with tables.
    """
    plain = list(itertools.takewhile(lambda episode: not episode.written, script.episodes))
    if len(script.episodes) == 1:  # a file's rows are one episode, however many
        return script.first(most_rows).episodes
    if script.episodes[0].weights.size > MOST_WEIGHTS_WRITTEN_SLOWLY:
        return _first(plain, most_rows)
    if most_rows >= len(script.schedule):
        return script.episodes
    written = [episode for episode in script.episodes if episode.written]
    return _first(plain, most_rows // 2) + _first(written, most_rows // 2)


def _first(episodes: list[Episode], rows: int) -> list[Episode]:
    return [episode for episode in episodes if episode.start - episodes[0].start < rows]
