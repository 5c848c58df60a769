"""A file's cells, column by column, before anything is decided about their meaning."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from tlu import limits
from tlu.data.column import Column
from tlu.data.schema import Schema
from tlu.data.spelling import tidy, unquoted
from tlu.errors import InputError
from tlu.wording import listed, quoted


@dataclass(frozen=True)
class Hints:
    """What is known before reading: the user's options, and the model that the file is for."""

    header: bool | None = None
    decimal: str | None = None
    like: Schema | None = None
    keep_empty_rows: bool = False
    exact: bool = False


@dataclass(frozen=True)
class Table:
    """`named`: the names are the file's own. `header_in_doubt`: the first row only seemed data."""

    columns: tuple[Column, ...]
    named: bool
    notes: tuple[str, ...] = ()
    header_in_doubt: bool = False

    def __len__(self) -> int:
        return len(self.columns[0])

    def rows(self, keep: np.ndarray) -> Self:
        return replace(self, columns=tuple(column.rows(keep) for column in self.columns))

    def called(self, name: str) -> Column | None:
        """The column with this name, or else the only one that nearly has it."""
        if name in self._by_name:
            return self._by_name[name]
        alike = [c for c in self.columns if bare_name(c.name) == bare_name(name)]
        return alike[0] if len(alike) == 1 else None

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    def pick(self, option: str, choices: Sequence[str]) -> list[Column]:
        """The columns that an option gives by name or by 1-based number."""
        numbered = {str(column.position + 1): column for column in self.columns}
        picked = []
        for choice in choices:
            if not (column := self.called(choice) or numbered.get(choice.strip())):
                names = f" or one of {listed(self._by_name, 30)}" if self.named else ""
                raise InputError(
                    f"{option} {quoted(choice)} is not a column: "
                    f"give a number from 1 to {len(numbered)}{names}"
                )
            picked.append(column)
        return list(dict.fromkeys(picked))


def require_size(rows: int, columns: int) -> None:
    for what, count, limit in (
        ("rows", rows, limits.ROWS),
        ("columns", columns, limits.INPUTS + limits.CLASSES),
        ("cells", rows * columns, limits.CELLS),
    ):
        if count > limit:
            raise InputError(f"{count:,} {what} are past the limit of {limit:,}")


def bare_name(name: str) -> str:
    """A column's name without its case, its quotes or a comment's `#`."""
    return unquoted(tidy(name).lstrip("# ")).casefold()
