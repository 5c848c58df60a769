"""How right a model is: as a sentence, as a confusion table, and as error measures."""

import numpy as np

from tlu.model import Model
from tlu.model.metrics import Errors, Evaluation, real
from tlu.report.text import EXACT_DIGITS, MOST_LISTED, number, percent, table
from tlu.wording import counted, listed, quoted

UNEVEN = 1.5
"""Classes are uneven if one has so many times the rows of another."""
NEGLECT = 0.1
"""A mean recall this far under the accuracy shows that a rare class is mostly missed."""


def sentence(evaluation: Evaluation, rows: str) -> str:
    total, noun = len(evaluation.target), "frame" if evaluation.settings.frame else "row"
    if evaluation.accuracy is None:
        rmse = number(_without_noise(evaluation.errors, evaluation).rmse)
        return f"RMSE {rmse} on {counted(total, f'{rows} {noun}')}"
    right = f"{total - evaluation.mistakes:,} of {total:,}"
    return f"{percent(evaluation.accuracy)} accuracy on the {rows} {noun}s ({right})"


def sentences(evaluation: Evaluation, rows: str) -> list[str]:
    """The accuracy, unless there is only one class, and what the floor does."""
    settings = evaluation.settings
    said = [sentence(evaluation, rows)] if settings.classes > 1 else []
    if settings.floor is not None:
        unknown, rest = evaluation.unknown, evaluation.accuracy_of_rest
        said.append(
            f"{percent(unknown.mean())} of the {rows} {'frames' if settings.frame else 'rows'} "
            f"are unknown ({unknown.sum():,} of {len(unknown):,})"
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
    body = [
        [
            f"is {label}",
            *map(str, counts),
            percent(counts[k] / sum(counts) if any(counts) else None),
        ]
        for k, (label, counts) in enumerate(zip(labels, matrix, strict=True))
    ]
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
    if spec.outputs.binary:
        return lines
    if per_unit:
        winner = "most votes" if spec.outputs.pairs else "highest net"
        lines.append(
            f"A unit's line judges its own output. The class is the one with the {winner}."
        )
    elif spec.outputs.relative:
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
    """A miss in the last of 40 binary places is none."""
    targets = evaluation.settings.target_format
    largest_target = np.abs(real(evaluation.target, targets.one)).max() if targets else 1
    return Errors(0, 0, 0, 0) if measures.rmse < largest_target / 10**EXACT_DIGITS else measures
