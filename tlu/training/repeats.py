"""Training on several splits of the same data, to see how much of a score is luck."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tlu.data import Dataset
from tlu.errors import InputError
from tlu.golden_model import GoldenModel
from tlu.machine import Array
from tlu.model.metrics import Evaluation
from tlu.training import session
from tlu.training.inference import Inference, infer
from tlu.training.job import Job


class Curves(NamedTuple):
    """The `score` of the start weights, and of those after each epoch."""

    training: Array
    test: Array


class Split(NamedTuple):
    job: Job
    training: session.Training
    test: Inference
    curves: Curves


def score(evaluation: Evaluation) -> float:
    """The accuracy or, in regression, the RMSE."""
    return evaluation.errors.rmse if evaluation.accuracy is None else evaluation.accuracy


def train_split(job: Job, watchers: session.Watchers) -> Split:
    assert job.test
    assert watchers.history
    training = session.train(job.options, job.schema, job.train, watchers=watchers)
    if training.run.stopped == "diverged":
        raise InputError(training.divergence)
    curves = Curves(_curve(training, job.train), _curve(training, job.test))
    training.run.history.clear()  # every epoch's weights of every split would add up
    return Split(job, training, infer(training.model, job.test, training.simulator), curves)


def mean_curves(splits: Sequence[Split]) -> Curves:
    """A split that stopped early counts with its last epoch from then on."""
    longest = max(len(split.curves.test) for split in splits)
    padded = [
        [np.pad(curve, (0, longest - len(curve)), mode="edge") for curve in split.curves]
        for split in splits
    ]
    return Curves(*np.mean(padded, axis=0))


def _curve(training: session.Training, data: Dataset) -> Array:
    run, inference = training.run, infer(training.model, data, "golden")
    golden, scores = GoldenModel(inference.settings), []
    for weights in (run.opening.start_weights, *(epoch.weights for epoch in run.history)):
        golden.write_weights(weights)
        scores.append(score(inference._replace(results=golden.look(inference.rows)).evaluation))
    return np.array(scores)
