"""`tlu train --trace`: the table of the worked example, for any run."""

from typing import Any

from tlu.cli.printing import number, table
from tlu.metrics import real
from tlu.training.session import Training


def records(training: Training) -> list[dict[str, Any]]:
    """Each presentation, in real values and labels."""
    model = training.model
    settings, weight_one = model.settings, model.settings.weight_format.one
    input_one = 1 if settings.raw_input else settings.input_format.one
    made = []
    for step in training.run.steps:
        net = real(step.nets, settings.spec.net_one).tolist()
        if settings.target_format:
            target, output = real(step.target, settings.target_format.one).tolist(), net
        else:
            target, output = model.labels(step.target), model.labels(step.classes)
        change = step.after.astype(object) - step.before.astype(object)
        made.append(
            {
                "epoch": step.epoch,
                "row": real(step.x, input_one).tolist(),
                "target": target,
                "weights before": real(step.before, weight_one).tolist(),
                "net": net,
                "output": output,
                "change": real(change, weight_one).tolist() if change.any() else None,
                "weights after": real(step.after, weight_one).tolist(),
            }
        )
    return made


def lines(training: Training) -> list[str]:
    steps = records(training)
    return table(
        [list(steps[0]), *([_cell(value) for value in step.values()] for step in steps)], left=8
    )


def _cell(value: Any) -> str:
    if isinstance(value, list):
        return (" | " if isinstance(value[0], list) else " ").join(map(_cell, value))
    return number(value, digits=10) if isinstance(value, float) else str(value or "")
