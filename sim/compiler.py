"""From settings to a loaded library, through the C++ compiler or the cache.

An entry of the cache is code that gets run, so the folder is private to its user. Its name ends in
a digest of its contents, so a damaged one is never loaded. It appears whole or not at all, so runs
can share the folder without a lock.
"""

import contextlib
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
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import amaranth
from platformdirs import user_cache_path

from tlu import hdl, limits
from tlu.errors import InputError, OptionError, spelled
from tlu.files import write_atomically
from tlu.settings import CoreSettings
from tlu.sim import translate
from tlu.sim.harness import Harness

HOW_TO_INSTALL = "install a C++ compiler (Debian: apt install g++), or name one in CXX"
# -O1 takes as long as -O2, since most of the time goes to CXXRTL's templates.
FLAGS = ("-std=c++17", "-O2", "-fPIC", "-DNDEBUG", "-w", "-pipe")
MOST_FILES, FUNCTIONS_PER_FILE = 8, 3


def find_compiler() -> list[str] | None:
    command = shlex.split(os.environ.get("CXX", "")) or ["c++"]
    return command if shutil.which(command[0]) else None


def is_built(settings: CoreSettings, *, waveform: bool) -> bool:
    return find_in_cache(_key(settings, waveform)) is not None


def load(harness: Harness, *, waveform: bool) -> ctypes.CDLL:
    design = functools.partial(translate.to_cxx, harness, waveform=waveform)
    key = _key(harness.core.settings, waveform)
    return load_or_build(key, design, Path(__file__).with_name("driver.cc"))


def load_or_build(key: str, design: Callable[[], translate.Sources], driver: Path) -> ctypes.CDLL:
    """The library cached under `key`, or else `driver`, which includes `design` as `design.h`."""
    if path := find_in_cache(key):
        return ctypes.CDLL(str(path))
    if not (compiler := find_compiler()):
        raise OptionError("simulator", f"has nothing to compile with: {HOW_TO_INSTALL}", "cxxrtl")
    # Windows cannot delete a library that is loaded.
    with tempfile.TemporaryDirectory(prefix="tlu-", ignore_cleanup_errors=True) as folder:
        library, parts = Path(folder, f"{key}.so"), _parts(design(), driver, Path(folder))
        command = [*compiler, *FLAGS, f"-I{translate.runtime_headers()}"]
        _run_at_once([[*command, "-c", f"{part}.cc", "-o", f"{part}.o"] for part in parts])
        _run_at_once([[*compiler, "-shared", *(f"{part}.o" for part in parts), "-o", str(library)]])
        store_in_cache(key, library.read_bytes())
        return ctypes.CDLL(str(library))


def _parts(design: translate.Sources, driver: Path, folder: Path) -> list[Path]:
    """Write a file for each processor core, if there are functions enough. Returns their stems."""
    (folder / "design.h").write_text(design.header)
    count = min(os.cpu_count() or 1, MOST_FILES, len(design.functions) // FUNCTIONS_PER_FILE)
    texts = [driver.read_text(), *['#include "design.h"\n'] * (count - 1)]
    for function in sorted(design.functions, key=len, reverse=True):
        texts[texts.index(min(texts, key=len))] += function
    for number, text in enumerate(texts):
        (folder / f"part{number}.cc").write_text(text)
    return [folder / f"part{number}" for number in range(len(texts))]


def _run_at_once(commands: list[list[str]]) -> None:
    with ThreadPoolExecutor(len(commands)) as pool:
        runs = pool.map(functools.partial(subprocess.run, capture_output=True, text=True), commands)
    for failed in (run for run in runs if run.returncode):
        reason = " ".join(failed.stderr.strip().splitlines()[-3:])
        other = spelled("simulator", "pysim")
        raise InputError(f"{failed.args[0]} could not build the simulator (try {other}): {reason}")


def _key(settings: CoreSettings, waveform: bool) -> str:
    core = settings.spec, settings.build, settings.init, settings.floor, settings.counter_width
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


def find_in_cache(key: str) -> Path | None:
    with contextlib.suppress(OSError):
        for path in _cache_folder().glob(f"{key}-*.so"):
            if path.name == _entry_name(key, path.read_bytes()):
                return path
    return None


def store_in_cache(key: str, library: bytes) -> None:
    """Keep a library for later runs. A cache that cannot be written costs them time, no more."""
    with contextlib.suppress(OSError):
        write_atomically(_cache_folder() / _entry_name(key, library), library)


def _entry_name(key: str, library: bytes) -> str:
    return f"{key}-{hashlib.sha256(library).hexdigest()[:32]}.so"


def _cache_folder() -> Path:
    folder = Path(os.environ.get("TLU_CACHE_DIR") or user_cache_path("tlu")) / "simulators"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    status = folder.stat()
    # Windows has neither owners' numbers nor these modes, and keeps a user's folders private.
    if hasattr(os, "getuid") and (status.st_uid != os.getuid() or status.st_mode & 0o022):
        raise PermissionError(f"others can write to {folder}")
    return folder
