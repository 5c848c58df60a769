"""How a subcommand takes its options, and checks on the files that they name."""

import inspect
import shlex
from collections.abc import Callable, Iterable
from dataclasses import Field, fields
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import click

from tlu.errors import InputError
from tlu.files import require_writable
from tlu.options.declaring import Options

Decorator = Callable[[Callable[..., None]], Callable[..., None]]
FEWEST_UNDER_HEADINGS = 10
"""A command with fewer options lists them without headings."""


class Subcommand(click.Command):
    """A parameter that is annotated with an `Options` class gets that class's options, parsed.

    A field is not offered if it is in `without`, or if an earlier option has its name. `--help`
    lists the `common` options, then the command's `own`, and then the others by their sections.
    """

    def __init__(
        self, *, without: Iterable[str] = (), common: str = "", own: str = "Options", **rest: Any
    ) -> None:
        super().__init__(**rest)
        self.common, self.own = common.split(), own
        self.groups = {
            parameter: kind
            for parameter, kind in inspect.get_annotations(rest["callback"]).items()
            if inspect.isclass(kind) and issubclass(kind, Options)
        }
        self.group_of: dict[str, type[Options]] = {}
        for group in self.groups.values():
            for field in fields(group):
                if field.name not in (*without, *(taken.name for taken in self.params)):
                    self.group_of[field.name] = group
                    self.params.append(_click_option(field))

    def invoke(self, ctx: click.Context) -> Any:
        values = {name: value for name, value in ctx.params.items() if name not in self.group_of}
        for parameter, group in self.groups.items():
            typed = {name: ctx.params[name] for name, of in self.group_of.items() if of is group}
            given = {name: value for name, value in typed.items() if value is not None}
            values[parameter] = group.of(SimpleNamespace(**given))
        assert self.callback
        return self.callback(**values)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if len(self.params) < FEWEST_UNDER_HEADINGS:
            return super().format_options(ctx, formatter)
        options = {str(p.name): p for p in self.get_params(ctx) if isinstance(p, click.Option)}
        sections = {"Most used": [options.pop(name) for name in self.common], self.own: []}
        for name, option in options.items():
            group = self.group_of.get(name)
            sections.setdefault(group.section_of(name) if group else self.own, []).append(option)
        for title, members in sections.items():
            if lines := [line for option in members if (line := option.get_help_record(ctx))]:
                with formatter.section(title):
                    formatter.write_dl(lines)


def _click_option(field: Field[Any]) -> click.Option:
    flag, metavar = field.name.replace("_", "-"), field.metadata["metavar"]
    described = {"metavar": metavar, "help": field.metadata["help"]}
    if not metavar:
        negated = f"/--no-{flag}" if field.default is None else ""
        return click.Option([f"--{flag}{negated}"], is_flag=True, default=None, **described)
    if field.default == ():  # a list, which may also be given a piece at a time
        described |= {"multiple": True, "callback": lambda ctx, _, pieces: ",".join(pieces) or None}
    return click.Option([f"--{flag}"], **described)


def writable(name: str) -> Path:
    """Parse the name of a file to write. A bad place is refused before any work is done."""
    require_writable(Path(name))
    return Path(name)


def output_file(*names: str, **attributes: Any) -> Decorator:
    def check(ctx: click.Context, option: click.Parameter, name: str | None) -> Path | None:
        return None if name is None else writable(name)

    return click.option(*names, callback=check, **{"metavar": "FILE", **attributes})


json_flag = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def require_distinct(inputs: Iterable[str | Path | None], outputs: dict[str, Path | None]) -> None:
    """Refuse to write over an input, or to write two results to one place."""
    from tlu.data.recordings import is_recording

    taken = {Path(name).resolve() for name in inputs if name}
    for option, path in outputs.items():
        if path:
            in_a_folder = not taken.isdisjoint(path.resolve().parents) and is_recording(path)
            if path.resolve() in taken or in_a_folder:
                raise InputError(f"{option} would write over {path}, which this command also uses")
            taken.add(path.resolve())


def as_typed() -> str:
    """This command, without the folders that would tie its output to one machine."""
    context = click.get_current_context()
    words = ["tlu", str(context.command.name)]
    for option in context.command.params:
        value = context.params[str(option.name)]
        if value is True:
            words.append(option.opts[-1])
        elif value is False:
            words += option.secondary_opts
        elif value and option.name != "output":
            words += [option.opts[-1], Path(value).name if option.name == "model" else str(value)]
    return shlex.join(words)
