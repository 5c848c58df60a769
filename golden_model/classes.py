"""Between classes and units: what each unit should output, and which class the nets choose."""

import math

import numpy as np

from tlu.machine import Array
from tlu.settings import CoreSettings


def sides(settings: CoreSettings, target: Array) -> Array:
    """rows × units: +1 where a unit's target is 1, -1 where it is 0, and 0 where it has none."""
    if settings.regression:
        return np.ones(target.shape, np.int8)
    if settings.pairs:
        earlier, later = np.array(settings.pairs).T
        return np.subtract(target == later, target == earlier, dtype=np.int8)
    is_one = target == (1 if settings.classes == 2 else np.arange(settings.classes))
    return np.subtract(is_one, ~is_one, dtype=np.int8, order="C")


def least_firing_net(settings: CoreSettings) -> int:
    threshold = settings.threshold * settings.net_one
    return math.ceil(threshold) if settings.tie else math.floor(threshold) + 1


def decide(settings: CoreSettings, nets: Array, least_firing_net: int) -> Array:
    """rows × nodes: the class that the nets choose. `argmax` takes the first on a tie."""
    if settings.classes == 2:
        return (nets >= least_firing_net).view(np.uint8)
    if not settings.pairs:
        return nets.argmax(axis=1)[:, None]

    votes = np.zeros((len(nets), settings.classes), np.int64)
    support = np.zeros(votes.shape, nets.dtype)
    for net, (earlier, later) in zip(nets.T, settings.pairs, strict=True):
        fires = net >= least_firing_net
        votes[:, later] += fires
        votes[:, earlier] += ~fires
        support[:, later] += net
        support[:, earlier] -= net
    leading = votes == votes.max(axis=1, keepdims=True)
    return np.where(leading, support, support.min(initial=0) - 1).argmax(axis=1)[:, None]
