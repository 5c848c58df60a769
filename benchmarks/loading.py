"""Time and memory of loading a CSV file of 20 columns, from 100,000 rows to a million.

Run as `python benchmarks/loading.py`. Exits with 1 if the largest file takes 10 s or more.
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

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


def measure(path: Path) -> tuple[float, float]:
    """The seconds taken, and this process's peak memory in megabytes."""
    start = time.perf_counter()
    load(str(path))
    seconds = time.perf_counter() - start
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_per_unit / 1e6


def main() -> int:
    print("     rows  file MB  seconds  peak MB")
    # A new process for each file, since a peak never comes down.
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, max_tasks_per_child=1) as pool,
    ):
        for rows in ROWS:
            path = Path(folder, "rows.csv")
            write_csv(path, rows)
            seconds, peak = pool.submit(measure, path).result()
            print(f"{rows:9,} {path.stat().st_size / 1e6:8.0f} {seconds:8.2f} {peak:8.0f}")
    return int(seconds >= LIMIT_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
