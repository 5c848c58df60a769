"""Reads Weka's ARFF format."""

import re
from collections.abc import Iterator

import arff

from tlu.data.column import Column
from tlu.data.header import distinct_names
from tlu.data.layout import Row, gather
from tlu.data.spelling import MISSING
from tlu.data.table import Hints, Table, require_size
from tlu.errors import InputError

_QUOTED = r"'(?>(?:\\.|[^'\\])*)'" + r'|"(?>(?:\\.|[^"\\])*)"'
_BEFORE_COMMENT = re.compile(rf"(?>(?:{_QUOTED}|[^%])*)")
_VALUE = re.compile(rf"({_QUOTED}|[^\s,]*)(?:\s*,\s*|\s+|$)")
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)")
_NUMERIC_TYPE = re.compile(r"(?i)(numeric|real|integer|continuous|date)\b[^{}]*")
_ROW_WEIGHT = re.compile(r"[\s,}]\{\s*[-+.\deE]+\s*\}$")
_NEEDS_RESPELLING = re.compile(r"[\s%{]|,$")


def read(text: bytes, hints: Hints) -> Table:
    line = 0
    numeric: list[bool] = []  # for each attribute so far

    # Weka allows more ways to write a line than liac-arff does, so each is respelled for it.
    def source() -> Iterator[str]:
        nonlocal line
        for encoded in text.splitlines():
            line += 1
            typed = encoded.decode().strip()
            if not _NEEDS_RESPELLING.search(typed):
                yield typed
                continue
            typed = _BEFORE_COMMENT.findall(typed)[0].strip()
            if attribute := _ATTRIBUTE.fullmatch(typed):
                name, kind = attribute.groups()
                numeric.append(bool(_NUMERIC_TYPE.fullmatch(kind)))
                # Declared as strings, numbers arrive as they were typed and not rounded to floats.
                yield f"@attribute {name} {'string' if numeric[-1] else _respelled_type(kind)}"
            elif typed.lower().startswith("@relation"):
                yield "@relation unused"
            elif _ROW_WEIGHT.search(typed):
                raise InputError(f"line {line} ends in a row weight, and tlu takes no row weights")
            else:
                yield typed if typed.startswith("{") else _with_commas(typed, len(numeric))

    def rows() -> Iterator[Row]:
        for values in parsed["data"]:
            yield line, [value or "" for value in values]

    try:
        parsed = arff.load(source(), return_type=arff.DENSE_GEN)
        names, types = zip(*parsed["attributes"], strict=True)
        require_size(0, len(names))
        lines, cells = gather(rows(), len(names))
    except InputError:
        raise
    except (arff.ArffException, ValueError, IndexError) as error:
        raise InputError(f"line {line} is not valid ARFF: {_reason(error)}") from None

    columns = (
        Column(
            name,
            at,
            cells[at],
            lines,
            # Two numbers, such as {0,1}, are already the one input that they would become.
            nominal=types[at] != "STRING" and len(types[at]) > 2,
            declared=types[at] != "STRING",
            missing_words=MISSING if numeric[at] else frozenset({""}),
        )
        for at, name in enumerate(distinct_names(names))
    )
    return Table(tuple(columns), named=True)


def _respelled_type(kind: str) -> str:
    is_nominal = kind.startswith("{") and kind.endswith("}")
    return "{" + _with_commas(kind[1:-1].strip(), 0) + "}" if is_nominal else kind


def _with_commas(typed: str, count: int) -> str:
    """Values parted by commas alone, without the empty ones that trail after the first `count`."""
    values = _VALUE.findall(typed)[:-1] + [""] * typed.endswith(",")
    while len(values) > count and not values[-1]:
        values.pop()
    return ",".join(values)


def _reason(error: Exception) -> str:
    match error:
        case arff.BadDataFormat():
            return "it does not have one value for each attribute"
        case arff.BadNominalValue():
            return "it has a value that its attribute does not list"
        case arff.BadAttributeType():
            return "the attribute's type is unknown"
        case arff.BadAttributeName():
            return "two attributes have the same name"
    return "expected @relation, then @attribute lines, then @data and the rows"
