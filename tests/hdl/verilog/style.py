"""What every core's Verilog must be like, for its readers and for their linters."""

import re
from pathlib import Path

from tests.emitted import run


def code_of(verilog):
    """Its lines, less comments and blank ones."""
    lines = (line.partition("//")[0].strip() for line in verilog.splitlines())
    return [line for line in lines if line]


def assert_readable(verilog):
    assert verilog.isascii()
    assert max(map(len, verilog.splitlines())) <= 100
    assert re.findall(r"lint_off (\w+)", verilog) == ["TIMESCALEMOD"]
    code = "\n".join(code_of(verilog))
    assert "\\" not in code
    # Amaranth's names for what it could not name, and a number alone.
    assert re.findall(r"\b\w*(?<![a-z])(?:signal|like|unnamed)(?![a-z])\w*|\b_\w+", code) == []


def assert_lint_free(name, source="core.v"):
    """Alone, and before and after a file with a timescale or without one."""
    lint = "verilator", "--lint-only", "-Wall", "-Wno-DECLFILENAME", "--top-module", name
    assert run(*lint, source) == ""
    for opening in ("", "`timescale 1ns / 1ps\n"):
        Path("beside.v").write_text(f"{opening}module beside;\nendmodule\n")
        assert run(*lint, source, "beside.v") + run(*lint, "beside.v", source) == ""
