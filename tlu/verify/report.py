"""What `tlu verify` prints."""

import textwrap
from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np

from tlu.errors import MismatchError
from tlu.golden_model import stages
from tlu.machine import Array
from tlu.report.text import print_json, say, table
from tlu.verify.checks import Verification
from tlu.verify.hookup import Hookup, Protocol
from tlu.verify.script import Outcome, Script, real
from tlu.wording import counted

MOST_VALUES = 12
MOST_UNITS = 6
"""On the screen. The JSON has them all."""
SIMULATORS = {
    "pysim": "Amaranth's simulator",
    "cxxrtl": "Compiled simulator",
    "icarus": "Verilog in Icarus",
    "ghdl": "VHDL in GHDL",
}
SITUATIONS = {
    "extreme_inputs": "rows with an input at the end of its range",
    "exact_ties": "rows with an exact tie",
    "updates": "rows that caused an update",
    "back_to_back_updates": "updates right after an update",
    "learning_off": "rows with learning off",
    "saturations": "updates that saturated",
    "weight_at_highest": "rows that met a weight at its highest",
    "weight_at_lowest": "rows that met a weight at its lowest",
    "unknown_targets": "rows with a target past the last class",
    "clipped_inputs": "rows with a clipped input",
    "idles": "idle clocks",
    "stalls": "stalled clocks",
    "resets_in_flight": "resets with rows in flight",
}


def show(verification: Verification, *, seed: int, source: str | None, as_json: bool) -> None:
    """Raises `MismatchError` if a check failed."""
    script, outcomes, hookup = verification
    last = outcomes[-1]
    failure = _Failure(script, last) if last.fault else None
    reached = script.reached | last.reached
    if as_json:
        print_json(
            {
                "matches_golden_model": not failure,
                "seed": seed,
                "rows": len(script.schedule),
                "protocol": (hookup.protocol if hookup else Protocol.STREAM).name.lower(),
                "checks": {outcome.simulator: _as_json(outcome) for outcome in outcomes},
                "reached": None if failure else reached,
                "mismatch": failure and failure.as_json(),
            }
        )
    else:
        say(*(_how_it_is_driven(hookup) if hookup else ()))
        reference = source if script.is_truth_table else "the golden model"
        verdicts = [(SIMULATORS[each.simulator], _verdict(each, reference)) for each in outcomes]
        say(*table(verdicts, left=2))
    if failure:
        raise MismatchError("\n".join(failure.lines(seed)))
    if reached and not as_json:
        origin = f" of {source}" if source else f", with --seed {seed}"
        origin += "; a row here is a whole frame" * bool(script.settings.frame)
        say("", f"Reached in {counted(len(script.schedule), 'row')}{origin}:")
        say(*(f"{count:>9,}  {SITUATIONS[name]}" for name, count in reached.items()))
        if reached.get("saturations") == 0:
            cure = "give more --rows, or a narrower --weight-format"
            say("", f"Saturation was NOT tested: {'leave out --data' if source else cure}.")


def _how_it_is_driven(hookup: Hookup) -> list[str]:
    start, done = hookup.name_of("i_valid"), hookup.name_of("o_valid")
    clocks = counted(hookup.latency, "clock")
    ways = {
        Protocol.COMBINATIONAL: "has no clk, so it is read as combinational",
        Protocol.FIXED_LATENCY: f"is read {clocks} after each row",
        Protocol.SETTLING: f"is read after each row has stayed for {clocks}",
        Protocol.START_DONE: f"gets a row at a time: a pulse on {start}, then a wait for {done}",
        Protocol.STREAM: "gets a stream of rows, with valid and ready",
    }
    lines = [f"Module {hookup.module.name} {ways[hookup.protocol]}."]
    if low := [port for port in hookup.unused if port in hookup.module.inputs]:
        lines.append(f"Not connected, and held at 0: {', '.join(low)}")
    return [*lines, ""]


def _verdict(outcome: Outcome, reference: str | None) -> str:
    if outcome.needs:
        return f"NOT RUN: {outcome.needs}"
    passed = f"matches {reference} on {counted(outcome.rows, 'row')}"
    return "FAILED" if outcome.fault else passed


def _as_json(outcome: Outcome) -> dict[str, Any]:
    return {
        "result": "failed" if outcome.fault else "skipped" if outcome.needs else "passed",
        "rows": 0 if outcome.fault else outcome.rows,
        "clocks": outcome.clocks,
        "needs": outcome.needs,
    }


