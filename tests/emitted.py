"""For tests that run outside tools on emitted files: a small core of each kind, and the tools."""

import shutil
import subprocess
from fractions import Fraction

import pytest

from tests.strategies import tables
from tlu.settings import CoreSettings, RawInput
from tlu.spec.formats import Code, Format

RAW = RawInput(Code(12, False), (2000, 700), (Fraction(3, 512), Fraction(1, 64)))

KINDS = {
    "parallel": CoreSettings(inputs=3, classes=3, margin=Fraction(2), max_shift=3),
    "one-clock": CoreSettings(inputs=1, nodes=2, pipeline=1, weight_format=Format(10, 5)),
    "lookahead": CoreSettings(inputs=2, lookahead=True, weight_format=Format(9, 4)),
    "folded": CoreSettings(inputs=4, classes=3, lanes=2, init=((5, -4, 3, -2, 1),) * 3),
    "delta": CoreSettings(inputs=2, rule="delta", rate=Fraction(1, 100), decay=2, max_shift=2),
    "batch": CoreSettings(inputs=2, rule="delta", rate=Fraction(1, 512), batch=8),
    "folded-regression": CoreSettings(
        inputs=2,
        nodes=2,
        rule="delta",
        rate=Fraction(1, 128),
        target_format=Format(12, 4),
        weight_format=Format(70, 30),
        batch=3,
        lanes=1,
    ),
    "ovo": CoreSettings(inputs=2, classes=3, multiclass="ovo"),
    "raw-degree": CoreSettings(inputs=2, degree=2, raw_input=RAW, max_shift=1),
    "joint-window": CoreSettings(inputs=2, classes=3, multiclass="joint", window=3),
    "tables": CoreSettings(
        inputs=2,
        classes=3,
        multiclass="joint",
        margin=Fraction(3),
        tables=tables(2, Format(8, 4), count=5, bits=2),
        weight_format=Format(8, 0),
        init=(tuple(range(-10, 10)), (1,) * 20, (-2,) * 20),
    ),
    "hebb": CoreSettings(
        inputs=2,
        rule="hebb",
        floor=6,
        tables=tables(2, Format(8, 4), count=5, bits=2),
        weight_format=Format(3, 0),
        init=((0,) * 20, (1, 0) * 10),
    ),
}


def needs(*tools):
    missing = [tool for tool in tools if not shutil.which(tool)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {' and '.join(missing)}")


def slow_after(count, cases):
    """Parameters for a costly test. `make test` takes the first few, and `make test-all` all."""
    cases = [case if isinstance(case, tuple) else (case,) for case in cases]
    quick = [pytest.param(*case) for case in cases[:count]]
    return quick + [pytest.param(*case, marks=pytest.mark.slow) for case in cases[count:]]


def run(*command):
    """What a tool prints, on either stream. It must succeed."""
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def icarus(*sources, generation="-g2005"):
    assert run("iverilog", generation, "-o", "bench.vvp", *sources) == ""
    return subprocess.run(["vvp", "bench.vvp"], capture_output=True, text=True, timeout=300)
