"""What every reader gives: cells, column by column, with nothing decided about their meaning."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from tlu import limits
from tlu.data.column import Cells, Column, Places, unnamed
from tlu.data.schema import Sampling, Schema
from tlu.data.spelling import bare_name, tidy, unquoted
from tlu.errors import InputError, OptionError, spelled
from tlu.wording import listed, quoted


@dataclass(frozen=True)
class Hints:
    """What is known before reading: the user's options, and the model that the file is for."""

    header: bool | None = None
    decimal: str | None = None
    exact: bool = False
    window: int | None = None
    like: Schema | None = None
    predicting: bool = False


@dataclass(frozen=True)
class Table:
    columns: tuple[Column, ...]
    named: bool
    """The names are the file's own."""
    notes: list[str] = field(default_factory=list)
    """The report's lines on the data, to which each step of loading adds."""
    hints: Hints = Hints()
    sources: Sequence[str] = ()
    """The files and folders as the user gave them. A DataFrame has none."""
    header_in_doubt: bool = False
    """The first row was taken for data on a guess."""
    maybe_cut: tuple[int, ...] = ()
    """The rows that no newline follows, whose writer may have been stopped in mid-line."""
    sampling: Sampling | None = None

    @classmethod
    def of(
        cls,
        names: Sequence[str] | None,
        cells: Sequence[Cells],
        lines: np.ndarray | None = None,
        decimal: str = ".",
        unit: str = "row",
    ) -> Self:
        """Columns under distinct names. Without their `lines`, rows are counted in that `unit`."""
        rows = len(cells[0]) if cells else 0
        require_size(rows, len(cells))
        if not rows:
            raise InputError("it has a header but no rows" if names else "it is empty")
        lines, unit = (np.arange(rows) + 1, unit) if lines is None else (lines, "line")
        places = Places(lines, np.zeros(rows, np.uint8), unit)
        columns: dict[str, Column] = {}
        for position, typed in enumerate(names or [""] * len(cells)):
            name = unquoted(tidy(typed)) or unnamed(position)
            while name in columns:
                name = f"{name} ({unnamed(position)})"
            columns[name] = Column(name, position, cells[position], places, decimal)
        return cls(tuple(columns.values()), named=names is not None)

    def __len__(self) -> int:
        return len(self.columns[0])

    @property
    def places(self) -> Places:
        return self.columns[0].places

    def rows(self, keep: np.ndarray) -> Self:
        if keep.all():
            return self
        places = self.places.rows(keep)
        return replace(self, columns=tuple(column.rows(keep, places) for column in self.columns))

    def at(self, positions: Iterable[int]) -> list[Column]:
        return [self.columns[position] for position in positions]

    def starts(self, group: Column | None) -> tuple[int, ...]:
        """The rows at which another file or another group begins."""
        changes = np.diff(self.places.file_of_row) != 0
        if group:
            changes |= np.diff(group.indices(group.labels)) != 0
            visits = changes.sum() + 1
            if visits > 2 * group.variety and visits * (self.hints.window or 1) > len(self):
                problem = "has groups that take turns, so no window or frame lies within one"
                raise InputError(f"{group} {problem}: sort the rows by that column")
        return (0, *(np.flatnonzero(changes) + 1).tolist())

    def how_to_ignore(self, column: Column) -> str:
        return spelled("ignore", column.position + 1) if self.sources else "X.drop(columns=...)"

    def called(self, name: str) -> Column | None:
        """The column with this name, or else the only one that nearly has it."""
        if name in self._by_name:
            return self._by_name[name]
        alike = [c for c in self.columns if bare_name(c.name) == bare_name(name)]
        return alike[0] if len(alike) == 1 else None

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    def positions(self, option: str, choices: Sequence[str]) -> list[int]:
        """The positions of the columns that an option gives by name or by 1-based number."""
        numbered = {str(column.position + 1): column for column in self.columns}
        positions = []
        for choice in choices:
            if not (column := self.called(choice) or numbered.get(choice.strip())):
                names = f" or one of {listed(self._by_name, 30)}" if self.named else ""
                cure = f"give a number from 1 to {len(numbered)}{names}"
                raise OptionError(option, f"{quoted(choice)} is not a column: {cure}")
            positions.append(column.position)
        return list(dict.fromkeys(positions))


def require_size(rows: int, columns: int) -> None:
    for what, count, limit in (
        ("rows", rows, limits.ROWS),
        ("columns", columns, limits.INPUTS + limits.CLASSES),
        ("cells", rows * columns, limits.CELLS),
    ):
        if count > limit:
            raise InputError(f"{count:,} {what} are past the limit of {limit:,}")
