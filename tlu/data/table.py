"""A file's cells, column by column, before anything is decided about their meaning."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np

from tlu import limits
from tlu.data.schema import Schema
from tlu.data.spelling import MISSING, as_label, as_number, in_order, tidy
from tlu.errors import InputError
from tlu.wording import listed, quoted

CELL_BREAK = "\0"


@dataclass(frozen=True)
class Hints:
    """What is known before reading: the user's options, and the model that the file is for."""

    header: bool | None = None
    decimal: str | None = None
    like: Schema | None = None
    keep_empty_rows: bool = False


@dataclass(frozen=True, eq=False)
class Column:
    """A column's cells, and the line of the file that each is on.

    `packed` is the cells as typed, joined by CELL_BREAK, which takes a sixth of the room of a
    list. From a source that has only numbers it is an array of floats.
    """

    name: str
    position: int
    packed: str | np.ndarray
    lines: np.ndarray
    decimal: str = "."
    nominal: bool = False

    def __str__(self) -> str:
        return self.name if self.name == unnamed(self.position) else f"column {quoted(self.name)}"

    def __len__(self) -> int:
        return len(self.lines)

    def cells(self) -> list[str]:
        if isinstance(self.packed, str):
            return self.packed.split(CELL_BREAK)
        return list(map(str, self.packed.tolist()))

    def rows(self, keep: np.ndarray) -> Self:
        if isinstance(self.packed, str):
            packed = CELL_BREAK.join(compress(self.cells(), keep.tolist()))
            return replace(self, packed=packed, lines=self.lines[keep])
        return replace(self, packed=self.packed[keep], lines=self.lines[keep])

    def cell(self, rows: np.ndarray) -> str:
        """Where the first of the marked cells is, and what it holds."""
        row = rows.argmax()
        text = tidy(self.cells()[row])
        return f"line {self.lines[row]}, {self}: {quoted(text) if text else 'the empty cell'}"

    def error(self, rows: np.ndarray, problem: str) -> InputError:
        return InputError(f"{self.cell(rows)} {problem}")

    @cached_property
    def numbers(self) -> np.ndarray:
        """Each cell's value, or NaN where it is missing or a word."""
        if not isinstance(self.packed, str):
            return self.packed
        numbers = _plain_numbers(self.packed, self.decimal)
        if (unread := np.isnan(numbers)).any():
            spellings, codes = (self if unread.all() else self.rows(unread))._spellings
            respelled = [float(as_number(cell, self.decimal) or "nan") for cell in spellings]
            numbers[unread] = np.array(respelled)[codes]
        return numbers

    @cached_property
    def missing(self) -> np.ndarray:
        missing: np.ndarray = np.isnan(self.numbers)
        if missing.any():
            unread = compress(self.cells(), missing.tolist())
            missing[missing] = [cell.strip() in MISSING for cell in unread]
        return missing

    @cached_property
    def words(self) -> np.ndarray:
        """Which cells are neither numbers nor missing."""
        return np.asarray(np.isnan(self.numbers) & ~self.missing)

    @cached_property
    def _spellings(self) -> tuple[list[str], np.ndarray]:
        seen: dict[str, int] = {}
        codes = [seen.setdefault(cell, len(seen)) for cell in self.cells()]
        return [tidy(cell) for cell in seen], np.array(codes)

    @cached_property
    def _labels(self) -> list[str]:
        return [as_label(spelling, self.decimal) for spelling in self._spellings[0]]

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The distinct values, sorted."""
        return in_order(set(self._labels) - MISSING)

    @cached_property
    def variety(self) -> int:
        """How many different values there are. Far quicker than listing the labels."""
        if self.words.any():
            return len(set(self._spellings[0]) - MISSING)
        return len(np.unique(self.numbers[~self.missing]))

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
        return len(self.columns[0])

    def rows(self, keep: np.ndarray) -> Self:
        return replace(self, columns=tuple(column.rows(keep) for column in self.columns))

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


def _plain_numbers(packed: str, decimal: str) -> np.ndarray:
    """Convert a whole column at once, leaving NaN for each cell that needs a closer look."""
    from fastnumbers import try_array

    # The fast parser would read "Ⅳ" as 4, and the point in "1.234" as the decimal mark.
    if not packed.isascii() or (decimal == "," and "." in packed):
        return np.full(packed.count(CELL_BREAK) + 1, np.nan)
    return try_array(packed.replace(decimal, ".").split(CELL_BREAK), on_fail=np.nan)


def _fraction(number: str | None) -> Fraction | None:
    # The exponent is checked as text first, since Fraction would compute any power of ten.
    if number is None or len(number.lower().partition("e")[2].lstrip("+-0")) > 3:
        return None
    value = Fraction(Decimal(number))
    return value if 10**limits.DECIMAL_EXPONENT % value.denominator == 0 else None
