"""Lines, notes, tables and JSON, for the terminal."""

import json
from typing import Any

import click

from tlu.report.text import printable


def print_json(content: dict[str, Any]) -> None:
    click.echo(json.dumps(content, allow_nan=False))


def say(*lines: str) -> None:
    click.echo("".join(f"{printable(line)}\n" for line in lines), nl=False)


def note(line: str) -> None:
    """A remark beside the result, on standard error."""
    click.echo(f"Note: {printable(line)}", err=True)
