"""The options that several subcommands take, and checks on the files that they name."""

import functools
import shlex
from collections.abc import Callable, Iterable
from dataclasses import Field, fields
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import click

from tlu.errors import InputError
from tlu.files import require_writable
from tlu.options import Options

Command = Callable[..., None]


class InSection(click.Option):
    def __init__(self, *names: Any, section: str, **attributes: Any) -> None:
        super().__init__(*names, **attributes)
        self.section = section


class Sectioned(click.Command):
    """Lists its options under headings: the `common` ones first, and then its own."""

    def __init__(self, *args: Any, common: str = "", own: str = "Options", **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.common, self.own = common.split(), own

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Most used": [], self.own: []}
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (line := option.get_help_record(ctx)):
                title = getattr(option, "section", self.own)
                title = "Most used" if option.opts[-1] in self.common else title
                sections.setdefault(title, []).append(line)
        for title, lines in sections.items():
            if lines:
                with formatter.section(title):
                    formatter.write_dl(lines)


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
            _click_option(field, group.section_of(field.name))(gathered)
        return gathered

    return decorate


def _click_option(field: Field[Any], section: str) -> Callable[[Command], Command]:
    flag, metavar = field.name.replace("_", "-"), field.metadata["metavar"]
    described = {"cls": InSection, "section": section, "help": field.metadata["help"]}
    if field.default == ():  # a list, which may also be given a piece at a time
        return click.option(
            f"--{flag}", metavar=metavar, multiple=True, callback=_joined, **described
        )
    if metavar:
        return click.option(f"--{flag}", metavar=metavar, **described)
    negated = f"/--no-{flag}" if field.default is None else ""
    return click.option(f"--{flag}{negated}", is_flag=True, default=None, **described)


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


def require_distinct(inputs: Iterable[str | Path | None], outputs: dict[str, Path | None]) -> None:
    """Refuse to write over an input, or to write two results to one place."""
    from tlu.data.recordings import is_recording

    taken = {Path(name).resolve() for name in inputs if name}
    for option, path in outputs.items():
        in_a_folder = path and not taken.isdisjoint(path.resolve().parents) and is_recording(path)
        if path and (path.resolve() in taken or in_a_folder):
            raise InputError(f"{option} would write over {path}, which this command also uses")
        if path:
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
