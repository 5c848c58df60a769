"""A `Script` on a Verilog design, in Icarus."""

import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

import numpy as np

from tlu.hdl import ports
from tlu.verify import icarus
from tlu.verify.bench import Logging, bench_text
from tlu.verify.hookup import Hookup, Protocol
from tlu.verify.script import Answer, Fault, Script
from tlu.verify.vectors import (
    Column,
    Vectors,
    packed,
    result_columns,
    row_columns,
    unpacked,
    wrapped,
)

PATIENCE = 10_000
"""Clocks that a design may take over a row, beyond what the core itself would."""
WRONG_RESULTS_GATHERED = 100
"""A run goes on past a wrong result, so that a usual mistake is known by many."""
MOST_VALUES_SHOWN = 100
"""The most expected weights, or nets, in a waveform."""


@dataclass
class Outcome:
    clocks: int = 0
    """up to the fault, if there is one"""
    reached: dict[str, int] = field(default_factory=dict)
    answers: dict[int, Answer] = field(default_factory=dict)
    """By row. Rows that a reset found in flight have none."""
    fault: Fault | None = None


class VerilogCheck:
    """Works in `folder`."""

    def __init__(self, script: Script, hookup: Hookup, files: Sequence[Path], folder: Path) -> None:
        self.script, self.hookup, self.files, self.folder = script, hookup, files, folder
        self._spec = spec = script.settings.spec
        self._net_bits = hookup.width_of("o_net") // spec.units if "o_net" in hookup.pins else None
        given = row_columns(spec, script.rows, script.schedule, input_bits=script.input_bits)
        expected = result_columns(spec, script.expected, net_bits=self._net_bits)
        self._vectors = Vectors(self._connected(given), self._connected(expected))

    def run(self) -> Outcome:
        ended = self._simulate(self._vectors, Logging(WRONG_RESULTS_GATHERED))
        outcome = Outcome(reached=dict.fromkeys(self._situations(), 0))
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
            if not ended:
                problem = "the simulation hangs within a clock, as in a zero-delay loop"
            outcome.fault = self._fault(next_row, problem)
        return outcome

    def record(self, vcd: Path, *, clocks: int) -> None:
        """A waveform of the first `clocks`, with the golden model's values beside the design's."""
        vectors = replace(self._vectors, shown=self._expected_values(rows=clocks + 1))
        waveform = self.folder / "waveform.vcd"
        logging = Logging(WRONG_RESULTS_GATHERED, waveform_clocks=max(clocks, 1))
        self._simulate(vectors, logging, f"+waveform={waveform}")
        shutil.copyfile(waveform, vcd)

    def _connected(self, columns: dict[str, Column]) -> dict[str, Column]:
        return {name: column for name, column in columns.items() if name in self.hookup.pins}

    def _situations(self) -> list[str]:
        """Those that the design's ports allow."""
        pins, protocol = self.hookup.pins, self.hookup.protocol
        possible = {
            "idles": "i_valid" in pins and protocol != Protocol.COMBINATIONAL,
            "stalls": "o_ready" in pins and protocol == Protocol.STREAM,
            "resets_in_flight": "rst" in pins and "clk" in pins,
        }
        return [name for name, is_possible in possible.items() if is_possible]

    def _simulate(self, vectors: Vectors, logging: Logging, *arguments: str) -> bool:
        name, log = "tlu_verify", self.folder / "bench.log"
        bench, vector_file = self.folder / "bench.v", self.folder / "vectors.hex"
        text = bench_text(
            name, self.script, self.hookup, vectors, extra_patience=PATIENCE, logging=logging
        )
        bench.write_text(f"`timescale 1ns / 1ps\n{text}")
        vector_file.write_text(vectors.text())
        program = icarus.build([bench, *self.files], name, self.folder)
        return icarus.run(
            program, f"+vectors={vector_file}", f"+log={log}", *arguments, heartbeat=log
        )

    def _see_result(self, outcome: Outcome, number: str, *in_hex: str) -> int:
        spec, row = self._spec, int(number)
        words = dict(zip(self._vectors.expected, (int(each, 16) for each in in_hex), strict=True))
        classes = nets = None
        if "o_class" in words:
            nodes = spec.outputs.nodes
            classes = unpacked(words["o_class"], ports.class_shape(spec).width // nodes, nodes)
        if bits := self._net_bits:
            nets = [wrapped(net, bits) for net in unpacked(words["o_net"], bits, spec.units)]
        outcome.answers[row] = Answer(classes, nets)
        try:
            self.script.compare(row, classes, nets)
        except Fault as fault:
            outcome.fault = outcome.fault or fault
        return row

    def _fault(self, row: int, problem: str) -> Fault:
        """In the names of the design's own ports."""
        problem = re.sub(r"\b[io]_\w+", lambda signal: self.hookup.name_of(signal[0]), problem)
        return Fault(min(row, len(self.script.schedule) - 1), problem)

    def _expected_values(self, *, rows: int) -> dict[str, Column]:
        """The nets, and for the first `rows` the weights, each as a signal of its own."""
        spec, script = self._spec, self.script
        shown = {}
        for unit in range(min(spec.units, MOST_VALUES_SHOWN)):
            nets = script.expected.nets[:, [unit]]
            shown[f"expected_net_{unit}"] = packed(nets, ports.net_shape(spec).width)
        if spec.units * spec.weights_per_unit <= MOST_VALUES_SHOWN:
            weights = np.zeros((len(script.schedule), spec.units, spec.weights_per_unit), object)
            weights[:rows] = list(islice(script.weights_met(), rows))
            for unit, index in np.ndindex(weights.shape[1:]):
                column = packed(weights[:, unit, [index]], spec.weight_format.width)
                shown[f"expected_weight_{unit}_{index}"] = column
        return shown
