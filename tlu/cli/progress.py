"""A progress bar for runs that turn out to be long."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def bar(rows: int, epochs: int | None) -> Iterator[Callable[[int], object] | None]:
    """Yields a function that counts rows, or `None` if nobody is watching standard error."""
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    total = rows * epochs if epochs else None
    with tqdm(
        desc="Training", total=total, unit=" rows", unit_scale=True, delay=1, leave=False
    ) as shown:
        yield shown.update
