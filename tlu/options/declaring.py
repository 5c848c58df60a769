"""How an option is declared: its parser, its help and its default.

A field holds whatever its user gave until `of` parses it; the annotations are for afterwards.
`None` (or "auto", where `None` has a meaning of its own) leaves the choice to the mode and data.
"""

from dataclasses import dataclass, field, fields
from typing import Any, Self

from tlu.errors import InputError
from tlu.options.parsing import Parser, flag, one_of


def option(parse: Parser, metavar: str, help: str, default: Any = None) -> Any:
    return field(default=default, metadata={"parse": parse, "metavar": metavar, "help": help})


def switch(help: str, default: bool | None = False) -> Any:
    """A flag. With a default of `None` it also has a `--no-` form."""
    return option(flag, "", help, default)


def choice(choices: str, help: str) -> Any:
    return option(one_of(*choices.split("|")), choices, help)


def spelled(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass(kw_only=True, eq=False, repr=False)
class Options:
    @classmethod
    def of(cls, source: object) -> Self:
        """These options, parsed from the attributes of anything that has some of them."""
        values = {}
        for declared in fields(cls):
            value = getattr(source, declared.name, declared.default)
            if value is not None:
                try:
                    value = declared.metadata["parse"](value)
                except InputError as error:
                    raise InputError(f"{spelled(declared.name)}: {error}") from None
            elif declared.default != "auto":
                value = declared.default
            values[declared.name] = value
        return cls(**values)

    def given(self) -> dict[str, Any]:
        """The options that are not at their defaults."""
        declared = self.__dataclass_fields__.items()
        return {name: value for name, f in declared if (value := getattr(self, name)) != f.default}
