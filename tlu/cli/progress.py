"""Progress on standard error: a bar for training, and the steps of the FPGA tools."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

SECONDS_BETWEEN_LINES = 20
"""In a log, while one step lasts."""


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


@contextmanager
def steps() -> Iterator[Callable[[str, str], None]]:
    """Yields a function that shows a step, how far it has come, and the time since the start.

    A terminal gets one line, which is rewritten and at last erased. A log gets a line for each
    step, and more while a long one lasts.
    """
    if not sys.stderr.isatty():
        yield _StepLog().show
        return
    from tqdm import tqdm

    with tqdm(bar_format="[{elapsed}] {desc}", leave=False, dynamic_ncols=True) as line:
        yield lambda step, reached: line.set_description_str(_described(step, reached))


class _StepLog:
    def __init__(self) -> None:
        self._start = self._last_line = time.monotonic()
        self._step = ""

    def show(self, step: str, reached: str) -> None:
        now = time.monotonic()
        if step != self._step or now - self._last_line >= SECONDS_BETWEEN_LINES:
            self._step, self._last_line = step, now
            minutes, seconds = divmod(int(now - self._start), 60)
            click.echo(f"[{minutes:02}:{seconds:02}] {_described(step, reached)}", err=True)


def _described(step: str, reached: str) -> str:
    return f"{step}: {reached}" if reached else step
