"""Clocks per second: compiled simulation, beside Amaranth's, cocotb on Icarus, and Verilator."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge

from benchmarks.figures import Figure, seconds, timed_run, trained
from benchmarks.training import MNIST
from tests.cocotb_runner import arguments, run_bench
from tlu import data
from tlu.golden_model import GoldenModel
from tlu.hdl.verilog import flat_core, to_verilog
from tlu.machine import Rows, in_order
from tlu.settings import CoreSettings
from tlu.sim.cxxrtl import CompiledSimulator
from tlu.sim.lockstep import Lockstep
from tlu.spec.bits import to_bytes
from tlu.verify.bench import packed


def noisy_rows(settings: CoreSettings, count: int) -> Rows:
    random = np.random.default_rng(7)
    x = random.normal(0, 16, (count, settings.inputs)).astype(np.int8)
    scores = x @ random.normal(size=(settings.inputs, settings.classes))
    scores += random.normal(0, 0.1 * scores.std(), scores.shape)
    return Rows(x, scores.argmax(axis=1)[:, None])


@cocotb.test()
async def stream(dut) -> None:
    """The peer: about the least that a cocotb bench can do and still send rows and read results."""
    given = arguments()
    for name in ("i_valid", "clear", "w_valid", "w_write", "w_unit", "w_index", "w_data"):
        getattr(dut, name).value = 0
    dut.rst.value = dut.o_ready.value = dut.i_learn.value = 1
    Clock(dut.clk, 10, "ns").start()
    await ClockCycles(dut.clk, 2)
    dut.rst.value, dut.i_valid.value = 0, 1
    start, clocks, classes = time.perf_counter(), 0, []
    for x, (target,) in zip(given["x"], given["target"], strict=True):
        dut.i_x.value, dut.i_target.value = int.from_bytes(x.tobytes(), "little"), int(target)
        while True:
            await RisingEdge(dut.clk)
            clocks += 1
            if dut.o_valid.value:
                classes.append(int(dut.o_class.value))
            if dut.i_ready.value:
                break
    given["result"].write_text(str(clocks / (time.perf_counter() - start)))


def rates(what: str, ours: float, peer: float, **goals: float) -> Figure:
    return Figure(what, f"{ours:,.0f} clocks/s", f"{peer:,.0f}", ours / peer, **goals)


def beside_cocotb(settings: CoreSettings, count: int, peer_count: int) -> Figure:
    rows, schedule = noisy_rows(settings, count), in_order(count, learn=True)
    with CompiledSimulator(settings) as hardware:
        both = Lockstep(hardware, GoldenModel(settings))
        both.run(rows, schedule[:10])
        taken = seconds(lambda: both.run(rows, schedule))
    with tempfile.TemporaryDirectory() as folder:
        given = {
            "x": rows.x[:peer_count],
            "target": rows.target[:peer_count],
            "result": Path(folder, "rate"),
        }
        run_bench(to_verilog(flat_core(settings)), __name__, Path(folder), top="tlu_core", **given)
        peer = float(given["result"].read_text())
    what = f"{settings.inputs} inputs, {settings.classes} classes, beside cocotb + Icarus"
    return rates(what, hardware.cycles / taken, peer, floor=200, aim=1000)


def beside_amaranth(name: str, data: str, epochs: int, peer_epochs: int) -> Figure:
    """Whole commands, start-up and comparison included, with the simulator already compiled."""
    timed_run(f"train {data} --epochs 2 --simulator cxxrtl")
    ours = timed_run(f"train {data} --epochs {epochs}")
    peer = timed_run(f"train {data} --epochs {peer_epochs} --simulator pysim")
    speeds = (run["cycles"] / taken for run, taken in (ours, peer))
    return rates(f"`tlu train` on {name}, beside Amaranth's", *speeds, floor=1000)


def beside_verilator(source: str, folder: Path) -> Iterator[Figure]:
    """An epoch of the MNIST tables. Both compile on every core, and Verilator checks nothing."""
    model = trained(f"{source} --epochs 1 --tables 640 --table-bits 4")
    settings = model.settings.starting_from(None)
    rows, _ = model.rows(data.load_like(model.schema, source, labelled=True))
    schedule, golden = in_order(len(rows.x), learn=True), GoldenModel(settings)
    golden.look(rows)
    with mock.patch.dict(os.environ, TLU_CACHE_DIR=str(folder)):
        compiling = seconds(lambda: CompiledSimulator(settings).close())
        with CompiledSimulator(settings) as hardware:
            start = time.perf_counter()
            classes = Lockstep(hardware, golden).run(rows, schedule).classes
            rate = hardware.cycles / (time.perf_counter() - start)

    (folder / "core.v").write_text(to_verilog(flat_core(settings)))
    width, x, _ = packed(rows.x, settings.input_format.width)
    words = to_bytes(rows.target, 4), to_bytes(np.array(x, object)[:, None], -(-width // 32) * 4)
    np.hstack(words).tofile(folder / "rows")
    build = ["verilator", "--cc", "--exe", "--build", "-j", "0", "-O3", "-Wno-fatal", "core.v"]
    build += ["-MAKEFLAGS", "OPT_FAST=-O1", "-CFLAGS", "-std=c++17", "--prefix", "Vtlu_core"]
    build.append(str(Path(__file__).with_name("verilator_peer.cc")))
    peer = seconds(lambda: subprocess.run(build, cwd=folder, check=True, capture_output=True))
    said = subprocess.check_output([folder / "obj_dir/Vtlu_core", folder / "rows"]).split()
    assert int(said[1]) == classes.sum(), "Verilator gave other classes"
    what = "MNIST's tables, beside Verilator"
    yield Figure(
        f"{what}: compiling", f"{compiling:.1f} s", f"{peer:.1f} s", peer / compiling, aim=1
    )
    yield rates(what, rate, float(said[0]), aim=1)


def measure() -> Iterator[Figure]:
    rows = noisy_rows(CoreSettings(inputs=8), 10_000)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.csv")
        np.savetxt(path, np.hstack([rows.x, rows.target]), "%d", ",")
        yield beside_amaranth("10,000 rows × 8", str(path), 10_000, 4)
    yield beside_amaranth("`breast_cancer`", "breast_cancer", 60_000, 40)
    yield beside_cocotb(CoreSettings(inputs=8), 3_000_000, 20_000)
    yield beside_cocotb(CoreSettings(inputs=64, classes=10), 50_000, 300)
    mnist = MNIST.format(data=os.environ.get("TLU_TEST_DATA"))
    if Path(mnist).exists() and shutil.which("verilator"):
        with tempfile.TemporaryDirectory() as folder:
            yield from beside_verilator(mnist, Path(folder))
