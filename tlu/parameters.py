"""Messages name the command's flags. In Python, the same options are parameters."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields

from tlu.errors import InputError
from tlu.options import TrainingOptions

_METAVARS = {field.name: field.metadata["metavar"] for field in fields(TrainingOptions)}
_NUMBER = r"-?\d+(?:[./]\d+)?(?:e[-+]?\d+)?"
_FORMAT = r"Q\d+\.\d+|[us]\d+"
_QUOTED_TEXT = r"(?<!\w)'[^']*'"
_FLAG = re.compile(rf"{_QUOTED_TEXT}|--(no-)?([a-z][a-z-]*)(?: ({_NUMBER}|{_FORMAT}|[a-z]+\b))?")


def in_python(message: str) -> str:
    """`--input-format Q4.4` becomes `input_format='Q4.4'`. Quoted text is the user's, and stays."""
    return _FLAG.sub(_as_parameter, message)


@contextmanager
def naming_parameters() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        error.args = (in_python(str(error)),)
        raise


def _as_parameter(match: re.Match[str]) -> str:
    negated, flag, following = match.groups()
    if not flag:
        return match[0]
    name = "regression" if flag == "regress" else flag.replace("-", "_")
    rest = f" {following}" if following else ""
    if negated:
        return f"{name}=False{rest}"
    if not (following and _METAVARS.get(name)):
        return name + rest
    if re.fullmatch(_NUMBER, following):
        return f"{name}={following}"
    if re.fullmatch(_FORMAT, following) or following in _METAVARS[name].split("|"):
        return f"{name}={following!r}"
    return name + rest
