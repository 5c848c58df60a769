"""Lines, notes, tables and JSON, for the terminal."""

import json
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import click


def print_json(content: dict[str, Any]) -> None:
    click.echo(json.dumps(content, allow_nan=False))


def number(value: float | Fraction, *, digits: int = 4) -> str:
    """So many significant digits, but every digit before the point."""
    return (
        f"{float(value):.0f}"
        if 10**digits <= abs(float(value)) < 1e15
        else f"{float(value):.{digits}g}"
    )


def printable(text: str) -> str:
    """`text` with its control characters spelled out, so that a file cannot drive the terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def say(*lines: str) -> None:
    click.echo("".join(f"{printable(line)}\n" for line in lines), nl=False)


def note(line: str) -> None:
    """A remark beside the result, on standard error."""
    click.echo(f"Note: {printable(line)}", err=True)


def table(rows: Sequence[Sequence[str]], *, left: int = 1) -> list[str]:
    """Aligned lines: the first `left` columns to the left, and the rest to the right."""
    rows = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            cell.ljust(width) if k < left else cell.rjust(width)
            for k, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    ]
