"""Between classes and units: what each unit should output, and which class the nets choose."""

import numpy as np

from tlu.machine import Array
from tlu.settings import CoreSettings


def sides(settings: CoreSettings, target: Array) -> Array:
    """rows × units: +1 where a unit's target is 1, -1 where it is 0, and 0 where it has none."""
    if settings.regression:
        return np.ones(target.shape, np.int8)
    if settings.pairs:
        earlier, later = np.array(settings.pairs).T
        is_one, is_zero = target == later, target == earlier
    else:
        is_one = target == (1 if settings.classes == 2 else np.arange(settings.classes))
        is_zero = ~is_one & (target < settings.classes)
    return np.subtract(is_one, is_zero, dtype=np.int8, order="C")


def least_firing_net(settings: CoreSettings) -> int:
    steps, rest = divmod(
        settings.threshold.numerator * settings.net_one, settings.threshold.denominator
    )
    return steps if settings.tie and not rest else steps + 1


def decide(settings: CoreSettings, nets: Array) -> Array:
    """rows × nodes: the class that the nets choose. `argmax` takes the first on a tie."""
    if settings.classes == 2:
        return (nets >= least_firing_net(settings)).view(np.uint8)
    if not settings.pairs:
        return nets.argmax(axis=1)[:, None]
    votes, support = tally(settings, nets)
    leading = votes == votes.max(axis=1, keepdims=True)
    return np.where(leading, support, support.min(initial=0) - 1).argmax(axis=1)[:, None]


def tally(settings: CoreSettings, nets: Array) -> tuple[Array, Array]:
    """For one-vs-one: each class's votes, and the sum of the nets in its favour."""
    votes = np.zeros((len(nets), settings.classes), np.int64)
    support = np.zeros(votes.shape, nets.dtype)
    firing = nets >= least_firing_net(settings)
    for net, fires, (earlier, later) in zip(nets.T, firing.T, settings.pairs, strict=True):
        votes[:, later] += fires
        votes[:, earlier] += ~fires
        support[:, later] += net
        support[:, earlier] -= net
    return votes, support
