"""The comments in an engine's Verilog. Each stands above the signals whose names start so."""

from typing import NamedTuple

from tlu.spec import Spec


class _Rule(NamedTuple):
    goal: str
    verdict: str
    step: str


_STAGES = """A name with _s2 is a value in stage 2 of the pipeline, which moves on while advance is
    high. Further numbers give the unit, and then the place in that unit."""
_INCREMENT = "the increment is the rate times the input, counted as a weight is. It is negated"
_RULES = {
    "perceptron": _Rule(
        "the least net that outputs 1, moved by the margin if there is one",
        "a unit moves (learns) if its output, which is excess >= 0, is not its target.",
        f"{_INCREMENT} if the target is 0.",
    ),
    "joint": _Rule(
        "0 under the joint rule",
        "if the best other class, the rival, wins or comes too close, it and the target move.",
        f"{_INCREMENT} for the rival.",
    ),
    "hebb": _Rule(
        "0 under Hebb's rule", "the target's unit moves (learns), whatever its net is.", "1."
    ),
    "delta": _Rule("the target", "the error is rate * (target - net).", "error * input."),
}


def paragraphs(spec: Spec, *, in_ram: bool) -> dict[str, str]:
    rule = _RULES["joint" if spec.outputs.joint else spec.rule.name]
    rows = f"""The rows, and each unit's task: its target, and whether to learn. {_STAGES} When a
        row changes the weights, the rows behind it have read stale weights. So while replaying is
        high, they go back to stage 0. A row that goes_on is past that point, and gives a result."""
    terms = f"""Term 0 is the bias times its input ({spec.feature_one}, which stands for 1) less the
        goal, and the other terms are the products."""
    bias = "" if spec.tables else "A unit's last weight is its bias."
    if in_ram:
        rows, terms = f"The rows, a tile of weights at a time. {_STAGES}", "Each tile adds its sum."
    return {
        r"advance|row|valid|replay|goes_on|task|controls|position|x_|updat|sums_s\d+$|.*_i_": rows,
        "term|sum|subtotal|excess|net|overlap|result": f"""The net: each weight times its input,
            added up. {terms} The total is the excess: the net less the goal, which is
            {rule.goal}.""",
        "mov|verdict|target_net|rival|candidate|short|scaled|(wide_)?error": f"""The verdict:
            {rule.verdict}""",
        "(wide_)?(increment|step)|up_|copy": f"The step that each weight would take: {rule.step}",
        "weight|batch_sum|settles|address": f"""The weights and their update. When a unit moves,
            each weight takes its step, but stops at the limit of its range. {bias}""",
        "": "The rest: the weight port, and the events to count.",
    }
