"""What the subcommands share: declared options as click options, and plain output."""

import functools
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import Field, fields
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import click

from tlu.errors import InputError
from tlu.files import require_writable
from tlu.options import Options, spelled

Command = Callable[..., None]


def declared(
    parameter: str, group: type[Options], *, without: Iterable[str] = ()
) -> Callable[[Command], Command]:
    """Give a command the options of `group`, and pass them to it parsed, as `parameter`."""
    offered = [field for field in fields(group) if field.name not in without]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gathered(**values: Any) -> None:
            typed = {field.name: values.pop(field.name) for field in offered}
            given = {name: value for name, value in typed.items() if value is not None}
            command(**values, **{parameter: group.of(SimpleNamespace(**given))})

        for field in reversed(offered):
            _click_option(field)(gathered)
        return gathered

    return decorate


def _click_option(field: Field[Any]) -> Callable[[Command], Command]:
    name, metavar, help = spelled(field.name), field.metadata["metavar"], field.metadata["help"]
    if field.default == ():  # a list, which may also be given a piece at a time
        return click.option(name, metavar=metavar, help=help, multiple=True, callback=_joined)
    if metavar:
        return click.option(name, metavar=metavar, help=help)
    if field.default is None:
        name = f"{name}/--no-{name[2:]}"
    return click.option(name, is_flag=True, default=None, help=help)


def _joined(ctx: click.Context, option: click.Parameter, values: tuple[str, ...]) -> str | None:
    return ",".join(values) or None


def output_file(*names: str, **attributes: Any) -> Callable[[Command], Command]:
    """An option that names a file to write. A bad place is refused before any work is done."""

    def check(ctx: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
        if path:
            require_writable(path)
        return path

    attributes.setdefault("metavar", "FILE")
    return click.option(*names, type=click.Path(path_type=Path), callback=check, **attributes)


json_flag = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def print_json(content: dict[str, Any]) -> None:
    click.echo(json.dumps(content, allow_nan=False))


def require_distinct(inputs: Iterable[str | Path | None], outputs: dict[str, Path | None]) -> None:
    """Refuse to write over an input, or to write two results to one place."""
    taken = {Path(name).resolve() for name in inputs if name}
    for option, path in outputs.items():
        if path and path.resolve() in taken:
            raise InputError(f"{option} would write over {path}, which this command also uses")
        if path:
            taken.add(path.resolve())


def number(value: float | Fraction, *, digits: int = 4) -> str:
    """So many significant digits, but every digit before the point."""
    return (
        f"{float(value):.0f}"
        if 10**digits <= abs(float(value)) < 1e15
        else f"{float(value):.{digits}g}"
    )


def count(amount: int, noun: str) -> str:
    plural = "" if amount == 1 else "es" if noun.endswith("s") else "s"
    return f"{amount:,} {noun}{plural}"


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
