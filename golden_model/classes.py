"""Between classes and units: what each unit should output, and which class the nets choose."""

import math

import numpy as np

from tlu.machine import Array
from tlu.settings import CoreSettings
from tlu.spec import Spec


def sides(spec: Spec, target: Array) -> Array:
    """rows × units: +1 where a unit's target is 1, -1 where it is 0, and 0 where it has none."""
    outputs = spec.outputs
    if outputs.regression:
        return np.ones(target.shape, np.int8)
    if outputs.pairs:
        earlier, later = np.array(outputs.pairs).T
        is_one, is_zero = target == later, target == earlier
    else:
        is_one = target == (1 if outputs.binary else np.arange(outputs.classes))
        is_zero = ~is_one & (target < outputs.classes)
    return np.subtract(is_one, is_zero, dtype=np.int8, order="C")


def least_firing_net(spec: Spec) -> int:
    """A unit outputs 1 from this net upward."""
    threshold = spec.outputs.threshold * spec.net_one
    return math.ceil(threshold) if spec.outputs.tie else math.floor(threshold) + 1


def decide(spec: Spec, nets: Array) -> Array:
    """rows × nodes: the class that the nets choose. `argmax` takes the first on a tie."""
    if spec.outputs.binary:
        return (nets >= least_firing_net(spec)).view(np.uint8)
    if not spec.outputs.pairs:
        return nets.argmax(axis=1)[:, None]
    votes, support = tally(spec, nets)
    leading = votes == votes.max(axis=1, keepdims=True)
    return np.where(leading, support, support.min(initial=0) - 1).argmax(axis=1)[:, None]


def scores(spec: Spec, nets: Array) -> Array:
    """How sure each row's result is, in steps of a net. No score is below 0."""
    outputs, threshold = spec.outputs, round(spec.outputs.threshold * spec.net_one)
    if max(int(abs(nets).max(initial=0)), abs(threshold)) >> 62:
        nets = nets.astype(object)
    if spec.rule.is_hebb:
        score = nets.max(axis=1)
    elif outputs.binary:  # the least sure node's distance from the threshold
        score = abs(nets - threshold).min(axis=1)
    elif outputs.pairs:  # the chosen class's narrowest win
        side = sides(spec, decide(spec, nets))
        score = np.where(side != 0, side * nets, abs(nets).max(initial=0)).min(axis=1)
    else:
        second, first = np.sort(nets, axis=1)[:, -2:].T
        score = first - second
    return np.maximum(score, 0)


def is_unknown(settings: CoreSettings, nets: Array) -> Array:
    return np.asarray(scores(settings.spec, nets) < settings.start_floor, bool)


def rejection(settings: CoreSettings, nets: Array) -> dict[str, Array]:
    """What a core with a floor adds to each row's result, as a column for each field."""
    if settings.floor is None:
        return {}
    score, unknown = scores(settings.spec, nets), is_unknown(settings, nets)
    return {"score": score[:, None], "unknown": unknown[:, None].astype(np.uint8)}


def tally(spec: Spec, nets: Array) -> tuple[Array, Array]:
    """For one-vs-one: each class's votes, and the sum of the nets in its favour."""
    votes = np.zeros((len(nets), spec.outputs.classes), np.int64)
    support = np.zeros(votes.shape, nets.dtype)
    firing = nets >= least_firing_net(spec)
    for net, fires, (earlier, later) in zip(nets.T, firing.T, spec.outputs.pairs, strict=True):
        votes[:, later] += fires
        votes[:, earlier] += ~fires
        support[:, later] += net
        support[:, earlier] -= net
    return votes, support
