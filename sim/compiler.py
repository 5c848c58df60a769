"""From settings to a loaded library, through the C++ compiler or the cache."""

import ctypes
import functools
import hashlib
import os
import platform
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import amaranth

from tlu import hdl, limits
from tlu.errors import InputError, OptionError, spelled
from tlu.settings import CoreSettings
from tlu.sim import cache, translate

HOW_TO_INSTALL = "install a C++ compiler (Debian: apt install g++), or name one in CXX"


def find_compiler() -> list[str] | None:
    command = shlex.split(os.environ.get("CXX", "")) or ["c++"]
    return command if shutil.which(command[0]) else None


def is_built(settings: CoreSettings, *, waveform: bool) -> bool:
    return cache.find(_key(settings, waveform)) is not None


def load(settings: CoreSettings, *, waveform: bool) -> ctypes.CDLL:
    design = functools.partial(translate.to_cxx, settings, waveform=waveform)
    return load_or_build(_key(settings, waveform), design, Path(__file__).with_name("driver.cc"))


def load_or_build(key: str, design: Callable[[], str], driver: Path) -> ctypes.CDLL:
    """The library cached under `key`, or else `driver`, which includes `design` as `design.cc`."""
    if path := cache.find(key):
        return ctypes.CDLL(str(path))
    # Windows cannot delete a library that is loaded.
    with tempfile.TemporaryDirectory(prefix="tlu-", ignore_cleanup_errors=True) as folder:
        library = Path(folder, f"{key}.so")
        _build(design, driver, library)
        cache.store(key, library.read_bytes())
        return ctypes.CDLL(str(library))


def _build(design: Callable[[], str], driver: Path, library: Path) -> None:
    compiler = find_compiler()
    if not compiler:
        raise OptionError("simulator", f"has nothing to compile with: {HOW_TO_INSTALL}", "cxxrtl")
    library.with_name("design.cc").write_text(design())
    command = [*compiler, "-std=c++17", "-O2", "-shared", "-fPIC", "-DNDEBUG", "-w"]
    command += [f"-I{translate.runtime_headers()}", f"-I{library.parent}"]
    command += [str(driver), "-o", str(library)]
    built = subprocess.run(command, capture_output=True, text=True, check=False)
    if built.returncode:
        reason = " ".join(built.stderr.strip().splitlines()[-3:])
        other = spelled("simulator", "pysim")
        raise InputError(f"{compiler[0]} could not build the simulator (try {other}): {reason}")


def _key(settings: CoreSettings, waveform: bool) -> str:
    core = settings.spec, settings.build, settings.init, settings.counter_width
    described = f"{core!r} {waveform} {_sources()} {platform.machine()}"
    return hashlib.sha256(described.encode()).hexdigest()[:32]


@functools.cache
def _sources() -> str:
    """A digest of the code that a library is made from, which is quicker than elaborating it."""
    here, package = Path(__file__).parent, Path(limits.__file__).parent
    files = [package / "build/engines.py", *(package / "spec").glob("*.py")]
    files += Path(hdl.__file__).parent.rglob("*.py")
    files += [*here.glob("*.py"), *here.glob("*.cc")]
    contents = b"".join(path.read_bytes() for path in sorted(files))
    return hashlib.sha256(contents).hexdigest() + str(amaranth.__version__)
