"""A design in Icarus Verilog: reading its ports, and running a `Script` on it without hanging."""

import re
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT
from typing import Any

import numpy as np

from tlu.errors import InputError
from tlu.hdl import ports
from tlu.spec.bits import split, wrapped
from tlu.verify.bench import Columns, bench_text, packed, port_columns, vector_file
from tlu.verify.hookup import Hookup, Protocol, TopModule
from tlu.verify.script import Answer, Fault, Outcome, Script

HOW_TO_INSTALL = "install Icarus Verilog (Debian: apt install iverilog)"
DEFAULT_TOP = "tlu_core"
SECONDS_TO_COMPILE = 300
SECONDS_PER_CLOCK = 15
"""A design that spends this long on one clock is in a zero-delay loop."""
PATIENCE = 10_000
"""Clocks that a design may take over a row, beyond what the core itself would."""
MOST_VALUES_SHOWN = 100
"""The most expected weights, or nets, in a waveform."""

_QUOTED = r'"((?:[^"\\]|\\.)*)"'
_ROOT = re.compile(rf"^\S+ \.scope module, {_QUOTED} .* \d+ \d+;\n((?: .*\n)*)", re.MULTILINE)
_PORT = re.compile(rf"\.port_info \d+ /(\w+) (\d+) {_QUOTED}")


def is_installed() -> bool:
    return bool(shutil.which("iverilog") and shutil.which("vvp"))


def read_design(files: Sequence[Path], top: str | None, folder: Path) -> TopModule:
    """The module named `top`; without a name, `tlu_core` or the only top module."""
    try:
        program = _build(files, top or DEFAULT_TOP, folder)
    except InputError:
        if top:
            raise
        program = _build(files, None, folder)
    roots = dict(_ROOT.findall(program.read_text(errors="replace")))
    if len(roots) > 1:
        names = ", ".join(map(_unquoted, roots))
        raise InputError(f"the top modules are {names}: name one with --top")
    name, body = roots.popitem()
    module = TopModule(_unquoted(name), inputs={}, outputs={}, files=files)
    for direction, width, port in _PORT.findall(body):
        if direction != "INOUT":
            side = module.inputs if direction == "INPUT" else module.outputs
            side[_unquoted(port)] = int(width)
    return module


def _build(files: Sequence[Path], top: str | None, folder: Path) -> Path:
    """Compile as Verilog-2005, or else as SystemVerilog."""
    program = folder / "design.vvp"
    command = ["iverilog", "-grelative-include", "-o", str(program), *(["-s", top] if top else [])]
    sources = [str(file.absolute()) for file in files]
    try:
        compiling([*command, "-g2005", *sources])
    except InputError:
        compiling([*command, "-g2012", *sources])
    return program


def compiling(command: list[str], *, folder: Path | None = None, check: bool = True) -> str:
    """What a compiler prints, on either stream."""
    tool = "Icarus" if command[0] == "iverilog" else "GHDL"
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            stdin=DEVNULL,
            stdout=PIPE,
            stderr=STDOUT,
            timeout=SECONDS_TO_COMPILE,
        )
    except subprocess.TimeoutExpired:
        raise InputError(f"{tool} was still compiling after {SECONDS_TO_COMPILE} s") from None
    said = done.stdout.decode(errors="replace")
    if check and done.returncode:
        raise InputError("\n".join([f"{tool} cannot compile this design:", *said.splitlines()[:5]]))
    return said


def _run(command: list[str], partner: Sequence[str], heartbeat: Path, said: Path) -> bool:
    """Run for as long as `heartbeat` grows. Returns whether the simulation ended by itself."""
    heartbeat.write_bytes(b"")
    with ExitStack() as stack:

        def started(command: Sequence[str], **streams: Any) -> subprocess.Popen[bytes]:
            # Without SIGPIPE, the bench lives to read why its partner stopped.
            process = stack.enter_context(
                subprocess.Popen(command, restore_signals=False, **streams)
            )
            stack.callback(process.kill)
            return process

        streams: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), DEVNULL)
        if partner:
            other = started(partner, stdin=PIPE, stdout=PIPE, stderr=STDOUT)
            kept = stack.enter_context(said.open("w"))
            streams = {"stdin": other.stdout, "stdout": other.stdin, "stderr": kept}
        simulation = started(["vvp", "-n", *command], **streams)
        written, loading = 0, Path(command[0]).stat().st_size / 1e6
        while True:
            try:
                simulation.wait(SECONDS_PER_CLOCK + loading)
                return True
            except subprocess.TimeoutExpired:
                before, written = written, heartbeat.stat().st_size
                if written == before:
                    return False


def _unquoted(name: str) -> str:
    return re.sub(r"\\(.)", r"\1", name)


