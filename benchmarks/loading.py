"""Time and memory of loading a CSV file of 20 columns, from 100,000 rows to a million."""

import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.figures import Figure
from tlu.data import load

ROWS = (100_000, 300_000, 1_000_000)
FEATURES = 19
BLOCK_ROWS = 10_000
LIMIT_SECONDS = 10


def write_csv(path: Path, rows: int) -> None:
    random = np.random.default_rng(0)
    with path.open("w") as file:
        print(*(f"x{n}" for n in range(FEATURES)), "label", sep=",", file=file)
        for _ in range(rows // BLOCK_ROWS):
            x = random.normal(size=(BLOCK_ROWS, FEATURES))
            np.savetxt(file, np.column_stack([x, x[:, 0] > 0]), fmt="%.6f," * FEATURES + "%d")


def load_once(path: Path) -> tuple[float, float]:
    """The seconds taken, and this process's peak memory in megabytes."""
    start = time.perf_counter()
    load(str(path))
    seconds = time.perf_counter() - start
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_per_unit / 1e6


def measure() -> Iterator[Figure]:
    # A new process for each file, since a peak never comes down.
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, max_tasks_per_child=1) as pool,
    ):
        for rows in ROWS:
            path = Path(folder, "rows.csv")
            write_csv(path, rows)
            seconds, peak = pool.submit(load_once, path).result()
            floor = LIMIT_SECONDS if rows == ROWS[-1] else None
            what, memory = f"CSV, {rows:,} rows × 20", f"{peak:,.0f} MB at most"
            yield Figure(what, memory, "", seconds, " s", floor, lower_is_better=True)