class _Failure:
    """The row where a design failed, and what the golden model knew there.

    With tables, `weights` and `changes` hold only the weights that the row addresses.
    """

    def __init__(self, script: Script, outcome: Outcome) -> None:
        assert outcome.fault
        self.script, self.outcome, self.fault = script, outcome, outcome.fault
        self.row, self.start = self.fault.row, script.episode_of(self.fault.row).start
        self.x, self.target = script.rows.x[self.row], script.rows.target[self.row]
        self.nets, self.learn = script.expected.nets[self.row], script.schedule["learn"][self.row]
        self.last_update: int | None = None
        """the last row since the reset to change a weight"""
        self.changes: dict[int, Array] = {}
        """for each unit that the last update moved"""
        self.weights = self._replay_since_reset()
        if script.is_truth_table:
            self.nets, self.weights = self.nets[:0], self.weights[:0]
        # The real value 1 of each kind of value, as a raw one.
        settings = script.settings
        self.x_one = 1 if settings.raw_input else settings.input_format.one
        self.target_one = settings.target_format.one if settings.target_format else 1
        self.net_one, self.weight_one = settings.spec.net_one, settings.weight_format.one

    def _replay_since_reset(self) -> Array:
        """Finds the last update, and returns the weights that the row met."""
        script, spec = self.script, self.script.settings.spec
        met: Array | slice = slice(None)
        if spec.tables:
            x = script.rows.x[self.start : self.row + 1].reshape(-1, spec.inputs.size)
            addresses, _ = stages.Stages(spec).apply(x)
            met = stages.weight_indices(spec.tables, addresses)[-1]
        states = ((golden.read_weights(), golden.take_counters()) for golden in script.replay())
        weights, _ = next(islice(states, self.start, None))
        for earlier, (after, counters) in zip(range(self.start, self.row), states, strict=False):
            if moved := np.flatnonzero((after != weights).any(axis=1)).tolist():
                self.changes = {unit: (after[unit] - weights[unit])[met] for unit in moved}
                self.last_update, self.saturated, weights = earlier, counters.saturations, after
        return weights[:, met]

    def lines(self, seed: int) -> list[str]:
        settings, weights = self.script.settings, self.weights
        facts = [("x", _real_and_raw(self.x, self.x_one))]
        if not settings.frozen:
            facts.append(("target", _real_and_raw(self.target, self.target_one)))
            facts.append(("learn", str(int(self.learn))))
        if len(self.nets):
            facts.append(("golden net", _real_and_raw(self.nets, self.net_one)))
        by_net = sorted(range(len(weights)), key=lambda unit: -self.nets[unit])
        order = "one from each table" if settings.tables else "the bias last"
        for unit in sorted(by_net[:MOST_UNITS]):
            name, values = self._of_unit("golden weights", unit, weights[unit])
            facts.append((name, f"{values}; {order}"))
        if not settings.frozen:
            facts += self._of_last_update()
        waveform = self.outcome.waveform or "none could be written"
        facts += [("seed", str(seed)), ("waveform", str(waveform))]

        lines = [str(self.fault), *table([(f"  {name}", text) for name, text in facts], left=2)]
        for number, (cause, advice) in enumerate(self.outcome.causes.items()):
            heading = "Or, with the very same results" if number else "Likely cause"
            lines += ["", f"{heading}: {cause}."]
            lines += textwrap.wrap(advice, 96, initial_indent="  ", subsequent_indent="  ")
        return lines

    def as_json(self) -> dict[str, Any]:
        """Real values are text, which keeps every digit."""
        return {
            "simulator": self.outcome.simulator,
            "row": self.row + 1,
            "problem": self.fault.problem,
            "got": self.fault.got,
            "expected": self.fault.expected,
            "x": _real(self.x, self.x_one, most=None),
            "target": _real(self.target, self.target_one, most=None),
            "learn": str(int(self.learn)),
            "golden_net": _real(self.nets, self.net_one, most=None),
            "golden_weights": [_real(unit, self.weight_one, most=None) for unit in self.weights],
            "raw": {
                "x": self.x.tolist(),
                "golden_net": self.nets.tolist(),
                "golden_weights": self.weights.tolist(),
            },
            "last_update": None if self.last_update is None else self.last_update + 1,
            "causes": list(self.outcome.causes),
            "waveform": self.outcome.waveform and str(self.outcome.waveform),
        }

    def _of_last_update(self) -> list[tuple[str, str]]:
        if (row := self.last_update) is None:
            since = f"none since the reset before row {self.start + 1}"
            return [("last update", since if self.start else "none yet")]
        x, target = self.script.rows.x[row], self.script.rows.target[row]
        given = f"x = {_real(x, self.x_one)} and target {_real(target, self.target_one)}"
        cut_short = "; it saturated, which cut its change short" if self.saturated else ""
        changes = list(self.changes.items())[:MOST_UNITS]
        return [
            ("last update", f"row {row + 1}, with {given}{cut_short}"),
            *(self._of_unit("its change to the weights", *each) for each in changes),
        ]

    def _of_unit(self, name: str, unit: int, weights: Iterable[int]) -> tuple[str, str]:
        name += f" of unit {unit}" if len(self.nets) > 1 else ""
        return name, _real_and_raw(weights, self.weight_one)


def _real_and_raw(values: Iterable[int], one: int) -> str:
    return _real(values, one) + (f"  (raw {_real(values, 1)})" if one != 1 else "")


def _real(values: Iterable[int], one: int, most: int | None = MOST_VALUES) -> str:
    texts = [real(int(value), one) for value in values]
    if most and len(texts) > most:
        texts = [*texts[: most - 2], "...", texts[-1]]
    return ", ".join(texts)
