"""Numba, on demand. It takes a while to load, so small jobs run the same loops in Python."""

import contextlib
import functools
import inspect
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

# The loops allocate nothing, so they can do without reference counts.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}
_REGISTERED: set[Callable[..., Any]] = set()

passes_in_python = 4000
"""How many more passes through an inner loop Python may make, before Numba is loaded."""


def put_off() -> None:
    """For a process with one job to do, which may be done before Numba would have loaded."""
    global passes_in_python
    passes_in_python = 8_000_000


def pays(passes: int) -> bool:
    """Whether compiling is quicker than Python for so many passes through an inner loop."""
    return passes > (100 if "numba" in sys.modules else passes_in_python)


@functools.cache
def compiled(function: Callable[..., Any], *helpers: Callable[..., Any]) -> Callable[..., Any]:
    """`function` as machine code. It may call `helpers`, and must raise nothing itself."""
    import numba.extending

    for helper in set(helpers) - _REGISTERED:
        _REGISTERED.add(helper)
        numba.extending.register_jitable(forceinline=True, **_OPTIONS)(helper)
    # Numba's cache notices a change to `function`'s own file, but not to those of its helpers.
    sources = b"".join(Path(inspect.getfile(helper)).read_bytes() for helper in helpers)
    function.__qualname__ = f"{function.__name__}_{zlib.crc32(sources):x}"
    compile_ = functools.partial(numba.njit, nogil=True, no_cfunc_wrapper=True, **_OPTIONS)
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
