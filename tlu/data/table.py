"""A file's cells, column by column, before anything is decided about their meaning."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Self

import numpy as np

from tlu import limits
from tlu.data.schema import Schema
from tlu.data.spelling import MISSING, as_label, as_number, in_order, listed, quoted, tidy
from tlu.errors import InputError

TEXT = np.dtypes.StringDType()


@dataclass(frozen=True)
class Hints:
    """What is known before reading: the user's options, and the model that the file is for."""

    header: bool | None = None
    decimal: str | None = None
    like: Schema | None = None


@dataclass(frozen=True, eq=False)
class Column:
    """`cells` are text as typed, or floats from a source that has only numbers."""

    name: str
    position: int
    cells: np.ndarray
    lines: np.ndarray
    decimal: str = "."
    nominal: bool = False

    def __str__(self) -> str:
        return self.name if self.name == unnamed(self.position) else f"column {quoted(self.name)}"

    def error(self, rows: np.ndarray, problem: str) -> InputError:
        """An error that names the first of the marked cells."""
        row = rows.argmax()
        cell = tidy(str(self.cells[row]))
        shown = quoted(cell) if cell else "the empty cell"
        return InputError(f"line {self.lines[row]}, {self}: {shown} {problem}")

    @cached_property
    def numbers(self) -> np.ndarray:
        """Each cell's value, or NaN where it is missing or a word."""
        if self.cells.dtype != TEXT:
            return self.cells
        try:
            return self._plain_numbers()
        except ValueError:
            spellings, codes = self._spellings
            return np.array([float(as_number(s, self.decimal) or "nan") for s in spellings])[codes]

    def _plain_numbers(self) -> np.ndarray:
        """Convert the whole column at once. Raises ValueError if some cell needs a closer look."""
        cells = self.cells
        # float() would read 1_2 as twelve, and the point in 1.234,5 as a decimal point.
        for mark in "_" if self.decimal == "." else "_.":
            if (np.strings.find(cells, mark) >= 0).any():
                raise ValueError
        if self.decimal == ",":
            cells = np.strings.replace(cells, ",", ".")
        with np.errstate(over="ignore", under="ignore"):
            try:
                return cells.astype(np.float64)
            except ValueError:
                return np.where(_is_missing(cells), "nan", cells).astype(np.float64)

    @cached_property
    def missing(self) -> np.ndarray:
        missing: np.ndarray = np.isnan(self.numbers)
        missing[missing] = _is_missing(self.cells[missing].astype(TEXT))
        return missing

    @cached_property
    def words(self) -> np.ndarray:
        """Which cells are neither numbers nor missing."""
        return np.asarray(np.isnan(self.numbers) & ~self.missing)

    @cached_property
    def _spellings(self) -> tuple[list[str], np.ndarray]:
        seen: dict[str | float, int] = {}
        codes = [seen.setdefault(cell, len(seen)) for cell in self.cells.tolist()]
        return [tidy(str(cell)) for cell in seen], np.array(codes)

    @cached_property
    def _labels(self) -> list[str]:
        return [as_label(spelling, self.decimal) for spelling in self._spellings[0]]

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The distinct values, sorted."""
        return in_order(set(self._labels) - MISSING)

    def indices(self, labels: Sequence[str]) -> np.ndarray:
        """Each cell's place among `labels`, or -1."""
        places = {as_label(label): place for place, label in enumerate(labels)}
        found = np.array([places.get(label, -1) for label in self._labels], np.int64)
        return np.asarray(found[self._spellings[1]])

    def values(self, *, exact: bool) -> np.ndarray:
        """The column as floats with NaN where missing, or as the Fractions that were typed."""
        if self.words.any():
            raise self.error(self.words, "is not a number")
        if (huge := np.abs(self.numbers) > 10.0**limits.DECIMAL_EXPONENT).any():
            raise self.error(huge, f"is infinite, or past the limit of 1e{limits.DECIMAL_EXPONENT}")
        if not exact:
            return self.numbers
        spellings, codes = self._spellings
        fractions = np.array([_fraction(as_number(s, self.decimal)) for s in spellings], object)
        if (unfit := np.array([fraction is None for fraction in fractions])[codes]).any():
            raise self.error(unfit, f"cannot be held exactly in {limits.DECIMAL_EXPONENT} decimals")
        return np.asarray(fractions[codes])


@dataclass(frozen=True)
class Table:
    """`named`: the names are the file's own. `header_in_doubt`: the first row only seemed data."""

    columns: tuple[Column, ...]
    named: bool
    notes: tuple[str, ...] = ()
    header_in_doubt: bool = False

    def __len__(self) -> int:
        return len(self.columns[0].cells)

    def rows(self, keep: np.ndarray) -> Self:
        columns = (replace(c, cells=c.cells[keep], lines=c.lines[keep]) for c in self.columns)
        return replace(self, columns=tuple(columns))

    def called(self, name: str) -> Column | None:
        """The column with this name, or else the only one with it in another case."""
        if name in self._by_name:
            return self._by_name[name]
        alike = [c for c in self.columns if c.name.casefold() == tidy(name).casefold()]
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


def unnamed(position: int) -> str:
    return f"column {position + 1}"


def require_size(rows: int, columns: int) -> None:
    for what, count, limit in (
        ("rows", rows, limits.ROWS),
        ("columns", columns, limits.INPUTS + limits.CLASSES),
        ("cells", rows * columns, limits.CELLS),
    ):
        if count > limit:
            raise InputError(f"{count:,} {what} are past the limit of {limit:,}")


def _is_missing(cells: np.ndarray) -> np.ndarray:
    stripped = np.strings.strip(cells)
    missing: np.ndarray = np.strings.str_len(stripped) <= max(map(len, MISSING))
    missing[missing] = [cell in MISSING for cell in stripped[missing].tolist()]
    return missing


def _fraction(number: str | None) -> Fraction | None:
    # The exponent is checked as text first, since Fraction would compute any power of ten.
    if number is None or len(number.lower().partition("e")[2].lstrip("+-0")) > 3:
        return None
    value = Fraction(Decimal(number))
    return value if 10**limits.DECIMAL_EXPONENT % value.denominator == 0 else None
