"""The likely cause of a failure: a usual mistake, or another way to drive the design that works."""

from tlu.verify.hookup import Protocol
from tlu.verify.mistakes import mistakes_behind
from tlu.verify.script import Outcome
from tlu.verify.verilog_check import VerilogCheck

LATENCIES_TRIED = range(9)


def likely_causes(check: VerilogCheck, outcome: Outcome) -> dict[str, str]:
    """The name of each, and advice."""
    gave_a_wrong_value = outcome.fault and outcome.fault.got is not None
    if gave_a_wrong_value and (mistakes := mistakes_behind(check.script, outcome.answers)):
        return mistakes
    return _other_latency(check) or _other_polarity(check, outcome)


def _other_latency(check: VerilogCheck) -> dict[str, str]:
    for latency in LATENCIES_TRIED if check.hookup.protocol == Protocol.FIXED_LATENCY else ():
        if not check.rerun(latency=latency).fault:
            return {"the latency is another": f"Every result is right with --latency {latency}."}
    return {}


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
