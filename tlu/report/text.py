"""Numbers and tables as text, and the way that text reaches the terminal."""

import json
import math
import textwrap
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

import click

EXACT_DIGITS = 10
"""Enough to check a step by hand, and too few to show what binary makes of 0.1 at 40 bits."""
MOST_LISTED = 12
"""Past this many epochs, weights or classes, a list is cut short; `--json` has them all."""
WIDTH = 98


def number(value: float | Fraction, *, digits: int = 4) -> str:
    """So many significant digits, but every digit before the point."""
    value = float(value)
    return f"{value:.0f}" if 10**digits <= abs(value) < 1e15 else f"{value:.{digits}g}"


def beside(value: float, largest: float, *, digits: int = EXACT_DIGITS) -> str:
    """A number that stands among others up to `largest`. Beside 1, a stray 2e-13 is 0."""
    if largest:
        value = round(value, EXACT_DIGITS - 1 - math.floor(math.log10(largest)))
    return number(value or 0, digits=digits)


def percent(share: float | None) -> str:
    if share is None:
        return "-"
    return f"{min(share, 0.999):.1%}" if share < 1 else "100%"


def wrapped(sentences: Iterable[str], width: int = WIDTH) -> list[str]:
    """Each sentence starts a line of its own."""
    return [
        line
        for text in sentences
        for line in textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)
    ]


def printable(text: str) -> str:
    """`text` with its control characters spelled out, so that a file cannot drive the terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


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


def print_json(content: dict[str, Any]) -> None:
    click.echo(json.dumps(content, allow_nan=False))


def say(*lines: str) -> None:
    click.echo("".join(f"{printable(line)}\n" for line in lines), nl=False)


def note(line: str) -> None:
    """A remark beside the result, on standard error."""
    click.echo(f"Note: {printable(line)}", err=True)
