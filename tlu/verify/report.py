"""What `tlu verify` prints."""

import textwrap
from typing import Any

from tlu.errors import MismatchError
from tlu.report.printing import print_json, say
from tlu.report.text import table
from tlu.verify.checks import Check, Verification
from tlu.verify.evidence import Evidence, Values, evidence_at
from tlu.verify.hookup import Hookup, Protocol
from tlu.verify.script import Script
from tlu.wording import counted

MOST_VALUES = 12
MOST_UNITS = 6
"""On the screen. The JSON has them all."""
SIMULATORS = {
    "pysim": "Amaranth's simulator",
    "cxxrtl": "Compiled simulator",
    "icarus": "Verilog in Icarus",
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
    script, checks, hookup = verification
    last = checks[-1]
    evidence = evidence_at(script, last.fault.row) if last.fault else None
    if as_json:
        print_json(_as_json(verification, evidence, seed))
    else:
        say(*(_how_it_is_driven(hookup) if hookup else ()))
        say(*table([(SIMULATORS[each.simulator], _outcome(each)) for each in checks], left=2))
        if not evidence:
            _say_reached(script, last, seed=seed, source=source)
    if evidence:
        raise MismatchError("\n".join(_failure(script, last, evidence, seed)))


def _how_it_is_driven(hookup: Hookup) -> list[str]:
    start, done = hookup.name_of("i_valid"), hookup.name_of("o_valid")
    ways = {
        Protocol.COMBINATIONAL: "has no clk, so it is read as combinational",
        Protocol.FIXED_LATENCY: f"is read {counted(hookup.latency, 'clock')} after each row",
        Protocol.START_DONE: f"gets a row at a time: a pulse on {start}, then a wait for {done}",
        Protocol.STREAM: "gets a stream of rows, with valid and ready",
    }
    lines = [f"Module {hookup.module.name} {ways[hookup.protocol]}."]
    if low := [port for port in hookup.unused if port in hookup.module.inputs]:
        lines.append(f"Not connected, and held at 0: {', '.join(low)}")
    return [*lines, ""]


def _outcome(check: Check) -> str:
    if check.fault:
        return "FAILED"
    if check.skipped:
        return f"NOT RUN: {check.skipped}"
    return f"matches the golden model on {counted(check.rows, 'row')}"


def _say_reached(script: Script, last: Check, *, seed: int, source: str | None) -> None:
    reached, rows = script.reached | last.reached, counted(len(script.schedule), "row")
    say(
        "",
        f"Reached in {rows} of {source}:" if source else f"Reached in {rows}, with --seed {seed}:",
    )
    say(*(f"{count:>9,}  {SITUATIONS[name]}" for name, count in reached.items()))
    if reached.get("saturations") == 0:
        cure = "leave out --data" if source else "give more --rows, or a narrower --weight-format"
        say("", f"Saturation was NOT tested: {cure}.")


def _failure(script: Script, check: Check, evidence: Evidence, seed: int) -> list[str]:
    settings = script.settings
    facts = [("x", _both(evidence.x))]
    if not settings.frozen:
        facts += [("target", _both(evidence.target)), ("learn", str(int(evidence.learn)))]
    facts.append(("golden net", _both(evidence.nets)))

    def named(what: str, unit: int) -> str:
        return f"{what} of unit {unit}" if settings.spec.units > 1 else what

    by_net = sorted(range(settings.spec.units), key=lambda unit: -evidence.nets.raw[unit])
    order = "one from each table" if settings.tables else "the bias last"
    for unit in sorted(by_net[:MOST_UNITS]):
        facts.append((named("golden weights", unit), f"{_both(evidence.weights[unit])}; {order}"))
    if update := evidence.last_update:
        row = f"x = {_listed(update.x.real)} and target {_listed(update.target.real)}"
        cut_short = "; it saturated, which cut its change short" if update.saturated else ""
        facts.append(("last update", f"row {update.row + 1}, with {row}{cut_short}"))
        for unit, change in list(update.changes.items())[:MOST_UNITS]:
            facts.append((named("its change to the weights", unit), _both(change)))
    elif not settings.frozen:
        since = f"none since the reset before row {evidence.first_row + 1}"
        facts.append(("last update", since if evidence.first_row else "none yet"))
    facts += [("seed", str(seed)), ("waveform", str(check.waveform or "none could be written"))]

    lines = [str(check.fault), *table([(f"  {name}", text) for name, text in facts], left=2)]
    for number, cause in enumerate(check.causes):
        heading = "Or, with the very same results" if number else "Likely cause"
        lines += ["", f"{heading}: {cause.name}."]
        lines += textwrap.wrap(cause.advice, 96, initial_indent="  ", subsequent_indent="  ")
    return lines


def _both(values: Values) -> str:
    raw = f"  (raw {_listed(list(map(str, values.raw)))})" if values.one != 1 else ""
    return _listed(values.real) + raw


def _listed(texts: list[str]) -> str:
    if len(texts) > MOST_VALUES:
        texts = [*texts[: MOST_VALUES - 2], "...", texts[-1]]
    return ", ".join(texts)


def _as_json(verification: Verification, evidence: Evidence | None, seed: int) -> dict[str, Any]:
    script, checks, hookup = verification
    return {
        "matches_golden_model": not evidence,
        "seed": seed,
        "rows": len(script.schedule),
        "protocol": (hookup.protocol if hookup else Protocol.STREAM).name.lower(),
        "checks": {
            check.simulator: {
                "result": "failed" if check.fault else "skipped" if check.skipped else "passed",
                "rows": check.rows,
                "clocks": check.clocks,
                "needs": check.skipped,
            }
            for check in checks
        },
        "reached": None if evidence else script.reached | checks[-1].reached,
        "mismatch": _mismatch(checks[-1], evidence) if evidence else None,
    }


def _mismatch(check: Check, evidence: Evidence) -> dict[str, Any]:
    """Real values are text, which keeps every digit."""
    fault, update = check.fault, evidence.last_update
    assert fault
    return {
        "simulator": check.simulator,
        "row": fault.row + 1,
        "problem": fault.problem,
        "got": fault.got,
        "expected": fault.expected,
        "x": ", ".join(evidence.x.real),
        "target": ", ".join(evidence.target.real),
        "learn": str(int(evidence.learn)),
        "golden_net": ", ".join(evidence.nets.real),
        "golden_weights": [", ".join(unit.real) for unit in evidence.weights],
        "raw": {
            "x": evidence.x.raw,
            "golden_net": evidence.nets.raw,
            "golden_weights": [unit.raw for unit in evidence.weights],
        },
        "last_update": update.row + 1 if update else None,
        "causes": [cause.name for cause in check.causes],
        "waveform": str(check.waveform) if check.waveform else None,
    }
