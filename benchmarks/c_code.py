"""`tlu c` beside m2cgen's C: rows per second here, and bytes on a 32-bit RISC-V with no FPU.

Both take rows that are already scaled. m2cgen's model is scikit-learn's perceptron, in doubles.
"""

import ctypes
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import m2cgen
import numpy as np
from sklearn import datasets
from sklearn.linear_model import Perceptron
from sklearn.preprocessing import scale

from benchmarks.figures import Figure, seconds, trained
from tlu.export.c import c_model
from tlu.machine import Array
from tlu.model.encoding import quantize

ROWS = 200_000
JOBS = ("iris", "breast_cancer", "digits", "digits --tables 64")
CROSS = "riscv64-unknown-elf-"
BARE_METAL = "-march=rv32imc -mabi=ilp32 -Os -ffreestanding -nostdlib -Wl,--gc-sections,-e,run"

OURS = """
static tlu_state state;
long run(const int32_t *x, const int32_t *y, long rows) {
    long right = 0;
    tlu_init(&state);
    for (long k = 0; k < rows; k++, x += TLU_INPUTS) right += CALL == y[k];
    return right;
}
"""
CALLS = {"classify": "tlu_classify(&state, x)", "learn": "tlu_learn(&state, x, y[k])"}

THEIRS = """
long run(double *x, const int *y, long rows) {
    long right = 0;
    for (long k = 0; k < rows; k++, x += INPUTS) {
#if CLASSES == 2
        const int best = score(x) > 0;
#else
        double scores[CLASSES];
        int best = 0;
        score(x, scores);
        for (int c = 1; c < CLASSES; c++) if (scores[c] > scores[best]) best = c;
#endif
        right += best == y[k];
    }
    return right;
}
"""
MEMCPY = """
static void *memcpy(void *to, const void *from, unsigned long bytes) {
    while (bytes--) ((volatile char *)to)[bytes] = ((const char *)from)[bytes];
    return to;
}
"""


def rows_per_second(source: str, x: Array, y: Array) -> float:
    shown = np.random.default_rng(0).integers(len(x), size=ROWS)
    x, y = x[shown], y[shown].astype(np.int32)
    with tempfile.TemporaryDirectory() as folder:
        library = str(Path(folder, "model.so"))
        command = ["cc", "-O2", "-shared", "-fPIC", "-x", "c", "-", "-o", library]
        subprocess.run(command, input=source, text=True, check=True)
        run = ctypes.CDLL(library).run
        arguments = x.ctypes, y.ctypes, ctypes.c_long(ROWS)
        assert run(*arguments) > 0.9 * ROWS, "the model should know its own training rows"
        return ROWS / seconds(lambda: run(*arguments), repeats=3)


def flash_and_ram(source: str) -> tuple[int, int]:
    """In bytes, with whatever it calls in the compiler's library, and without the stack."""
    source = source.replace("#include <string.h>", MEMCPY)  # there is no C library
    with tempfile.TemporaryDirectory() as folder:
        program = str(Path(folder, "model.elf"))
        command = [f"{CROSS}gcc", *BARE_METAL.split(), "-w", "-x", "c", "-", "-lgcc", "-o", program]
        subprocess.run(command, input=source, text=True, check=True)
        sizes = subprocess.check_output([f"{CROSS}size", program], text=True).splitlines()[1]
    text, data, zeroed = map(int, sizes.split()[:3])
    return text + data, data + zeroed


def compare(job: str) -> Iterator[Figure]:
    x, y = getattr(datasets, f"load_{job.split()[0]}")(return_X_y=True)
    model = trained(job)
    settings = model.settings
    inputs = quantize(x, settings.input_format, model.scaling)[0].astype(np.int32)
    peer = f"#define INPUTS {settings.inputs}\n#define CLASSES {settings.classes}\n"
    peer += m2cgen.export_to_c(Perceptron().fit(scale(x), y)) + THEIRS

    for action, call in CALLS.items():
        source = c_model(settings, model) + OURS.replace("CALL", call)
        has_peer = action == "classify" and not settings.tables
        ours = rows_per_second(source, inputs, y)
        speed = Figure(f"{job}: {action}", f"{ours:,.0f} rows/s")
        if has_peer:
            theirs = rows_per_second(peer, scale(x), y)
            speed = speed._replace(peer=f"m2cgen: {theirs:,.0f} rows/s", value=ours / theirs)
        yield speed

        if not shutil.which(f"{CROSS}gcc"):
            yield Figure(f"{job}: {action}, on RV32IMC", f"skipped: needs {CROSS}gcc")
            continue
        flash, ram = flash_and_ram(source)
        size = Figure(f"{job}: {action}, on RV32IMC", f"{flash:,} B of flash, {ram:,} B of RAM")
        if has_peer:
            theirs, _ = flash_and_ram(peer)
            size = size._replace(peer=f"m2cgen: {theirs:,} B of flash", value=theirs / flash)
        yield size


def measure() -> Iterator[Figure]:
    for job in JOBS:
        yield from compare(job)
