"""Hold-out accuracy against the widths of inputs and weights."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np
from joblib import Parallel, delayed, parallel_config

from tlu.errors import InputError, spelling_flags
from tlu.model import Model
from tlu.spec.formats import Format
from tlu.training import session
from tlu.training.inference import infer
from tlu.training.job import Job

RMSE_TOLERANCE = 1.01
"""Two fits never have quite the same RMSE, so one that is this close has lost nothing."""


@dataclass(frozen=True)
class Sweep:
    measure: str
    """`accuracy`, or `rmse` for regression"""
    input_formats: list[Format]
    weight_formats: list[Format]
    scores: list[list[float | None]]
    """by input format, then weight format; `None` where training fails"""
    test_rows: int
    """Less than one of these is no loss of accuracy."""

    def show(self, score: float | None) -> str:
        if score is None:
            return "-"
        return f"{score:.4g}" if self.measure == "rmse" else f"{score:.1%}"

    @property
    def narrowest(self) -> tuple[Format, Format]:
        """The pair with the fewest bits that does as well as the widest, as do all between them.

        A pair that only does well on its own has been lucky.
        """
        scores = np.array(self.scores, float)
        if self.measure == "rmse":
            good = scores <= scores[-1, -1] * RMSE_TOLERANCE
        else:
            good = scores >= scores[-1, -1] - 1 / self.test_rows
        pairs = [
            (self.input_formats[row], self.weight_formats[column])
            for row, column in np.ndindex(scores.shape)
            if good[row:, column:].all()
        ]
        return min(pairs, key=lambda pair: pair[0].width + pair[1].width)


def sweep(
    splits: Sequence[Job],
    input_widths: Sequence[int],
    weight_widths: Sequence[int],
    *,
    jobs: int = -1,
    scheduler: str | None = None,
) -> Sweep:
    """Train at every pair of widths, and average over `splits`, each of which has test rows."""
    assert splits[0].test
    reference = _train(splits[0])
    inputs = [_input_format(reference, width) for width in sorted(set(input_widths))]
    weights = [_weight_format(reference, width) for width in sorted(set(weight_widths))]
    with _workers(scheduler):
        cells = Parallel(n_jobs=jobs)(
            delayed(_score)(splits, i, w) for i in inputs for w in weights
        )
    if isinstance(cells[-1], InputError):
        raise cells[-1]
    scores = [None if isinstance(cell, InputError) else cell for cell in cells]
    rows = [scores[k : k + len(weights)] for k in range(0, len(scores), len(weights))]
    return Sweep(
        "rmse" if reference.settings.spec.regression else "accuracy",
        inputs,
        weights,
        rows,
        len(splits[0].test.x),
    )


def _train(job: Job) -> Model:
    training = session.train(job.settle(), job.train, job.options.simulator, evaluate=False)
    if training.run.stopped == "diverged":
        raise InputError(training.divergence)
    return training.model


def _input_format(reference: Model, width: int) -> Format:
    """Standardized inputs can give up some range before they give up their last places."""
    inputs = reference.settings.input_format
    whole = inputs.width - inputs.places
    if reference.scaling or reference.settings.raw_input:
        whole = min(whole, width // 3 + 2)
    return Format(width, max(0, width - whole))


def _weight_format(reference: Model, width: int) -> Format:
    """Room for the weights that training finds when nothing holds it back; places with the rest."""
    whole = int(np.abs(reference.weights).max()).bit_length() + 1
    return Format(width, max(0, width - whole))


def _score(splits: Sequence[Job], inputs: Format, weights: Format) -> float | InputError:
    scores = []
    for job in splits:
        options = replace(job.options, input_format=inputs, weight_format=weights)
        try:
            with spelling_flags():  # in a process of its own, which the command has not told
                model = _train(replace(job, options=options))
        except InputError as error:
            return error
        assert job.test
        evaluation = infer(model, job.test, options.simulator).evaluation
        scores.append(
            evaluation.errors.rmse if evaluation.accuracy is None else evaluation.accuracy
        )
    return fmean(scores)


@contextlib.contextmanager
def _workers(scheduler: str | None) -> Iterator[None]:
    if not scheduler:
        yield
        return
    try:
        from dask.distributed import Client
    except ImportError:
        raise InputError('--scheduler needs Dask: install tlu with its "dask" extra') from None
    try:
        client = Client(scheduler, timeout=10)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler: no Dask scheduler at {scheduler}: {error}") from None
    with client, parallel_config(backend="dask"):
        yield
