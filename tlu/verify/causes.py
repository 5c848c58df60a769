"""The likely cause of a failure: a usual mistake, or another way to drive the design that works."""

from fractions import Fraction

from tlu.verify.hookup import Protocol
from tlu.verify.mistakes import mistakes_behind
from tlu.verify.script import Outcome, Script
from tlu.verify.verilog_check import VerilogCheck
from tlu.wording import counted

LATENCIES_TRIED = range(9)
ROWS_TO_SETTLE = 100
"""Settling times are tried on so many rows."""


def likely_causes(check: VerilogCheck, outcome: Outcome) -> dict[str, str]:
    """The name of each, and advice."""
    script, causes = check.script, {}
    has_models = not (script.is_truth_table or script.settings.frame)
    if outcome.fault and outcome.fault.got is not None and has_models:
        causes = _other_scale(script, outcome) or mistakes_behind(script, outcome.answers)
    causes = causes or _other_latency(check) or _settling(check, outcome)
    return causes or _other_polarity(check, outcome)


def _other_scale(script: Script, outcome: Outcome) -> dict[str, str]:
    """Whether every net is the right one, shifted by so many bits."""
    pairs = {
        pair
        for row, (nets, _) in outcome.answers.items()
        for pair in zip(nets or (), script.expected.nets[row].tolist(), strict=False)
    }
    for shift in range(-64, 65) if any(abs(got) > 1 for got, _ in pairs) else ():
        factor, weights = Fraction(2) ** shift, script.settings.weight_format
        if shift and all(abs(got - net * factor) < 1 for got, net in pairs):
            advice = (
                f"Each is {factor} times the golden model's raw net, in which 1 is "
                f"{script.settings.spec.net_one}: a raw input's 1 times a raw weight's 1."
            )
            if (places := weights.places + shift) >= 0:
                whole = weights.width - weights.places
                advice += (
                    f" If the weights have {places} bits after the point, "
                    f"give --weight-format Q{whole}.{places}."
                )
            return {"the nets are off by a power of two": advice}
    return {}


def _other_latency(check: VerilogCheck) -> dict[str, str]:
    for latency in LATENCIES_TRIED if check.hookup.protocol == Protocol.FIXED_LATENCY else ():
        if not check.rerun(latency=latency).fault:
            return {"the latency is another": f"Every result is right with --latency {latency}."}
    return {}


def _settling(check: VerilogCheck, outcome: Outcome) -> dict[str, str]:
    """A short time can pass by luck, in step with the design's states, so long ones go first."""
    timed = check.hookup.protocol in (Protocol.FIXED_LATENCY, Protocol.SETTLING)
    if not (timed and outcome.fault and outcome.fault.row < ROWS_TO_SETTLE):
        return {}
    script, spec = check.script.first(ROWS_TO_SETTLE), check.script.settings.spec
    longest = 64 + 8 * spec.units * spec.weights_per_unit
    times = [time << doublings for doublings in range(12) for time in (2, 3)]
    found = {}
    for time in sorted((time for time in times if time <= longest), reverse=True):
        if check.rerun(script, latency=time, holds_rows=True).fault:
            break
        rows = counted(script.episodes[-1].stop, "result")
        advice = f"With --settle {time} and no --latency, the first {rows} are right."
        found = {"the design needs its inputs to stay still": advice}
    return found


def _other_polarity(check: VerilogCheck, outcome: Outcome) -> dict[str, str]:
    """A design that is held in reset gives no results, or always the same one."""
    hookup = check.hookup
    if "rst" not in hookup.pins:
        return {}
    (reset,) = hookup.pins["rst"]
    flipped = reset._replace(inverted=not reset.inverted)
    retried = check.rerun(pins={**hookup.pins, "rst": [flipped]})
    comes_to_life = retried.answers and not outcome.answers
    if retried.fault and not comes_to_life:
        return {}
    level, mark = ("low", "~") if flipped.inverted else ("high", "")
    bit = f"[{reset.low}]" if hookup.module.inputs[reset.port] > 1 else ""
    advice = (
        f"The design seems to be held in reset. If its reset is active {level}, "
        f"give --connect rst={mark}{reset.port}{bit}."
    )
    return {"the reset has the other polarity": advice}
