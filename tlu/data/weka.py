"""Reads Weka's ARFF format."""

import re
from collections.abc import Iterator

import arff

from tlu.data.layout import Row, distinct_names, gather
from tlu.data.table import Column, Hints, Table, require_size
from tlu.errors import InputError

_SCALAR_ATTRIBUTE = re.compile(
    r"""(?i)^@attribute\s+('.*'|".*"|\S+)\s+(numeric|real|integer|continuous|date)\b[^{}]*$"""
)


def read(text: bytes, hints: Hints) -> Table:
    line = 0

    def source() -> Iterator[str]:
        nonlocal line
        for typed in text.splitlines():
            line += 1
            # Declared as strings, numbers arrive as they were typed and not rounded to floats.
            stripped = typed.decode().strip()
            if stripped.startswith("@"):
                stripped = _SCALAR_ATTRIBUTE.sub(r"@attribute \1 string", stripped.expandtabs(1))
            yield stripped

    def rows() -> Iterator[Row]:
        for values in parsed["data"]:
            yield line, ["?" if value is None else value for value in values]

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
        # Two numbers, such as {0,1}, say as much in one input as they would in two.
        Column(name, at, cells[at], lines, nominal=types[at] != "STRING" and len(types[at]) > 2)
        for at, name in enumerate(distinct_names(names))
    )
    return Table(tuple(columns), named=True)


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
