"""Reads Weka's ARFF format: a line for each attribute, and then dense or sparse rows."""

import re
from collections.abc import Iterator
from dataclasses import replace

from tlu.data.readers.cells import Row, gather
from tlu.data.table import Hints, Table, require_size
from tlu.errors import InputError
from tlu.wording import quoted

_QUOTED = r"'(?>(?:\\.|[^'\\])*)'" + r'|"(?>(?:\\.|[^"\\])*)"'
_BEFORE_COMMENT = re.compile(rf"(?>(?:{_QUOTED}|[^%])*)")
_VALUE = re.compile(rf"({_QUOTED}|[^\s,]*)(?:\s*,\s*|\s+|$)")
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)")
_PLAIN_TYPE = re.compile(r"(?i)(numeric|real|integer|continuous|date|string)\b[^{}]*")
_ROW_WEIGHT = re.compile(r"[\s,}]\{\s*[-+.\deE]+\s*\}$")
_NOT_JUST_COMMAS = re.compile(r"""[\s'"]""")


def read(text: bytes, hints: Hints) -> Table:
    lines = _lines(text)
    attributes = _attributes(lines)
    require_size(0, len(attributes))
    listed = list(attributes.values())
    table = Table.of(list(attributes), *gather(_rows(lines, listed), len(listed), hints))
    columns = (
        # Two numbers, such as {0,1}, are already the one input that they would become.
        replace(column.with_values(values), nominal=len(values) > 2, declared=bool(values))
        for column, values in zip(table.columns, listed, strict=True)
    )
    return replace(table, columns=tuple(columns))


def _lines(text: bytes) -> Iterator[tuple[int, str]]:
    for line, typed in enumerate(map(bytes.decode, text.splitlines()), 1):
        if typed := (_BEFORE_COMMENT.findall(typed)[0] if "%" in typed else typed).strip():
            yield line, typed


def _attributes(lines: Iterator[tuple[int, str]]) -> dict[str, list[str]]:
    """Each attribute's name, and the values that a nominal one lists."""
    attributes: dict[str, list[str]] = {}
    for line, typed in lines:
        if typed.lower() == "@data" and attributes:
            return attributes
        if match := _ATTRIBUTE.fullmatch(typed):
            name, kind = _unquoted(match[1]), match[2]
            is_nominal = kind.startswith("{") and kind.endswith("}")
            if name in attributes:
                raise _invalid(line, "two attributes have the same name")
            if not (is_nominal or _PLAIN_TYPE.fullmatch(kind)):
                problem = f"the unknown type {quoted(kind)}" if kind else "no type"
                cure = "give it numeric, string, or its values in braces"
                raise _invalid(line, f"the attribute {quoted(name)} has {problem}; {cure}")
            attributes[name] = list(filter(None, _values(kind[1:-1]))) if is_nominal else []
        elif not typed.lower().startswith("@relation"):
            raise _invalid(line, "expected an @attribute line or, after those, @data")
    raise InputError("it is not valid ARFF: expected @relation, then @attribute lines, then @data")


def _rows(lines: Iterator[tuple[int, str]], listed: list[list[str]]) -> Iterator[Row]:
    allowed = {at: {"", *values} for at, values in enumerate(listed) if values}
    omitted = {str(at): values[0] if values else "0" for at, values in enumerate(listed)}
    for line, typed in lines:
        if typed.endswith("}") and _ROW_WEIGHT.search(typed):
            raise InputError(f"line {line} ends in a row weight, and tlu takes no row weights")
        if typed.startswith("{") and typed.endswith("}"):  # sparse: an index before each value
            pairs = _values(typed[1:-1])
            given = dict(zip(pairs[::2], pairs[1::2], strict=False))
            cells = [] if len(pairs) % 2 else list((omitted | given).values())
        else:
            cells = _values(typed)
        if len(cells) < len(listed) or any(cells[len(listed) :]):
            raise _invalid(line, "it does not have one value for each attribute")
        for at, values in allowed.items():
            if cells[at] not in values:
                raise _invalid(line, f"attribute {at + 1} does not list {quoted(cells[at])}")
        yield line, cells[: len(listed)]


def _values(typed: str) -> list[str]:
    """Values parted by commas, tabs or spaces, with an empty one for each `?`."""
    if not typed or _NOT_JUST_COMMAS.search(typed):
        values = _VALUE.findall(typed.strip())[:-1] + [""] * typed.endswith(",")
        return ["" if value == "?" else _unquoted(value) for value in values]
    return ["" if value == "?" else value for value in typed.split(",")]


def _unquoted(value: str) -> str:
    if not re.fullmatch(_QUOTED, value):
        return value
    return re.sub(r"\\(.)", lambda escape: " " if escape[1] in "nrt" else escape[1], value[1:-1])


def _invalid(line: int, problem: str) -> InputError:
    return InputError(f"line {line} is not valid ARFF: {problem}")
