"""What `tlu train` prints for a person."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from tlu.data.frames import look_like_samples
from tlu.data.readers.builtin import NAMES
from tlu.model import Model
from tlu.report import scores, weights
from tlu.report.text import EXACT_DIGITS, MOST_LISTED, WIDTH, beside, number, wrapped
from tlu.settings import CoreSettings
from tlu.training.inference import Inference
from tlu.training.job import Job
from tlu.training.session import Training
from tlu.wording import counted, quoted

MARGIN = 10
"""The width of the sections' titles."""

WELL_SHORT = 0.9
"""Below this training accuracy, a straight boundary is likely to be what holds a run back."""

CLASS_NAMES = {
    "iris": ("setosa", "versicolor", "virginica"),
    "breast_cancer": ("malignant", "benign"),
}
"""For the bundled sets, which only number their classes."""

MULTICLASS = {"joint": "joint", "ovr": "one-vs-rest", "ovo": "one-vs-one"}
ENDINGS = {
    "converged": "Converged after {}: a pass over every row made no update.",
    "cycle": "Stopped after {}: the weights repeat, so more would change nothing.",
    "stalled": "Stopped after {}: the last ones brought no progress.",
    "epochs": "Ran for {}.",
}


def lines(job: Job, training: Training, test: Inference | None) -> Iterator[str]:
    model, evaluation = training.model, training.evaluation
    assert evaluation
    yield from introduction(job, training)
    yield from section("Training", _course(job, training))
    yield from section("Result", scores.sentences(evaluation, "training"))
    if test:
        yield from section("", scores.sentences(test.evaluation, "test"))
    shown, rows = (test.evaluation, "test") if test else (evaluation, "training")
    yield from section("", scores.unevenness(model, evaluation, shown))
    yield from section("Limits", limits(training, test))
    yield from section("Check", [check(training.simulator, training.cycles)])

    if model.schema.is_anomaly:
        return
    blocks = [scores.confusion(model, shown, rows), scores.errors(model, shown, rows)]
    for block in filter(None, [*weights.blocks(model, job.train), *blocks]):
        yield from ("", *block)


def with_class_names(model: Model, source: str) -> Model:
    """The model, with `0 setosa` for the label `0`. Never save it, or read data with it."""
    names, schema = CLASS_NAMES.get(source), model.schema
    if not names or os.path.isfile(source) or schema.target_names != ("target",):
        return model
    named = {str(k): f"{k} {name}" for k, name in enumerate(names)}
    classes = tuple(tuple(named.get(label, label) for label in node) for node in schema.classes)
    return replace(model, schema=replace(schema, classes=classes))


def introduction(job: Job, training: Training) -> Iterator[str]:
    """The data, and the core that learns from it."""
    yield f"{'Data':{MARGIN}}{_data(job)}"
    yield from section("", data_notes(job, training.model))
    remarks = [_rounded_rate(job.options.rate, training.model.settings), training.settled.why_wider]
    yield from section("Core", [*_core(training.model), *filter(None, remarks)])


def section(title: str, sentences: Iterable[str]) -> Iterator[str]:
    for k, line in enumerate(wrapped(sentences, WIDTH - MARGIN)):
        yield f"{'' if k else title:{MARGIN}}{line}"


def data_notes(job: Job, model: Model) -> list[str]:
    names, notes = model.schema.feature_names, list(job.train.notes)
    notes += model.gaps.notes(job.train.x, names)
    if job.test:
        notes += job.test.notes
        notes += [f"in the test rows, {note}" for note in model.gaps.notes(job.test.x, names)]
    return notes


def _data(job: Job) -> str:
    schema = job.schema
    if schema.is_anomaly:
        aim = "all normal"
    elif len(schema.targets) > 1 or not schema.classes:
        aim = f"{'targets' if schema.classes else 'fitting'} {', '.join(schema.target_names)}"
    else:
        aim = f"{counted(len(schema.classes[0]), 'class')} of {quoted(schema.target_names[0])}"
    nouns = ("sample", "channel") if job.options.frame else ("row", "feature")
    return f"{job.source}: {', '.join(map(counted, job.train.x.shape, nouns))}, {aim}"


def _core(model: Model) -> list[str]:
    settings = model.settings
    rule = [f"{settings.rule} rule", f"rate {number(settings.rate, digits=EXACT_DIGITS)}"]
    if settings.decay:
        period = counted(settings.decay, "epoch")
        rule[-1] += f" (halved every {period}, {settings.max_shift} times at most)"
    if settings.margin is not None:
        rule.append(f"margin {number(settings.margin)}")
    if settings.threshold:
        rule.append(f"threshold {number(settings.threshold)}")
    if settings.floor is not None:
        rule.append(f"floor {number(settings.floor, digits=EXACT_DIGITS)}")
    if settings.batch > 1:
        rule.append(f"batches of {settings.batch:,}")
    if settings.window > 1:
        rule.append(f"window of {settings.window}")
    if frame := settings.frame:
        rule.append(f"frames of {frame.length:,}, {counted(len(frame.kernels), 'kernel')}")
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


