"""Icarus Verilog: compiling a design, reading its ports, and running it without hanging."""

import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from tlu.errors import InputError
from tlu.verify.hookup import TopModule

HOW_TO_INSTALL = "install Icarus Verilog (Debian: apt install iverilog)"
DEFAULT_TOP = "tlu_core"
SECONDS_TO_COMPILE = 300
SECONDS_PER_CLOCK = 15
"""A design that spends this long on one clock is in a zero-delay loop."""

_QUOTED = r'"((?:[^"\\]|\\.)*)"'
_ROOT = re.compile(rf"^\S+ \.scope module, {_QUOTED} .* \d+ \d+;\n((?: .*\n)*)", re.MULTILINE)
_PORT = re.compile(rf"\.port_info \d+ /(\w+) (\d+) {_QUOTED}")


def is_installed() -> bool:
    return bool(shutil.which("iverilog") and shutil.which("vvp"))


def read_top(files: Sequence[Path], top: str | None, folder: Path) -> TopModule:
    """The module named `top`; without a name, `tlu_core` or the only top module."""
    if not is_installed():
        raise InputError(f"there is nothing to simulate Verilog with: {HOW_TO_INSTALL}")
    try:
        program = build(files, top or DEFAULT_TOP, folder)
    except InputError:
        if top:
            raise
        program = build(files, None, folder)
    roots = dict(_ROOT.findall(program.read_text(errors="replace")))
    if len(roots) > 1:
        names = ", ".join(map(_unquoted, roots))
        raise InputError(f"the top modules are {names}: name one with --top")
    name, body = roots.popitem()
    module = TopModule(_unquoted(name), inputs={}, outputs={})
    for direction, width, port in _PORT.findall(body):
        if direction != "INOUT":
            side = module.inputs if direction == "INPUT" else module.outputs
            side[_unquoted(port)] = int(width)
    return module


def build(files: Sequence[Path], top: str | None, folder: Path) -> Path:
    """Compile as Verilog-2005, or else as SystemVerilog."""
    program = folder / "design.vvp"
    command = ["iverilog", "-grelative-include", "-o", str(program), *(["-s", top] if top else [])]
    sources = [str(file.absolute()) for file in files]
    for language in ("-g2005", "-g2012"):
        try:
            built = subprocess.run(
                [*command, language, *sources],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=SECONDS_TO_COMPILE,
            )
        except subprocess.TimeoutExpired:
            raise InputError(f"Icarus was still compiling after {SECONDS_TO_COMPILE} s") from None
        if not built.returncode:
            return program
    reasons = built.stderr.decode(errors="replace").splitlines()[:5]
    raise InputError("\n".join(["Icarus cannot compile this design:", *reasons]))


def run(program: Path, *arguments: str, heartbeat: Path) -> bool:
    """Run for as long as `heartbeat` grows. Returns whether the simulation ended by itself."""
    heartbeat.write_bytes(b"")
    quiet = subprocess.DEVNULL
    command = ["vvp", "-n", str(program), *arguments]
    with subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet) as simulation:
        try:
            written, loading = 0, program.stat().st_size / 1e6
            while True:
                try:
                    simulation.wait(SECONDS_PER_CLOCK + loading)
                    return True
                except subprocess.TimeoutExpired:
                    before, written = written, heartbeat.stat().st_size
                    if written == before:
                        return False
        finally:
            simulation.kill()


def _unquoted(name: str) -> str:
    return re.sub(r"\\(.)", r"\1", name)
