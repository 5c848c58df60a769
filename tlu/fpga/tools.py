"""Finding and running Yosys, nextpnr and the packers."""

import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

from tlu.errors import InputError

HOW_TO_INSTALL = "install the FPGA tools with: pip install 'amaranth-tlu[fpga]'"


class ToolError(InputError):
    """A tool ran and failed."""


def find(tool: str) -> str:
    """The native tool if it is on the path, or else YoWASP's, even in an inactive environment."""
    search = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    found = shutil.which(tool) or shutil.which(f"yowasp-{tool}", path=search)
    if not found:
        raise InputError(f"{tool} is not on the path: {HOW_TO_INSTALL}")
    return os.path.abspath(found)


def run(tool: str, *arguments: str, folder: Path) -> None:
    """Name files relative to `folder`: YoWASP cannot see the temporary folder by its full path."""
    command = [find(tool), *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if done.returncode:
        lines = (done.stdout + done.stderr).strip().splitlines()
        reasons = [line for line in lines if "ERROR" in line] or lines[-1:]
        raise ToolError(f"{tool} failed: {reasons[0] if reasons else f'status {done.returncode}'}")
