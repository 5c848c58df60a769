"""Numba's cache is a convenience, never a requirement."""

import os
import subprocess
import sys
from pathlib import Path

FIT = """
import numba, numpy
from tlu import Format
from tlu.model.encoding import quantize
print(quantize(numpy.arange(1001.0)[:, None], Format(10, 0))[1])
"""


def test_a_damaged_cache_gives_the_same_result(tmp_path):
    def fit():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", FIT], env=environment, text=True)

    assert fit() == "489\n"
    entries = list(tmp_path.rglob("*.nbc"))
    assert entries
    for entry in entries:
        entry.write_bytes(entry.read_bytes()[:100])
    assert fit() == "489\n"


SMALL_JOB = """
import sys, numpy
from tests.strategies import stimulus
from tlu import CoreSettings, Format, GoldenModel, jit
from tlu.model.encoding import quantize
from tlu.sim.lockstep import Lockstep

jit.passes_in_python = 20_000
x = numpy.arange(-600, 600, 0.25)[:, None]
plain, clipped = quantize(x, Format(10, 0))
core = CoreSettings(inputs=2, classes=3, batch=7, decay=2, max_shift=3)
both = Lockstep(GoldenModel(core, compiled=None), GoldenModel(core, compiled=False))
rows, schedule = stimulus(core, 100)
loaded, types = [], set()
for _ in range(6):
    types |= {(both.run(rows, schedule).nets.dtype, both.read_weights().dtype)}
    loaded.append("numba" in sys.modules)
both.take_counters()
assert loaded == [False] * 3 + [True] * 3 and len(types) == 1
compiled, also_clipped = quantize(x, Format(10, 0))
assert (plain == compiled).all() and plain.dtype == compiled.dtype
assert clipped == also_clipped == 704
"""


def test_numba_is_loaded_once_it_pays_and_nothing_else_changes():
    subprocess.run([sys.executable, "-c", SMALL_JOB], check=True, cwd=Path(__file__).parents[1])
