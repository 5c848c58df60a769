"""Which implementations `tlu verify` runs, and what came of each."""

import contextlib
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tlu.files import replacing
from tlu.hdl import timing
from tlu.hdl.verilog import FlatCore, to_verilog
from tlu.settings import CoreSettings
from tlu.sim import compiler
from tlu.sim.cxxrtl import CompiledSimulator
from tlu.sim.pysim import PySimulator
from tlu.sim.verify import icarus
from tlu.sim.verify.bench import Bench, require_ports, stream_ports
from tlu.sim.verify.script import Fault, Script
from tlu.sim.verify.simulator_check import check_simulator
from tlu.sim.verify.stimulus import write_script


@dataclass(frozen=True)
class Check:
    simulator: str
    clocks: int = 0
    reached: dict[str, int] = field(default_factory=dict)
    """How many clocks met each situation, where the ports were logged."""
    skipped: str | None = None
    fault: Fault | None = None
    waveform: Path | None = None


def default_rows(settings: CoreSettings, *, own: bool) -> int:
    """Enough to saturate Q8.8 weights both ways, and fewer where a row is slow to simulate."""
    lanes = settings.build.lanes
    work = (lanes + 4) * timing.cycles_per_row(settings, updating=True)
    rows = max(24, min(2500, 125_000 // work))
    return rows if own else 4 * rows  # one simulator to wait for, and less to see in each row


def verify_core(
    settings: CoreSettings, *, rows: int, seed: int, vcd: Path
) -> tuple[Script, list[Check]]:
    """The core in each simulator, up to the first that fails. That one writes `vcd`."""
    script = write_script(settings, rows=rows, seed=seed, own=True)
    checks = []
    for check in _each_simulator(script, vcd):
        checks.append(check)
        if check.fault:
            break
    return script, checks


def verify_verilog(
    settings: CoreSettings,
    files: Sequence[Path],
    *,
    top: str | None = None,
    rows: int,
    seed: int,
    vcd: Path,
) -> tuple[Script, list[Check]]:
    """Anyone's implementation, through the ports that all of them have."""
    used = stream_ports(settings, own=False)
    with _scratch() as folder:
        design = icarus.read_design(files, top, folder)
        require_ports(design, used)
        script = write_script(settings, rows=rows, seed=seed, own=False)
        return script, [_in_icarus(Bench(script, design, used, folder), vcd)]


def _each_simulator(script: Script, vcd: Path) -> Iterator[Check]:
    yield _simulated(script, PySimulator, vcd)
    if compiler.find_compiler():
        yield _simulated(script, CompiledSimulator, vcd)
    else:
        yield Check(CompiledSimulator.name, skipped=compiler.HOW_TO_INSTALL)
    if not icarus.is_installed():
        yield Check("icarus", skipped=icarus.HOW_TO_INSTALL)
        return
    with _scratch() as folder:
        (folder / "core.v").write_text(to_verilog(FlatCore(script.settings)))
        design = icarus.read_design([folder / "core.v"], None, folder)
        used = stream_ports(script.settings, own=True)
        check = _in_icarus(Bench(script, design, used, folder), vcd)
    yield check


def _simulated(script: Script, backend: type[PySimulator | CompiledSimulator], vcd: Path) -> Check:
    try:
        return Check(backend.name, check_simulator(script, backend(script.settings)))
    except Fault as fault:
        # A waveform is slow and large, so it comes from a second run, which fails alike.
        def record(draft: Path) -> None:
            with contextlib.suppress(Fault):
                check_simulator(script, backend(script.settings, vcd=draft))

        return Check(backend.name, fault=fault, waveform=_saved(record, vcd))


def _in_icarus(bench: Bench, vcd: Path) -> Check:
    try:
        return Check("icarus", bench.check(), bench.monitor.reached)
    except Fault as fault:
        waveform = _saved(bench.record, vcd)
        return Check("icarus", bench.monitor.clocks, fault=fault, waveform=waveform)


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
