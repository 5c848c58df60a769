"""Numba, on demand. It takes a while to load, so small jobs run the same loops in Python."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

WORTH_COMPILING = 4000
"""Passes through an inner loop, below which Python is done before Numba has started."""


# The loops allocate nothing, so they can do without reference counts.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}


@functools.cache
def compiled(function: Callable[..., Any], *helpers: Callable[..., Any]) -> Callable[..., Any]:
    """`function` as machine code. It may call `helpers`, and must raise nothing itself."""
    import numba.extending

    for helper in helpers:
        numba.extending.register_jitable(**_OPTIONS)(helper)
    compile_ = functools.partial(numba.njit, nogil=True, **_OPTIONS)
    uncached = compile_(cache=False)(function)
    cached = None
    with contextlib.suppress(RuntimeError):  # there is no folder to cache it in
        cached = compile_(cache=True)(function)

    def call(*arguments: Any) -> Any:
        nonlocal cached
        if cached:
            try:
                return cached(*arguments)
            except Exception:  # a damaged cache or a full disk, met before the function ran
                cached = None
        return uncached(*arguments)

    return call
