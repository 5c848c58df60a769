"""Numba's cache is a convenience, never a requirement."""

import os
import subprocess
import sys

FIT = """
import numpy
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
