"""The ways a run can fail, and how a message names an option."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from fractions import Fraction

_AS_FLAGS = ContextVar("as_flags", default=False)


class InputError(ValueError):
    """Bad data or options. The message names the cause and, where there is one, the cure."""


class OptionError(InputError):
    """An option is at fault. `OptionError("rate", "must be above 0")` reads as one sentence."""

    def __init__(self, field: str, problem: str, value: object = ...) -> None:
        super().__init__(field, problem, value)
        self.field, self.problem, self.value = field, problem, value

    def __str__(self) -> str:
        gap = "" if self.problem.startswith(":") else " "
        return spelled(self.field, self.value) + gap + self.problem


class MismatchError(Exception):
    """The hardware did not do what the golden model did."""


def spelled(field: str, value: object = ...) -> str:
    """An option as its user types it: `multiclass='ovr'` in Python, or `--multiclass ovr`."""
    if _AS_FLAGS.get():
        flag = field.replace("_", "-")
        if value is ... or isinstance(value, bool):
            return f"--no-{flag}" if value is False else f"--{flag}"
        return f"--{flag} {'none' if value is None else value}"
    if value is ...:
        return field
    is_text = not isinstance(value, int | float | Fraction | None)
    return f"{field}={str(value)!r}" if is_text else f"{field}={value}"


@contextmanager
def spelling_flags() -> Iterator[None]:
    """For the command line. Elsewhere, options are Python's parameters."""
    token = _AS_FLAGS.set(True)
    try:
        yield
    finally:
        _AS_FLAGS.reset(token)