class VerilogCheck:
    """Works in `folder`."""

    def __init__(self, script: Script, hookup: Hookup, folder: Path) -> None:
        self.script, self.hookup, self.folder = script, hookup, folder
        self._spec = spec = script.settings.spec
        self._net_bits = hookup.width_of("o_net") // spec.units if "o_net" in hookup.pins else None
        self._columns = port_columns(script, hookup.pins, self._net_bits)

    def run(self) -> Outcome:
        ended = self._simulate(self._columns)
        simulator = "ghdl" if self.hookup.module.partner else "icarus"
        outcome = Outcome(simulator, len(self.script.schedule), reached=self._situations())
        passed, next_row = False, 0
        with (self.folder / "bench.log").open(errors="replace") as log:
            for line in log:
                word, *values = line.split() or [""]
                if word == "clock":
                    outcome.clocks += outcome.fault is None
                elif word in outcome.reached:
                    outcome.reached[word] += 1
                elif word == "result":
                    next_row = self._see_result(outcome, *values) + 1
                elif failure := re.match(r"FAIL: row (\d+): (.*)", line):
                    outcome.fault = outcome.fault or self._fault(int(failure[1]) - 1, failure[2])
                passed = word == "PASS"
        if not (passed or outcome.fault):
            problem = "the design ended the simulation, as by $finish or $stop"
            if self.hookup.module.partner:
                said = (self.folder / "partner.log").read_text(errors="replace")
                reasons = re.findall(r"(?:failure\)|:error):? ?(.*)", said) or ["it gave no reason"]
                problem = f"GHDL stopped: {reasons[0]}"
            if not ended:
                problem = "the simulation hangs within a clock, as in a zero-delay loop"
            outcome.fault = self._fault(next_row, problem)
        return outcome

    def rerun(self, script: Script | None = None, **changes: Any) -> Outcome:
        """With these changes to the hookup."""
        hookup = replace(self.hookup, **changes)
        return VerilogCheck(script or self.script, hookup, self.folder).run()

    def record(self, vcd: Path, failed: Outcome) -> None:
        """A waveform up to the fault, with the golden model's values beside the design's."""
        shown = {} if self.script.is_truth_table else self._expected_values(rows=failed.clocks + 1)
        waveform = self.folder / "waveform.vcd"
        self._simulate(
            self._columns | shown, f"+waveform={waveform}", f"+clocks={max(failed.clocks, 1)}"
        )
        shutil.copyfile(waveform, vcd)

    def _situations(self) -> dict[str, int]:
        """A count of 0 for each that the design's ports allow."""
        pins, protocol = self.hookup.pins, self.hookup.protocol
        possible = {
            "idles": "i_valid" in pins
            and protocol not in (Protocol.COMBINATIONAL, Protocol.SETTLING),
            "stalls": "o_ready" in pins and protocol == Protocol.STREAM,
            "resets_in_flight": "rst" in pins and "clk" in pins,
        }
        return {name: 0 for name, is_possible in possible.items() if is_possible}

    def _simulate(self, columns: Columns, *arguments: str) -> bool:
        bench, vectors, log = (self.folder / f"bench.{suffix}" for suffix in ("v", "hex", "log"))
        name = "tlu_verify"
        text = bench_text(name, self.script, self.hookup, columns, patience=PATIENCE, logs=True)
        bench.write_text(f"`timescale 1ns / 1ps\n{text}")
        vectors.write_text(vector_file(columns))
        program = _build([bench, *self.hookup.module.files], name, self.folder)
        command = [str(program), f"+vectors={vectors}", f"+log={log}", *arguments]
        return _run(command, self.hookup.module.partner, log, self.folder / "partner.log")

    def _see_result(self, outcome: Outcome, number: str, *in_hex: str) -> int:
        """`in_hex` holds a value for each of the result's ports that is connected."""
        outputs = (port for port in self._columns if port.startswith("o_"))
        got = {port: int(text, 16) for port, text in zip(outputs, in_hex, strict=True)}
        spec, row, classes, nets = self._spec, int(number), None, None
        if column := self._columns.get("o_class"):
            nodes = spec.outputs.nodes
            classes = split(got.pop("o_class"), column.width // nodes, nodes)
        if bits := self._net_bits:
            nets = [wrapped(net, bits) for net in split(got.pop("o_net"), bits, spec.units)]
        outcome.answers[row] = Answer(nets, classes)
        try:
            self.script.compare(row, classes, nets)
            for port, value in got.items():
                if value != (due := self._columns[port].values[row]):
                    raise Fault(row, f"wrong {port[2:]}", got=str(value), expected=str(due))
        except Fault as fault:
            outcome.fault = outcome.fault or fault
        return row

    def _fault(self, row: int, problem: str) -> Fault:
        """In the names of the design's own ports."""
        problem = re.sub(r"\b[io]_\w+", lambda signal: self.hookup.name_of(signal[0]), problem)
        return Fault(min(row, len(self.script.schedule) - 1), problem)

    def _expected_values(self, *, rows: int) -> Columns:
        """The nets, and for the first `rows` the weights, each as a signal of its own."""
        spec, script, shown = self._spec, self.script, {}
        for unit in range(min(spec.units, MOST_VALUES_SHOWN)):
            nets = script.expected.nets[:, [unit]]
            shown[f"expected_net_{unit}"] = packed(nets, ports.net_shape(spec).width)
        if spec.units * spec.weights_per_unit <= MOST_VALUES_SHOWN:
            weights = np.zeros((len(script.schedule), spec.units, spec.weights_per_unit), object)
            weights[:rows] = [golden.read_weights() for golden in islice(script.replay(), rows)]
            for unit, index in np.ndindex(weights.shape[1:]):
                column = packed(weights[:, unit, [index]], spec.weight_format.width)
                shown[f"expected_weight_{unit}_{index}"] = column
        return shown
