"""The two simulators, the comparison, and the cache of compiled ones."""

import itertools
import stat
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from tests.emitted import slow_after
from tests.strategies import stimulus
from tlu.errors import MismatchError
from tlu.golden_model import GoldenModel
from tlu.hdl import rules
from tlu.machine import in_order
from tlu.settings import CoreSettings, RawInput
from tlu.sim import compiler, simulator, translate
from tlu.sim.cxxrtl import CompiledSimulator
from tlu.sim.harness import Harness
from tlu.sim.lockstep import Lockstep
from tlu.sim.pysim import PySimulator
from tlu.sim.simulator import STALL
from tlu.spec.formats import Code, Format

needs_compiler = pytest.mark.skipif(not compiler.find_compiler(), reason="no C++ compiler")
SMALL = CoreSettings(inputs=2)


@needs_compiler
@pytest.mark.parametrize(
    "core",
    slow_after(
        1,
        [
            SMALL,
            CoreSettings(
                inputs=2, classes=3, multiclass="ovo", lookahead=True, weight_format=Format(9, 4)
            ),
            CoreSettings(
                inputs=3,
                nodes=2,
                lanes=3,
                rule="delta",
                batch=3,
                target_format=Format(70, 4),
                weight_format=Format(90, 40),
            ),
            CoreSettings(
                inputs=2,
                rule="delta",
                rate=Fraction(1, 4096),
                input_format=Format(31, 28),
                weight_format=Format(32, 20),
            ),
            CoreSettings(
                inputs=1,
                degree=2,
                decay=1,
                max_shift=3,
                reversible=True,
                raw_input=RawInput(Code(16, False), (9,), (Fraction(3, 4096),)),
            ),
        ],
    ),
    ids=["plain", "lookahead", "wide and folded", "around 32 and 64 bits", "front end"],
)
def test_both_simulators_match_the_model_and_each_other_to_the_clock(core):
    rows, schedule = stimulus(core, 3000)
    cycles = []
    for backend, count in ((PySimulator, 40), (CompiledSimulator, 40), (CompiledSimulator, 3000)):
        with backend(core) as hardware:
            hardware.pauses = np.array([0, 1, 2, 2, 0, 3, 0], np.uint8)
            both = Lockstep(hardware, GoldenModel(core, compiled=False))
            for _ in range(2):
                both.run(rows, schedule[:count])
                both.write_weights(both.read_weights()[:, ::-1])
                both.take_counters()
                both.reset()
            cycles.append(hardware.total_cycles)
    assert cycles[0] == cycles[1]


@pytest.mark.parametrize("core", [SMALL, CoreSettings(inputs=5, classes=4, lanes=6)])
def test_a_clock_takes_one_evaluation(core):
    """A wire that feeds one of its own bits from another makes CXXRTL several times slower."""
    assert "#define SETTLES_IN_ONE_PASS" in translate.to_cxx(Harness(core), waveform=False).header


@pytest.mark.parametrize(
    "simulator", ["pysim", pytest.param("cxxrtl", marks=[needs_compiler, pytest.mark.slow])]
)
def test_a_waveform_shows_a_weight_change(cli, simulator):
    cli(f"train worked-example --textbook --vcd run.vcd --simulator {simulator}")
    waveform = Path("run.vcd").read_text()
    (symbol,) = {line.split()[3] for line in waveform.splitlines() if " weight_0_0 " in line}
    assert {
        int(line.split()[0][1:], 2)
        for line in waveform.splitlines()
        if line[0] == "b" and line.endswith(f" {symbol}")
    } == {0, 1}


def test_broken_hardware_is_status_1_and_names_the_row(cli, monkeypatch):
    monkeypatch.setattr(rules, "is_wrong", lambda task, excess: task.learn)
    result = cli("train worked-example --textbook --simulator pysim", status=1)
    assert "row 2 " in result.stderr
    assert (
        cli.json("train and --textbook --simulator pysim", status=1)["matches_golden_model"]
        is False
    )
    assert "the hardware gives net -2.0 and class 0, the golden model net 0.0" in result.stderr


