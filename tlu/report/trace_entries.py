"""A step of training in real values and labels, as `--trace --json` and `trace_` give it."""

from typing import Any

from tlu.golden_model.stages import Stages, weight_indices
from tlu.machine import Array
from tlu.model import Model
from tlu.model.metrics import real
from tlu.settings import CoreSettings
from tlu.spec import Spec
from tlu.training.recording import Step

Entry = dict[str, Any]


def entry_of(model: Model, core: CoreSettings, step: Step) -> Entry:
    spec, one = core.spec, core.weight_format.one
    net = real(step.nets, spec.net_one).tolist()
    if core.target_format:
        target, output = real(step.target, core.target_format.one).tolist(), net
    else:
        target, output = model.labels(step.target), model.labels(step.classes)
    before, after = in_use(spec, step, step.before), in_use(spec, step, step.after)
    change = after - before
    entry = {
        "epoch": step.epoch,
        "row": real(step.x, 1 if core.raw_input else core.input_format.one).tolist(),
        "target": target,
        "weights before": real(before, one).tolist(),
        "net": net,
        "output": output,
        "change": real(change, one).tolist() if change.any() else None,
        "weights after": real(after, one).tolist(),
    }
    if spec.stages:
        entry["features"] = real(_features(spec, step), spec.feature_one).tolist()
    return entry


def in_use(spec: Spec, step: Step, weights: Array) -> Array:
    """All the weights or, with tables, those that this step's row addresses."""
    if spec.tables:
        weights = weights[:, weight_indices(spec.tables, _features(spec, step))]
    return weights.astype(object)


def _features(spec: Spec, step: Step) -> Array:
    """What the weights multiply or, with tables, their addresses."""
    (features,), _ = Stages(spec).apply(step.x[None])
    return features