def _rounded_rate(typed: Fraction | None, settings: CoreSettings) -> str | None:
    if typed is None:
        return None
    asked, held = (number(rate, digits=EXACT_DIGITS) for rate in (typed, settings.rate))
    if asked == held:
        return None
    return f"Binary cannot hold a rate of {asked}, so it was rounded to {held}."


def _structure(settings: CoreSettings) -> str:
    units = counted(settings.spec.units, "unit")
    if settings.classes > 2 and settings.rule != "hebb":
        units += f" ({MULTICLASS[settings.multiclass]})"
    if tables := settings.tables:
        lanes = counted(settings.build.lanes, "lane")
        return f"{units} in {counted(tables.count, 'table')} of {tables.bits} bits, on {lanes}"
    units += " multiplying in logic" * settings.build.logic_multipliers
    lookahead = " with lookahead" * (settings.build.engine == "lookahead")
    if settings.build.weights_in_ram:
        return f"{units} folded over {counted(settings.build.lanes, 'lane')}"
    return f"{units}, pipeline depth {settings.build.depth}" + lookahead


def _course(job: Job, training: Training) -> list[str]:
    run, settings = training.run, training.model.settings
    if not run.mistakes:
        return ["None: these are the start weights."]
    sentences = [ENDINGS[run.stopped].format(counted(len(run.mistakes), "epoch"))]
    accuracy = training.evaluation.accuracy if training.evaluation else None
    if settings.rule == "perceptron" and run.stopped != "converged" and accuracy != 1:
        sentences[0] += " It did not converge."
    if run.separable is False:
        rounded = "" if training.model.textbook else f", rounded to {settings.input_format},"
        which = "this unit" if settings.spec.units == 1 else "these units"
        sentences.append(
            f"The rows{rounded} are not separable by {which}; "
            f"--degree {settings.degree + 1} may do it."
        )
    may_be_signal = not (settings.frame or job.source in NAMES)
    linear = settings.degree == 1 and not settings.tables
    falls_short = accuracy is not None and accuracy < WELL_SHORT
    if falls_short and may_be_signal and look_like_samples(job.train):
        sentences.append("The rows look like samples of a signal: try --frame 128.")
    elif falls_short and linear and run.stopped != "epochs":
        sentences.append("The classes may need a curved boundary: try --tables 128.")
    if run.kept.number != len(run.mistakes):
        best = "lowest error" if settings.spec.regression else "highest accuracy"
        best = "highest mean recall" if training.settled.plan.balance else best
        sentences.append(
            f"Kept the weights that epoch {run.kept.number} ended with: they have the {best} "
            "on the training rows."
        )
    if share := training.settled.plan.reject:
        sentences.append(f"The floor is set for about {100 * share:g}% of new rows to be unknown.")
    return sentences + ([] if settings.rule == "hebb" else _per_epoch(training))


def _per_epoch(training: Training) -> list[str]:
    """Mistakes in each epoch, and the SSE or updates that decide when training ends."""
    run, settings = training.run, training.model.settings
    sentences = []
    if not settings.spec.regression:
        sentences.append(f"Mistakes per epoch: {_shortened(run.mistakes)}")
    if settings.rule == "delta":
        sse = [beside(value, max(run.sse), digits=4) for value in run.sse]
        sentences.append(f"SSE after each epoch: {_shortened(sse)}")
    elif run.updates != run.mistakes:
        sentences.append(f"Updates per epoch:  {_shortened(run.updates)}")
        causes = []
        if settings.margin is not None:
            causes.append(f"it is right by no more than the margin of {number(settings.margin)}")
        if settings.classes > 2 and not settings.spec.outputs.joint:
            causes.append("its class is right but one unit's output is wrong")
        if causes:
            sentences.append(f"A row also causes an update if {', or if '.join(causes)}.")
    return sentences


def _shortened(values: Sequence[object]) -> str:
    listed = list(map(str, values))
    if len(listed) > MOST_LISTED:
        listed[MOST_LISTED - 4 : -3] = ["..."]
    return ", ".join(listed)


def limits(training: Training, test: Inference | None) -> list[str]:
    return [*training.notes, *(test.notes(" in the test rows") if test else ())]


def check(simulator: str, cycles: int | None) -> str:
    if simulator == "golden":
        return "The golden model ran alone; no hardware was simulated."
    duration = f", {cycles:,} cycles" if cycles else ""
    return f"Hardware and golden model agree, bit for bit ({simulator}{duration})."
