"""When training is over, and why."""

import hashlib
from collections.abc import Callable
from functools import cached_property
from typing import Literal

from tlu.defaults.plan import Plan
from tlu.machine import Array
from tlu.settings import CoreSettings

Reason = Literal["converged", "cycle", "stalled", "epochs", "diverged"]


class Stopping:
    """Watches the epochs go by.

    `is_separable` says whether a perceptron could get every row right, or `None` if the problem
    is too large to ask. It keeps a plateau from ending a run that is bound to reach 100%.
    """

    def __init__(
        self, plan: Plan, settings: CoreSettings, is_separable: Callable[[], bool | None]
    ) -> None:
        self.plan, self.settings, self._is_separable = plan, settings, is_separable
        self._seen: set[bytes] = set()
        self._least_loss, self._last_progress = float("inf"), 0

    @cached_property
    def separable(self) -> bool | None:
        return self._is_separable()

    def repeats(self, epoch: int, weights: Array) -> bool:
        """Whether an earlier epoch ended on these weights, and everything since will recur."""
        settings = self.settings
        rate_is_final = not settings.decay or epoch >= settings.decay * settings.max_shift
        if not (self.plan.same_every_epoch and rate_is_final):
            return False
        content = str(weights.tolist()).encode() if weights.dtype == object else weights.tobytes()
        digest = hashlib.blake2b(content, digest_size=16).digest()
        seen = digest in self._seen
        self._seen.add(digest)
        return seen

    def stalls(self, epoch: int, loss: float) -> bool:
        """`loss` is the error rate for a perceptron, and the MSE for the delta rule."""
        if loss < self._least_loss * (1 - 1e-4):
            self._least_loss, self._last_progress = loss, epoch
        if not self.plan.patience or epoch - self._last_progress < self.plan.patience:
            return False
        can_improve = self.settings.rule == "perceptron" and self._least_loss > 0
        return not (can_improve and self.separable)
