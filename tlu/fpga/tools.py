"""Finding and running Yosys, nextpnr and the packers, and reading how far they have come."""

import os
import re
import shutil
import subprocess
import sysconfig
from collections.abc import Callable
from pathlib import Path
from subprocess import PIPE, STDOUT

from tlu.errors import InputError

HOW_TO_INSTALL = "install the FPGA tools with: pip install 'amaranth-tlu[fpga]'"
POLL_SECONDS = 0.5
TAIL_BYTES = 1 << 14
SIGNS = (
    (r"^[\d.]+ Executing (\w+) pass", "in its {} pass"),
    (r"^Info: Packing", "packing"),
    (r"^Info: Running main analytical placer", "placing"),
    (r"^Info: +at iteration #(\d+), type", "placing, iteration {}"),
    (r"^Info: +at iteration #(\d+): temp", "refining the placement, iteration {}"),
    (r"^Info: Routing (\d+) arcs", "routing {} arcs"),
    (r"^Info: +\d+ \|[ \d]+\|[ \d]+\| +(\d+)\|", "routing, {} arcs to go"),
    (r"^Info: Routing complete", "routed"),
)
"""A line of Yosys's or nextpnr's, and what it means."""


class ToolError(InputError):
    """A tool ran and failed."""


def find(tool: str) -> str:
    """The native tool if it is on the path, or else YoWASP's, even in an inactive environment."""
    search = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    found = shutil.which(tool) or shutil.which(f"yowasp-{tool}", path=search)
    if not found:
        raise InputError(f"{tool} is not on the path: {HOW_TO_INSTALL}")
    return os.path.abspath(found)


def run(
    tool: str, *arguments: str, folder: Path, meanwhile: Callable[[], None] = lambda: None
) -> None:
    """Run a tool to its end, and call `meanwhile` again and again while it works.

    Name files relative to `folder`: YoWASP cannot see the temporary folder by its full path.
    """
    command, printed = [find(tool), *arguments], None
    with subprocess.Popen(command, cwd=folder, stdout=PIPE, stderr=STDOUT) as process:
        try:
            while printed is None:
                try:
                    printed, _ = process.communicate(timeout=POLL_SECONDS)
                except subprocess.TimeoutExpired:
                    meanwhile()
        finally:
            process.kill()  # in case of an interruption
    if status := process.returncode:
        lines = printed.decode(errors="replace").strip().splitlines()
        reasons = [line for line in lines if "ERROR" in line] or lines[-1:]
        raise ToolError(f"{tool} failed: {reasons[0] if reasons else f'status {status}'}")


def reached(log: Path) -> str | None:
    """What the latest line that we know says, if there is one."""
    if not log.exists():
        return None
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - TAIL_BYTES))
        lines = file.read().decode(errors="replace").splitlines()
    for line in reversed(lines):
        for pattern, meaning in SIGNS:
            if match := re.match(pattern, line):
                return meaning.format(*match.groups())
    return None
