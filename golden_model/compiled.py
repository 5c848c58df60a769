"""`rule.present`, compiled. Numba takes a while to import, so small jobs never load this."""

import contextlib
from typing import Any

import numba
from numba.extending import register_jitable

from tlu.golden_model import rule

for helper in (rule.rounded, rule.saturated, rule.settle):
    register_jitable(helper)  # type: ignore[no-untyped-call]

_cached = numba.njit(cache=True, nogil=True)(rule.present)
_uncached = numba.njit(nogil=True)(rule.present)


def present(*arguments: Any) -> None:
    # `rule.present` raises nothing itself: a failure here is Numba's cache, damaged or full.
    if not _uncached.signatures:
        with contextlib.suppress(Exception):
            return _cached(*arguments)
    return _uncached(*arguments)
