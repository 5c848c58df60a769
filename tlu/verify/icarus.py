"""Icarus Verilog: compiling a design, reading its ports, and running it without hanging."""

import re
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT
from typing import Any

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


def read_design(files: Sequence[Path], top: str | None, folder: Path) -> TopModule:
    """The module named `top`; without a name, `tlu_core` or the only top module."""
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
    module = TopModule(_unquoted(name), inputs={}, outputs={}, files=files)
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
    try:
        compiling([*command, "-g2005", *sources])
    except InputError:
        compiling([*command, "-g2012", *sources])
    return program


def compiling(command: list[str], *, folder: Path | None = None, check: bool = True) -> str:
    """What a compiler prints, on either stream."""
    tool = "Icarus" if command[0] == "iverilog" else "GHDL"
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            stdin=DEVNULL,
            stdout=PIPE,
            stderr=STDOUT,
            timeout=SECONDS_TO_COMPILE,
        )
    except subprocess.TimeoutExpired:
        raise InputError(f"{tool} was still compiling after {SECONDS_TO_COMPILE} s") from None
    said = done.stdout.decode(errors="replace")
    if check and done.returncode:
        raise InputError("\n".join([f"{tool} cannot compile this design:", *said.splitlines()[:5]]))
    return said


def run(command: list[str], partner: Sequence[str], heartbeat: Path, said: Path) -> bool:
    """Run for as long as `heartbeat` grows. Returns whether the simulation ended by itself."""
    heartbeat.write_bytes(b"")
    with ExitStack() as stack:

        def started(command: Sequence[str], **streams: Any) -> subprocess.Popen[bytes]:
            # Without SIGPIPE, the bench lives to read why its partner stopped.
            process = stack.enter_context(
                subprocess.Popen(command, restore_signals=False, **streams)
            )
            stack.callback(process.kill)
            return process

        streams: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), DEVNULL)
        if partner:
            other = started(partner, stdin=PIPE, stdout=PIPE, stderr=STDOUT)
            kept = stack.enter_context(said.open("w"))
            streams = {"stdin": other.stdout, "stdout": other.stdin, "stderr": kept}
        simulation = started(["vvp", "-n", *command], **streams)
        written, loading = 0, Path(command[0]).stat().st_size / 1e6
        while True:
            try:
                simulation.wait(SECONDS_PER_CLOCK + loading)
                return True
            except subprocess.TimeoutExpired:
                before, written = written, heartbeat.stat().st_size
                if written == before:
                    return False


def _unquoted(name: str) -> str:
    return re.sub(r"\\(.)", r"\1", name)
