"""How an option is declared: its parser, its help and its default.

A field holds whatever its user gave until `of` parses it; the annotations are for afterwards.
`None` (or "auto", where `None` has a meaning of its own) leaves the choice to `tlu.defaults`.
"""

from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Self

from tlu.errors import InputError, OptionError
from tlu.options.parsing import Parser, flag, one_of


def option(parse: Parser, metavar: str, help: str, default: Any = None) -> Any:
    return field(default=default, metadata={"parse": parse, "metavar": metavar, "help": help})


def switch(help: str, default: bool | None = False) -> Any:
    """A flag. With a default of `None` it also has a `--no-` form."""
    return option(flag, "", help, default)


def choice(choices: str, help: str) -> Any:
    return option(one_of(*choices.split("|")), choices, help)


@dataclass(kw_only=True, eq=False, repr=False)
class Options:
    section: ClassVar[str] = "Data"
    """The heading in `--help` for the options that this class declares."""

    @classmethod
    def of(cls, source: object) -> Self:
        """These options, parsed from the attributes of anything that has some of them."""
        values = {}
        for declared in fields(cls):
            value = getattr(source, declared.name, declared.default)
            if value is None and declared.default != "auto":
                value = declared.default
            elif value is not None and value is not declared.default:
                try:
                    value = declared.metadata["parse"](value)
                except InputError as error:
                    raise OptionError(declared.name, f": {error}") from None
            values[declared.name] = value
        return cls(**values)

    @classmethod
    def names(cls) -> list[str]:
        return [declared.name for declared in fields(cls)]

    @classmethod
    def section_of(cls, name: str) -> str:
        groups = (base for base in cls.__mro__ if issubclass(base, Options))
        return next(group.section for group in groups if name in group.__annotations__)

    def given(self) -> dict[str, Any]:
        """The options that are not at their defaults."""
        declared = fields(self)
        return {f.name: value for f in declared if (value := getattr(self, f.name)) != f.default}
