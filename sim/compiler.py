"""From settings to a shared library: Amaranth, then Yosys's CXXRTL, then the C++ compiler."""

import ctypes
import functools
import hashlib
import os
import platform
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import amaranth
from amaranth._toolchain.yosys import find_yosys
from amaranth.back import rtlil

from tlu import hdl, limits
from tlu.errors import InputError
from tlu.hdl.verilog import use_builtin_yosys
from tlu.settings import CoreSettings
from tlu.sim import cache
from tlu.sim.harness import Harness

HOW_TO_INSTALL = "install a C++ compiler (Debian: apt install g++), or name one in CXX"


def find_compiler() -> list[str] | None:
    commands = [os.environ["CXX"]] if os.environ.get("CXX") else ["c++", "g++", "clang++"]
    return next((words for words in map(shlex.split, commands) if shutil.which(words[0])), None)


def is_built(settings: CoreSettings, *, waveform: bool) -> bool:
    return cache.find(_key(settings, waveform)) is not None


def load(settings: CoreSettings, *, waveform: bool) -> ctypes.CDLL:
    key = _key(settings, waveform)
    if path := cache.find(key):
        return ctypes.CDLL(str(path))
    with tempfile.TemporaryDirectory(prefix="tlu-") as folder:
        library = Path(folder, f"{key}.so")
        _build(settings, waveform, library)
        cache.store(key, library.read_bytes())
        return ctypes.CDLL(str(library))


def _build(settings: CoreSettings, waveform: bool, library: Path) -> None:
    compiler = find_compiler()
    if not compiler:
        raise InputError(f"--simulator cxxrtl has nothing to compile with: {HOW_TO_INSTALL}")
    use_builtin_yosys()
    yosys = find_yosys(lambda version: True)
    harness = Harness(settings)
    ports = [harness.domain.clk, *(port for *_, port in harness.signature.flatten(harness))]
    script = [
        f"read_rtlil <<rtlil\n{rtlil.convert(harness, ports=ports, emit_src=False)}\nrtlil",
        os.environ.get("YS", "write_cxxrtl -g0") if not waveform else "write_cxxrtl",
    ]
    design = yosys.run(["-q", "-"], "\n".join(script), ignore_warnings=True)
    # The driver evaluates once per clock, which is right only if that settles the design.
    assert "bool converged = true;" in design
    library.with_name("design.cc").write_text(design)
    if os.environ.get("YS"):
        Path("/tmp/design.cc").write_text(design)

    runtime = yosys.data_dir() / "include/backends/cxxrtl/runtime"
    command = [
        *compiler,
        "-std=c++17",
        *os.environ.get("OPT", "-O2").split(),
        "-shared",
        "-fPIC",
        "-DNDEBUG",
        "-w",
    ]
    command += ["-DWAVEFORM"] * waveform + [f"-I{runtime}", f"-I{library.parent}"]
    command += [str(Path(__file__).with_name("driver.cc")), "-o", str(library)]
    built = subprocess.run(command, capture_output=True, text=True, check=False)
    if built.returncode:
        reason = " ".join(built.stderr.strip().splitlines()[-3:])
        raise InputError(
            f"{compiler[0]} could not build the simulator (try --simulator pysim): {reason}"
        )


def _key(settings: CoreSettings, waveform: bool) -> str:
    described = f"{settings!r} {waveform} {_sources()} {platform.machine()}"
    return hashlib.sha256(described.encode()).hexdigest()[:32]


@functools.cache
def _sources() -> str:
    """A digest of the code that a library is made from, which is quicker than elaborating it."""
    here, package = Path(__file__).parent, Path(limits.__file__).parent
    files = [
        *Path(hdl.__file__).parent.glob("*.py"),
        package / "settings.py",
        package / "formats.py",
    ]
    files += [here / name for name in ("compiler.py", "driver.cc", "harness.py", "packing.py")]
    contents = b"".join(path.read_bytes() for path in sorted(files))
    return hashlib.sha256(contents).hexdigest() + str(amaranth.__version__)
