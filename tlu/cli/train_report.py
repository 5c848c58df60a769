"""What `tlu train` prints for a person."""

import textwrap
from collections.abc import Iterator

from tlu.cli.printing import number, table
from tlu.metrics import Evaluation
from tlu.model import Model
from tlu.settings import CoreSettings
from tlu.training.inference import Inference, clipping_notes
from tlu.training.job import Job
from tlu.training.session import Training
from tlu.wording import counted, quoted

MOST_LISTED = 12
"""Past this many epochs, weights or classes, a list is cut short; `--json` has them all."""

WELL_SHORT = 0.9
"""Below this training accuracy, a straight boundary is likely to be what holds a run back."""

MULTICLASS = {"joint": "joint", "ovr": "one-vs-rest", "ovo": "one-vs-one"}
ENDINGS = {
    "converged": "Converged after {}: a pass over every row made no update.",
    "cycle": "Stopped after {}: the weights repeat, so more would change nothing.",
    "stalled": "Stopped after {}: the last ones brought no progress.",
    "epochs": "Ran for {}.",
}


def lines(source: str, job: Job, training: Training, test: Inference | None) -> Iterator[str]:
    model, evaluation = training.model, training.evaluation
    assert evaluation
    summary = _data(source, job)
    sections = {
        "Data": [summary, *data_notes(job)],
        "Core": [*_core(model), *filter(None, [training.why_wider])],
        "Training": _course(training),
        "Result": [
            _score("training", evaluation),
            *([_score("test", test.evaluation)] if test else []),
        ],
        "Limits": _limits(training, test),
        "Check": [_check(training)],
    }
    for title, sentences in sections.items():
        wrapped = (
            line for text in sentences for line in _wrapped(text, keep_whole=text == summary)
        )
        for k, line in enumerate(wrapped):
            yield f"{'' if k else title:10}{line}"

    shown, rows = (test.evaluation, "test") if test else (evaluation, "training")
    for block in (_weights(model), _errors(model, shown, rows), _confusion(model, shown, rows)):
        if block:
            yield from ("", *block)


def _wrapped(text: str, *, keep_whole: bool) -> list[str]:
    return [text] if keep_whole else textwrap.wrap(text, 88, break_long_words=False)


def data_notes(job: Job) -> list[str]:
    return [*job.train.notes, *(job.test.notes if job.test else ())]


def _data(source: str, job: Job) -> str:
    schema = job.schema
    if len(schema.targets) > 1 or not schema.classes:
        aim = f"{'targets' if schema.classes else 'fitting'} {', '.join(schema.target_names)}"
    else:
        aim = f"{counted(len(schema.classes[0]), 'class')} of {quoted(schema.target_names[0])}"
    rows, features = job.train.x.shape
    return f"{source}: {counted(rows, 'row')}, {counted(features, 'feature')}, {aim}"


def _core(model: Model) -> list[str]:
    settings = model.settings
    rule = [f"{settings.rule} rule", f"rate {number(settings.rate, digits=10)}"]
    if settings.decay:
        period = counted(settings.decay, "epoch")
        rule[-1] += f" (halved every {period}, {settings.max_shift} times at most)"
    if settings.margin is not None:
        rule.append(f"margin {number(settings.margin)}")
    if settings.threshold:
        rule.append(f"threshold {number(settings.threshold)}")
    if settings.batch > 1:
        rule.append(f"batches of {settings.batch:,}")
    if settings.window > 1:
        rule.append(f"window of {settings.window}")
    if settings.degree > 1:
        rule.append(f"degree {settings.degree}")

    inputs = f"inputs {settings.input_format}"
    if settings.raw_input:
        inputs += f" (scaled on chip from {settings.raw_input.code})"
    elif model.scaling:
        inputs += " (scaled)"
    weights = "weights and errors" if settings.rule == "delta" else "weights"
    formats = [inputs, f"{weights} {settings.weight_format}"]
    if settings.target_format:
        formats.append(f"targets {settings.target_format}")
    return [f"{_structure(settings)}; {', '.join(rule)}", ", ".join(formats)]