def test_weights_and_counters_are_compared_too():
    rows, schedule = stimulus(SMALL, 20)
    narrow = replace(SMALL, counter_width=1)
    both = Lockstep(GoldenModel(SMALL, compiled=False), GoldenModel(narrow, compiled=False))
    both.run(rows, schedule)
    with pytest.raises(MismatchError, match="updates=1"):
        both.take_counters()
    both.hardware.write_weights(both.read_weights() + np.array([0, 1, 0]))
    with pytest.raises(MismatchError, match="weight 1 of unit 0"):
        both.read_weights()


@pytest.mark.parametrize(
    "backend", [PySimulator, pytest.param(CompiledSimulator, marks=needs_compiler)]
)
def test_a_run_that_cannot_finish_is_an_error(backend):
    rows, schedule = stimulus(SMALL, 2)
    with backend(SMALL) as hardware:
        with pytest.raises(IndexError):
            hardware.run(rows, in_order(3, learn=True))
        hardware.pauses = np.array([STALL], np.uint8)
        with pytest.raises(MismatchError, match="hangs"):
            hardware.run(rows, schedule)


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TLU_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache/simulators"


@pytest.mark.slow
@pytest.mark.filterwarnings("default")
def test_without_a_compiler_amaranth_runs_and_says_how_to_get_one(cli, monkeypatch, empty_cache):
    monkeypatch.setenv("CXX", "no-such-compiler")
    result = cli("train and --textbook --epochs 600")
    assert "(pysim" in result.stdout
    assert "apt install g++" in result.stderr
    assert "apt install g++" in cli.error("train and --simulator cxxrtl")


@pytest.mark.filterwarnings("default")
def test_a_long_simulation_says_so_once_and_early(cli, monkeypatch):
    seconds = itertools.count(step=30)  # for each epoch
    monkeypatch.setattr(simulator, "time", SimpleNamespace(monotonic=lambda: next(seconds)))
    said = cli("train and --epochs 6 --simulator pysim").stderr
    assert said.count("will take about 3 minutes for 6 passes over 4 rows; --simulator golden") == 1
    assert "will take" not in cli("train and --epochs 2 --simulator pysim").stderr


def test_a_compiler_that_fails_is_named(cli, monkeypatch, empty_cache):
    monkeypatch.setenv("CXX", "false")
    assert "false could not build" in cli.error("train and --simulator cxxrtl")


@pytest.mark.slow
@needs_compiler
def test_a_core_with_another_floor_is_another_simulator(empty_cache):
    low, high = (CoreSettings(inputs=1, floor=Fraction(floor)) for floor in (1, 2))
    CompiledSimulator(low).close()
    assert [compiler.is_built(core, waveform=False) for core in (low, high)] == [True, False]


def test_a_damaged_entry_is_not_found(empty_cache):
    compiler.store_in_cache("key", b"library")
    compiler.find_in_cache("key").write_bytes(b"libr")
    assert compiler.find_in_cache("key") is None
    compiler.store_in_cache("key", b"library")
    assert compiler.find_in_cache("key").read_bytes() == b"library"


def test_the_cache_is_private_and_not_trusted_otherwise(empty_cache):
    compiler.store_in_cache("key", b"library")
    assert stat.S_IMODE(empty_cache.stat().st_mode) == 0o700
    empty_cache.chmod(0o777)
    assert compiler.find_in_cache("key") is None


def test_the_cache_works_where_users_have_no_numbers(empty_cache, monkeypatch):
    monkeypatch.delattr("os.getuid")  # as on Windows, where every folder has the mode 777
    empty_cache.mkdir(parents=True)
    empty_cache.chmod(0o777)
    compiler.store_in_cache("key", b"library")
    assert compiler.find_in_cache("key").read_bytes() == b"library"


def test_python_users_are_told_of_parameters_and_not_flags(monkeypatch, empty_cache):
    monkeypatch.setenv("CXX", "no-such-compiler")
    with pytest.raises(ValueError, match="simulator='cxxrtl' has nothing to compile with"):
        CompiledSimulator(SMALL)


@pytest.mark.slow
@needs_compiler
def test_two_runs_can_fill_one_cache_at_once(empty_cache):
    arguments = "train and --textbook --simulator cxxrtl --json"
    command = [sys.executable, "-m", "tlu", *arguments.split()]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    for run in runs:
        assert '"weights": [[2.0, 1.0, -2.0]]' in run.communicate()[0]
    assert {path.suffix for path in empty_cache.iterdir()} == {".so"}
