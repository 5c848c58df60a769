"""Time and memory of loading CSV files, beside pandas: up to a million rows, and pixels."""

import resource
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path

import numpy as np

from benchmarks.figures import Figure, seconds
from tlu.data import load

ROWS = (100_000, 300_000, 1_000_000)
FEATURES = 19
IMAGES, PIXELS = 60_000, 784
BLOCK_ROWS = 10_000
TIMES_PANDAS = 4
REPEATS = 3


def write_csv(path: Path, rows: int) -> None:
    random = np.random.default_rng(0)
    with path.open("w") as file:
        print(*(f"x{n}" for n in range(FEATURES)), "label", sep=",", file=file)
        for _ in range(rows // BLOCK_ROWS):
            x = random.normal(size=(BLOCK_ROWS, FEATURES))
            np.savetxt(file, np.column_stack([x, x[:, 0] > 0]), fmt="%.6f," * FEATURES + "%d")


def write_pixels(path: Path) -> None:
    """A file of the size of MNIST's training set, in which four pixels in five are 0 too."""
    random = np.random.default_rng(0)
    shape = 1000, PIXELS
    pixels = random.integers(256, size=shape) * (random.random(shape) < 0.2)
    np.savetxt(path, np.column_stack([pixels, random.integers(10, size=1000)]), "%d", ",")
    path.write_text(path.read_text() * (IMAGES // 1000))


def load_once(path: Path, with_pandas: bool) -> tuple[float, int]:
    """The seconds taken, and this process's peak memory in bytes."""
    library = import_module("pandas" if with_pandas else "polars")  # neither import is timed
    read = library.read_csv if with_pandas else load
    taken = seconds(lambda: read(str(path)))
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return taken, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_per_unit


def race(what: str, path: Path, floor: float | None) -> Figure:
    # A new process for each reading, since a peak never comes down.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        readings = list(pool.map(load_once, [path] * 2 * REPEATS, [False, True] * REPEATS))
    ours, peer = min(readings[::2]), min(readings[1::2])
    shown = (f"{taken:.2f} s, {peak / 1e6:,.0f} MB" for taken, peak in (ours, peer))
    return Figure(what, *shown, ours[0] / peer[0], "x", floor, aim=2, lower_is_better=True)


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.csv")
        for rows in ROWS:
            write_csv(path, rows)
            floor = TIMES_PANDAS if rows == ROWS[-1] else None
            yield race(f"CSV, {rows:,} rows × 20", path, floor)
        write_pixels(path)
        yield race(f"CSV, {IMAGES:,} rows × {PIXELS + 1} whole numbers", path, TIMES_PANDAS)
