"""What `tlu train --json` prints."""

from typing import Any

from tlu.model import Model
from tlu.model.metrics import Evaluation
from tlu.report.scores import baseline
from tlu.report.summary import data_notes
from tlu.training.inference import Inference
from tlu.training.job import Job
from tlu.training.session import Training


def summarize(job: Job, training: Training, test: Inference | None) -> dict[str, Any]:
    model, run, evaluation = training.model, training.run, training.evaluation
    assert evaluation
    settings, tested = model.settings, test.evaluation if test else None
    has_one_label = evaluation.mean_recall is not None
    figures = {
        "samples": len(job.train.x),
        "features": settings.inputs,
        "feature_names": model.schema.feature_names,
        "target": _per_node(list(model.schema.target_names)),
        "classes": _per_node(list(model.schema.classes)),
        "weights": model.weights.tolist(),
        "weights_in_file_units": model.weights_in_user_units.tolist() if model.is_linear else None,
        "mistakes": run.mistakes,
        "updates_per_epoch": run.updates,
        "sse_per_epoch": run.sse if settings.rule == "delta" else None,
        "epochs": len(run.mistakes),
        "kept_epoch": run.kept.number,
        "stopped": run.stopped,
        "separable": run.separable,
        "accuracy": evaluation.accuracy,
        **evaluation.errors._asdict(),
        "outputs": _outputs(model, evaluation),
        "confusion": _per_node([matrix.tolist() for matrix in evaluation.confusion]),
        "test_samples": tested and len(tested.target),
        "test_accuracy": tested and tested.accuracy,
        "test_balanced_accuracy": tested and tested.mean_recall,
        "test_baseline": baseline(evaluation, tested)[1] if tested and has_one_label else None,
        "test_rmse": tested and tested.errors.rmse,
        "floor": None if settings.floor is None else float(settings.floor),
        **_rejection("", evaluation),
        **_rejection("test_", tested),
        "updates": run.counters.updates,
        "saturations": run.counters.saturations,
        "clipped": training.clipped,
        "test_clipped": test.clipped if test else None,
        "multiclass": None if settings.spec.outputs.binary else settings.multiclass,
        "rule": settings.rule,
        "rate": float(settings.rate),
        "margin": None if settings.margin is None else float(settings.margin),
        "decay": settings.decay,
        "input_format": str(settings.input_format),
        "why_wider": training.settled.why_wider,
        "weight_format": str(settings.weight_format),
        "cycles": training.cycles,
        "simulator": training.simulator,
        "matches_golden_model": None if training.simulator == "golden" else True,
        "notes": [*data_notes(job, model), *training.notes],
    }
    # With one class no answer is wrong, so an accuracy would say nothing.
    return figures | {key: None for key in figures if settings.classes == 1 and "accuracy" in key}


def _rejection(prefix: str, evaluation: Evaluation | None) -> dict[str, float | None]:
    share = accuracy = None
    if evaluation and evaluation.settings.floor is not None:
        share, accuracy = float(evaluation.unknown.mean()), evaluation.accuracy_of_rest
    return {f"{prefix}rejected": share, f"{prefix}accuracy_of_rest": accuracy}


def _outputs(model: Model, evaluation: Evaluation) -> list[dict[str, Any]]:
    units = zip(
        model.unit_names, evaluation.accuracy_per_unit, evaluation.errors_per_unit, strict=True
    )
    return [
        {"name": name, "accuracy": accuracy, **errors._asdict()} for name, accuracy, errors in units
    ]


def _per_node(values: list[Any]) -> Any:
    """With one target column, which is usual, there is no need for the outer list."""
    return values[0] if len(values) == 1 else values