def _structure(settings: CoreSettings) -> str:
    units = counted(settings.spec.units, "unit")
    if settings.classes > 2:
        units += f" ({MULTICLASS[settings.multiclass]})"
    if tables := settings.tables:
        lanes = counted(settings.build.lanes, "lane")
        return f"{units} in {counted(tables.count, 'table')} of {tables.bits} bits, on {lanes}"
    units += " multiplying in logic" * settings.build.logic_multipliers
    lookahead = " with lookahead" * (settings.build.engine == "lookahead")
    if settings.build.weights_in_ram:
        return f"{units} folded over {counted(settings.build.lanes, 'lane')}"
    return f"{units}, pipeline depth {settings.build.depth}" + lookahead


def _course(training: Training) -> list[str]:
    run, settings = training.run, training.model.settings
    sentences = [ENDINGS[run.stopped].format(counted(len(run.mistakes), "epoch"))]
    perfect = training.evaluation and training.evaluation.accuracy == 1
    if settings.rule == "perceptron" and run.stopped != "converged" and not perfect:
        sentences[0] += " It did not converge."
    if run.separable is False:
        rounded = "" if training.model.textbook else f", rounded to {settings.input_format},"
        which = "this unit" if settings.spec.units == 1 else "these units"
        sentences.append(
            f"The rows{rounded} are not separable by {which}; "
            f"--degree {settings.degree + 1} may do it."
        )
    accuracy = training.evaluation.accuracy if training.evaluation else None
    linear = settings.degree == 1 and not settings.tables
    if linear and run.stopped != "epochs" and accuracy is not None and accuracy < WELL_SHORT:
        sentences.append("The classes may need a curved boundary: try --tables 128.")
    if run.kept.number != len(run.mistakes):
        sentences.append(f"Kept the weights of epoch {run.kept.number}, the best.")
    if not settings.spec.regression:
        listed = list(map(str, run.mistakes))
        if len(listed) > MOST_LISTED:
            listed[MOST_LISTED - 4 : -3] = ["..."]
        sentences.append(f"Mistakes per epoch: {', '.join(listed)}")
    return sentences


def _score(rows: str, evaluation: Evaluation) -> str:
    total = len(evaluation.target)
    if evaluation.accuracy is None:
        return f"RMSE {number(evaluation.errors.rmse)} on {counted(total, f'{rows} row')}"
    right = round(evaluation.accuracy * total)
    return f"{_percent(evaluation.accuracy)} accuracy on the {rows} rows ({right:,} of {total:,})"


def _limits(training: Training, test: Inference | None) -> list[str]:
    in_test = clipping_notes(test.settings, test.clipped, " in the test rows") if test else []
    return [*training.notes, *in_test]


def _check(training: Training) -> str:
    if training.simulator == "golden":
        return "The golden model ran alone; no hardware was simulated."
    cycles = f", {training.cycles:,} cycles" if training.cycles else ""
    return f"Hardware and golden model agree, bit for bit ({training.simulator}{cycles})."


def _weights(model: Model) -> list[str]:
    settings, names = model.settings, model.input_names
    if settings.tables or max(settings.spec.weights_per_unit, settings.spec.units) > MOST_LISTED:
        return []
    header = [
        "Weights",
        *("*".join(names[k] for k in term) for term in settings.spec.terms),
        "bias",
    ]
    rows = [
        [name, *(number(w, digits=10) for w in unit)]
        for name, unit in zip(model.unit_names, model.weights, strict=True)
    ]
    return table([header, *rows])


def _errors(model: Model, evaluation: Evaluation, rows: str) -> list[str]:
    named = [("overall", evaluation.accuracy, evaluation.errors)]
    if 1 < model.settings.spec.units <= MOST_LISTED:
        named[:0] = zip(
            model.unit_names, evaluation.accuracy_per_unit, evaluation.errors_per_unit, strict=True
        )
    body = [[name, _percent(accuracy), *map(number, errors)] for name, accuracy, errors in named]
    return table([[f"Errors ({rows})", "accuracy", "L1", "SSE", "MSE", "RMSE"], *body])


def _confusion(model: Model, evaluation: Evaluation, rows: str) -> list[str]:
    if len(evaluation.confusion) != 1 or model.settings.classes > MOST_LISTED:
        return []
    (labels,), (matrix,) = model.schema.classes, evaluation.confusion
    body = [
        [f"is {label}", *map(str, counts)] for label, counts in zip(labels, matrix, strict=True)
    ]
    return table([[f"Confusion ({rows})", *(f"as {label}" for label in labels)], *body])


def _percent(share: float | None) -> str:
    if share is None:
        return "-"
    return f"{min(share, 0.999):.1%}" if share < 1 else "100%"
