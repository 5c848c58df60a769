"""A core's rule, in the words of the trace's columns, so that any line can be checked by hand."""

from tlu.report.text import EXACT_DIGITS, number
from tlu.spec import Spec

FINE_PLACES = 32
"""From so many binary places on, rounding to a weight's step does not show in the table."""


def sentences(spec: Spec, *, scaled: bool, rate_varies: bool) -> list[str]:
    rate = "rate" if rate_varies else number(spec.rule.rate, digits=EXACT_DIGITS)
    x = "features" if spec.stages else "row"
    said = [_net(spec, x), *_output(spec), *_change(spec, rate, "" if spec.tables else f" * {x}")]
    if _rounding_shows(spec):
        step = number(spec.weight_format.step, digits=EXACT_DIGITS)
        rounded = f"{rate} * (target - net) is" if spec.rule.is_delta else "Changes are"
        also = ", and so is the change" if spec.rule.is_delta else ""
        said.append(f"{rounded} rounded to the weights' step of {step}{also}.")
    if scaled:
        said.append("Rows are shown as the core gets them: scaled, and rounded to its format.")
    return said


def _rounding_shows(spec: Spec) -> bool:
    rule, held = spec.rule, spec.weight_format
    smallest_change = rule.rate / 2**rule.max_shift / spec.feature_one
    exact = not rule.is_delta and smallest_change % held.step == 0
    return not exact and held.step > 2**-FINE_PLACES


def _net(spec: Spec, x: str) -> str:
    if spec.tables:
        return "net    = the sum of the weights shown, which are those at the row's addresses."
    bias = "never changes" if spec.rule.fixed_bias else "has an input of 1"
    return f"net    = {x} . weights + bias. The bias is the last weight, and {bias}."


def _output(spec: Spec) -> list[str]:
    outputs = spec.outputs
    if outputs.regression:
        return []
    best = "most votes" if outputs.pairs else "highest net, the first on a tie"
    if outputs.relative or (outputs.classes > 2 and spec.rule.is_delta):
        return [f"output = the class with the {best}."]
    high, low = ("the higher label", "the lower") if spec.rule.is_delta else ("1", "0")
    above = f"{'>=' if outputs.tie else '>'} {number(outputs.threshold, digits=EXACT_DIGITS)}"
    said = [f"output = {high} if net {above}, and otherwise {low}."]
    if outputs.classes > 2:
        said.append(f"class  = the one with the {best}.")
    return said


def _change(spec: Spec, rate: str, times_x: str) -> list[str]:
    rule = spec.rule
    name = "share " if rule.batch > 1 else "change"
    margin = None if rule.margin is None else number(rule.margin, digits=EXACT_DIGITS)
    if spec.outputs.joint:
        when = f"the target leads by {margin} or less" if margin else "the output is wrong"
        said = [
            f"{name} = +{rate}{times_x} for the target's unit and -{rate}{times_x} for its rival, "
            f"the other class with the highest net, if {when}."
        ]
    elif rule.is_hebb:
        said = [f"{name} = +{rate} for the target's unit, whatever the output is."]
    else:
        said = [f"{name} = {rate} * (target - {'net' if rule.is_delta else 'output'}){times_x}."]
        if margin:
            said.append(f"A net within {margin} of the threshold counts as the wrong output.")
    if spec.outputs.pairs:
        said.append("A unit whose target is '.' does not learn from the row.")
    if rule.batch > 1:
        said.append(
            f"change = the sum of the shares, after {rule.batch:,} rows or an epoch's last."
        )
    return said
