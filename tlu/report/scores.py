"""How right a model is: by epoch, as a sentence, as a confusion table, and as error measures."""

from typing import NamedTuple, Self

import numpy as np

from tlu.model import Model
from tlu.model.metrics import Errors, Evaluation, real
from tlu.report.text import EXACT_DIGITS, MOST_LISTED, number, percent, table
from tlu.training.loop import Run
from tlu.wording import counted, listed, quoted

UNEVEN = 1.5
"""Classes are uneven if one has so many times the rows of another."""
NEGLECT = 0.1
"""A mean recall this far under the accuracy shows that a rare class is mostly missed."""


class Progress(NamedTuple):
    """How a run went from epoch to epoch: what its learning curve shows."""

    series: dict[str, list[float]]
    """by name, a value for each epoch"""
    kept: int
    """the epoch whose weights were kept"""

    @classmethod
    def of(cls, run: Run) -> Self:
        """Each rule is shown by what it tries to bring down."""
        if run.opening.settings.rule == "delta":
            return cls({"SSE": run.sse}, run.kept.number)
        series = {"mistakes": [float(count or 0) for count in run.mistakes]}
        if run.updates != run.mistakes:
            series["updates"] = list(map(float, run.updates))
        return cls(series, run.kept.number)


def sentences(evaluation: Evaluation, rows: str) -> list[str]:
    """The RMSE or, unless there is only one class, the accuracy. Then what the floor does."""
    settings, total = evaluation.settings, len(evaluation.target)
    noun = f"{rows} {'frame' if settings.frame else 'row'}"
    if evaluation.accuracy is None:
        rmse = number(_without_noise(evaluation.errors, evaluation).rmse)
        return [f"RMSE {rmse} on {counted(total, noun)}"]
    said = []
    if settings.classes > 1:
        right = f"{total - evaluation.mistakes:,} of {total:,}"
        said.append(f"{percent(evaluation.accuracy)} accuracy on the {noun}s ({right})")
    if settings.floor is not None:
        unknown, rest = evaluation.unknown, evaluation.accuracy_of_rest
        said.append(
            f"{percent(unknown.mean())} of the {noun}s are unknown ({unknown.sum():,} of {total:,})"
            + ("" if rest is None or not said else f", with {percent(rest)} accuracy on the rest")
        )
    return said


def baseline(training: Evaluation, scored: Evaluation) -> tuple[int, float]:
    """The commonest class of the training rows, and the accuracy of always answering it."""
    commonest = int(training.confusion[0].sum(axis=1).argmax())
    return commonest, float(np.mean(scored.target == commonest))


def unevenness(model: Model, training: Evaluation, scored: Evaluation) -> list[str]:
    """With uneven classes, a high accuracy may only show that the rare one is never found."""
    if (recall := scored.mean_recall) is None:
        return []
    rows = training.confusion[0].sum(axis=1)
    if untested := np.flatnonzero((rows > 0) & (scored.confusion[0].sum(axis=1) == 0)).tolist():
        return [f"No test row is {listed(model.schema.classes[0][k] for k in untested)}."]
    if rows.max() < UNEVEN * rows[rows > 0].min():
        return []
    commonest, always = baseline(training, scored)
    sentences = [
        f"The classes are uneven: their mean recall is {percent(recall)}, and always answering "
        f"{quoted(model.schema.classes[0][commonest])} would score {percent(always)}."
    ]
    if recall < (scored.accuracy or 0) - NEGLECT and not model.options.get("balance"):
        sentences.append("--balance trains for the rare ones.")
    return sentences


def confusion(model: Model, evaluation: Evaluation, rows: str) -> list[str]:
    if len(evaluation.confusion) != 1 or model.settings.classes > MOST_LISTED:
        return []
    (labels,), (matrix,) = model.schema.classes, evaluation.confusion
    body = []
    for label, counts, right in zip(labels, matrix, matrix.diagonal(), strict=True):
        recall = right / sum(counts) if any(counts) else None
        body.append([f"is {label}", *map(str, counts), percent(recall)])
    return table([[f"Confusion ({rows})", *(f"as {label}" for label in labels), "right"], *body])


def errors(model: Model, evaluation: Evaluation, rows: str) -> list[str]:
    spec = model.settings.spec
    named = [("overall", evaluation.accuracy, evaluation.errors)]
    per_unit = 1 < spec.units <= MOST_LISTED and not spec.outputs.relative
    if per_unit:
        named[:0] = zip(
            _unit_jobs(model), evaluation.accuracy_per_unit, evaluation.errors_per_unit, strict=True
        )
    body = [
        [name, percent(accuracy), *map(number, _without_noise(measures, evaluation))]
        for name, accuracy, measures in named
    ]
    lines = table([[f"Errors ({rows})", "accuracy", "L1", "SSE", "MSE", "RMSE"], *body])
    if per_unit and not spec.outputs.binary:
        best = "most votes" if spec.outputs.pairs else "highest net"
        lines.append(f"A unit's line judges its own output. The class is the one with the {best}.")
    elif spec.outputs.relative and not spec.outputs.binary:
        lines.append(
            "The chosen class's unit counts as 1 and the others as 0, so a mistake adds 2."
        )
    return lines


def _unit_jobs(model: Model) -> list[str]:
    """A unit can be right about its own question while the class is wrong, so name the question."""
    settings = model.settings
    if settings.classes == 2:
        return model.unit_names
    rest = "" if settings.spec.outputs.pairs else " vs the rest"
    return [f"unit for {name}{rest}" for name in model.unit_names]


def _without_noise(measures: Errors, evaluation: Evaluation) -> Errors:
    """An error that lies only in the last few of 40 binary places counts as 0."""
    targets = evaluation.settings.target_format
    largest_target = np.abs(real(evaluation.target, targets.one)).max() if targets else 1
    return Errors(0, 0, 0, 0) if measures.rmse < largest_target / 10**EXACT_DIGITS else measures
