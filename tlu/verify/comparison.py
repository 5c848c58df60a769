"""`tlu.compare`: the simulated hardware against the golden model, for a test of one's own."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from tlu import limits
from tlu.data import Dataset
from tlu.errors import InputError, MismatchError
from tlu.machine import Array, in_order
from tlu.model import Model
from tlu.model.metrics import real
from tlu.settings import CoreSettings
from tlu.training.machines import open_machines
from tlu.wording import counted, listed


@dataclass(frozen=True, kw_only=True)
class Agreement:
    """What the hardware and the golden model both gave, as real values."""

    nets: Array
    """rows presented × units, each from the weights before that row's update"""
    outputs: Array
    """each row's class index, or in regression its net; a column each, with several nodes"""
    weights: Array
    """units × weights after the last row, the bias last"""
    updates: int
    saturations: int
    clipped: int
    """values of `X` and `y` that lay outside their formats"""
    cycles: int


def compare(
    settings: CoreSettings,
    X: ArrayLike,
    y: ArrayLike | None = None,
    *,
    epochs: int = 1,
    simulator: Literal["cxxrtl", "pysim"] | None = None,
) -> Agreement:
    """Present the rows in order to the simulated core and to the golden model, `epochs` times.

    `X` holds real values, which are rounded to the input format, or codes for raw inputs. `y` holds
    class indices, or a label for every class, or values to fit. A row whose `y` is `None` or NaN
    teaches nothing. Raises `AssertionError`, naming the first row where the two differ.
    """
    __tracebackhide__ = True  # so that pytest points at the caller's line
    limits.require_option("epochs", epochs, 1, limits.EPOCHS)
    if simulator not in (None, "cxxrtl", "pysim"):
        raise InputError(f"simulator is 'cxxrtl' or 'pysim', not {simulator!r}")
    if settings.frozen:
        raise InputError("compare is for a core that learns; `tlu verify` checks a frozen one")
    x = _inputs(settings, X)
    targets, labelled = _targets(settings, y, len(x))
    rows, clipped = Model.of_core(settings).rows(Dataset(x, targets))
    schedule = in_order(len(x), learn=y is not None)
    schedule["learn"] = labelled

    with open_machines(settings, simulator, rows=len(x), epochs=epochs) as machines:
        both = machines.checked
        try:
            results = both.run(rows, np.tile(schedule, epochs))
            weights, counters = both.read_weights(), both.take_counters()
        except MismatchError as error:
            raise AssertionError(str(error)) from None

    nets = real(results.nets, settings.spec.net_one)
    outputs = nets if settings.spec.regression else results.classes.astype(int)
    return Agreement(
        nets=nets,
        outputs=outputs[:, 0] if settings.nodes == 1 else outputs,
        weights=real(weights, settings.weight_format.one),
        updates=counters.updates,
        saturations=counters.saturations,
        clipped=clipped * epochs + counters.clipped,
        cycles=both.cycles,
    )


def _inputs(settings: CoreSettings, X: ArrayLike) -> Array:
    x = np.asarray(X, float)
    if x.ndim == 1 and settings.inputs == 1:
        x = x[:, None]
    if x.ndim != 2 or x.shape[1] != settings.inputs or not len(x):
        raise InputError(
            f"X needs rows of {counted(settings.inputs, 'input')}, and has shape {x.shape}"
        )
    for row, _ in np.argwhere(~np.isfinite(x))[:1]:
        raise InputError(f"row {row + 1} of X holds NaN or infinity")
    return x


def _targets(settings: CoreSettings, y: ArrayLike | None, count: int) -> tuple[Array, Array]:
    """rows × nodes, and which rows have a target."""
    shape = count, settings.nodes
    given = np.full(shape, None) if y is None else np.asarray(y, object)
    if given.ndim == 1:
        given = given[:, None]
    if given.shape != shape:
        raise InputError(
            f"y needs {counted(count, 'row')} of {counted(settings.nodes, 'target')}, "
            f"and has shape {given.shape}"
        )
    labelled = ~np.vectorize(_is_missing)(given).any(axis=1)
    targets = np.zeros(shape)
    if settings.spec.regression:
        targets[labelled] = given[labelled]
        if np.isinf(targets).any():
            raise InputError("y holds infinity")
    else:
        for node in range(settings.nodes):
            targets[labelled, node] = _class_indices(given[labelled, node], settings.classes)
    return targets, labelled


def _is_missing(value: Any) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def _class_indices(labels: Array, classes: int) -> Array:
    if set(labels) <= set(range(classes)):
        return labels
    found, indices = np.unique(labels, return_inverse=True)
    if len(found) != classes:
        raise InputError(
            f"y needs class indices from 0 to {classes - 1}, or one label for each of the "
            f"{classes} classes; it has {listed(map(str, found))}"
        )
    return indices
