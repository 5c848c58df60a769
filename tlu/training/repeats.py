"""Training on several splits of the same data, to see how much of a score is luck."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from tlu.errors import InputError
from tlu.golden_model import GoldenModel
from tlu.machine import Array
from tlu.model import Model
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


def train_split(job: Job, on_rows: Callable[[int], object] | None) -> Split:
    test = job.test
    assert test

    def scorer(model: Model) -> Callable[[Array], list[float]]:
        """Each epoch is scored as it ends, since keeping all their weights would fill memory."""
        golden = GoldenModel(model.settings)
        both = [infer(model, rows, "golden") for rows in (job.train, test)]

        def scores(weights: Array) -> list[float]:
            golden.write_weights(weights)
            return [
                score(each._replace(answers=golden.look(each.stream)).evaluation) for each in both
            ]

        return scores

    watchers = session.Watchers(on_rows=on_rows, record=scorer)
    training = session.train(job.settle(), job.train, job.options.simulator, watchers)
    if training.run.stopped == "diverged":
        raise InputError(training.divergence)
    curves = Curves(*np.transpose(training.run.history))
    return Split(job, training, infer(training.model, test, training.simulator), curves)


def mean_curves(splits: Sequence[Split]) -> Curves:
    """A split that stopped early counts with its last epoch from then on."""
    longest = max(len(split.curves.test) for split in splits)
    padded = [
        [np.pad(curve, (0, longest - len(curve)), mode="edge") for curve in split.curves]
        for split in splits
    ]
    return Curves(*np.mean(padded, axis=0))
