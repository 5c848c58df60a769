"""Synthesis, placement and packing, as files in one folder."""

import json
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from tlu.build.parts import Cells, Part
from tlu.errors import InputError, spelled
from tlu.fpga import tools

Progress = Callable[[str, str], None]
"""Is told the present step, and how far its tool has come. The latter may be empty."""


def silently(step: str, reached: str) -> None:
    """The `Progress` that shows nothing."""


class Hop(NamedTuple):
    cell: str
    arrival_ns: float


class Timing(NamedTuple):
    fmax_mhz: float
    critical_path: tuple[Hop, ...]

    def require(self, clock_mhz: float) -> None:
        if self.fmax_mhz < clock_mhz:
            raise InputError(
                f"the design reaches {self.fmax_mhz:.1f} MHz and misses the {clock_mhz:g} MHz "
                f"clock: use a deeper {spelled('pipeline')}, fewer {spelled('lanes')} "
                "or narrower formats"
            )


@dataclass
class Flow:
    """Put the sources in `folder`, and call the steps in order."""

    part: Part
    folder: Path
    progress: Progress = silently

    def run(self, step: str, tool: str, *arguments: str, log: str = "") -> None:
        """Run a tool as the named step. The `log` that it writes tells how far it has come."""
        latest = ""

        def look() -> None:
            nonlocal latest
            if log:
                latest = tools.reached(self.folder / log) or latest
            self.progress(step, latest)

        if log:  # an earlier seed's log would be taken for this seed's
            (self.folder / log).unlink(missing_ok=True)
        look()
        tools.run(tool, *arguments, folder=self.folder, meanwhile=look)

    def synthesize(self, read: str, *, top: str, counted: str) -> Cells:
        """Run Yosys on what the commands in `read` load. Returns the module `counted`'s cells."""
        family = self.part.family
        dsp = family.with_dsp if self.part.cells.multipliers else family.without_dsp
        script = (
            f"{read}; synth_{family.name} {dsp} -top {top}; tee -q -o cells.json stat -json; "
            "setattr -mod -unset keep_hierarchy; flatten; write_json netlist.json"
        )
        self.run("Synthesis", "yosys", "-q", "-L", "yosys.log", "-p", script, log="yosys.log")
        used = self._read("cells.json")["modules"][f"\\{counted}"]["num_cells_by_type"]
        shares = [
            [count * share for share in takes]
            for name, count in used.items()
            for prefix, takes in family.primitives.items()
            if name.startswith(prefix)
        ]
        cells = Cells(*map(sum, zip(*shares, strict=True)))
        self.part.require_room(cells, _smaller())
        return cells

    def place(self, *options: str, seed: int, turn: str = "") -> Timing:
        """Place and route. The timing is nextpnr's claim: see `Part.timed`.

        A `turn` such as "2 of 3" is shown in the progress.
        """
        try:
            self.run(
                f"Place and route, seed {seed}" + (f" ({turn})" if turn else ""),
                f"nextpnr-{self.part.family.name}",
                *f"{self.part.device} --json netlist.json --seed {seed % 2**31}".split(),
                *("--timing-allow-fail", "--report", "report.json", "-q", "-l", "nextpnr.log"),
                *options,
                log="nextpnr.log",
            )
        except tools.ToolError as error:
            raise self._explained(error) from None
        report = self._read("report.json")
        slowest = min(report["fmax"], key=lambda clock: report["fmax"][clock]["achieved"])
        paths = (p for p in report["critical_paths"] if p["from"] == p["to"] and slowest in p["to"])
        return Timing(report["fmax"][slowest]["achieved"], _hops(next(paths)["path"]))

    def _explained(self, error: tools.ToolError) -> InputError:
        log = self.folder / "nextpnr.log"
        usage = re.findall(r"(\w+): +(\d+)/ *(\d+) +\d+%", log.read_text() if log.exists() else "")
        if not usage:
            return error
        short = [f"{n} {cell} of {most}" for cell, n, most in usage if int(n) > int(most)]
        cause = f"it needs {short[0]}" if short else error
        return InputError(f"the design does not fit the {self.part.title} ({cause}): {_smaller()}")

    def _read(self, name: str) -> Any:
        return json.loads((self.folder / name).read_text())


@contextmanager
def open_flow(part: Part, progress: Progress = silently) -> Iterator[Flow]:
    """A flow in a temporary folder. A missing tool is reported before another has run."""
    tools.find("yosys")
    tools.find(f"nextpnr-{part.family.name}")
    with tempfile.TemporaryDirectory(prefix="tlu-") as folder:
        progress("Writing the design", "")
        yield Flow(part, Path(folder), progress)


def _smaller() -> str:
    sizes = f"{spelled('lanes')}, inputs, kernels or classes"
    return f"use fewer {sizes}, narrower formats, or a larger FPGA"


def _hops(steps: list[Any]) -> tuple[Hop, ...]:
    elapsed, arrivals = 0.0, {}
    for step in steps:
        elapsed += step["delay"]
        arrivals[step["to"]["cell"]] = round(elapsed, 2)
    return tuple(map(Hop, arrivals, arrivals.values()))
