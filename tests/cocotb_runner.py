"""Runs a cocotb bench on Verilog text, in Icarus. It needs the extra `test`."""

import os
import pickle
from contextlib import suppress
from pathlib import Path
from typing import Any

from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

from tlu.errors import MismatchError

_ARGUMENTS = "TLU_BENCH_ARGUMENTS"


def run_bench(
    verilog: str, bench: str, folder: Path, *, top: str, test: str | None = None, **given: Any
) -> None:
    """Run the tests of the module named `bench`, or only `test`, with `folder` for scratch files.

    They run in the simulator's process, where `arguments()` returns `given`.
    Raises `MismatchError`, with the end of the log, unless some test ran and none failed.
    """
    folder = folder.resolve()
    design, pickled = folder / "design.v", folder / "arguments.pickle"
    results, log = folder / "results.xml", folder / "bench.log"
    design.write_text(verilog)
    pickled.write_bytes(pickle.dumps(given))

    runner = get_runner("icarus")
    runner.build(
        sources=[design], hdl_toplevel=top, build_dir=folder, timescale=("1ns", "1ps"), always=True
    )
    environment = {
        _ARGUMENTS: str(pickled),
        "PYTHONWARNINGS": "ignore::DeprecationWarning",
        # cocotb starts pytest only to explain failed assertions, and the bench's are enough.
        "COCOTB_REWRITE_ASSERTION_FILES": bench.rpartition(".")[2] + ".py",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    # After a failed test the runner exits under pytest and returns otherwise, so read the results.
    with suppress(SystemExit, RuntimeError):
        runner.test(
            bench,
            top,
            test_filter=test and rf"\.{test}(/|$)",
            seed=0,
            extra_env=environment,
            results_xml=str(results),
            log_file=log,
        )
    ran, failed = get_results(results) if results.exists() else (0, 0)
    if failed or not ran:
        raise MismatchError(f"{failed} of {ran} cocotb tests failed:\n{log.read_text()[-6000:]}")


def arguments() -> dict[str, Any]:
    """Inside a bench: the keyword arguments that `run_bench` was given."""
    return dict(pickle.loads(Path(os.environ[_ARGUMENTS]).read_bytes()))
