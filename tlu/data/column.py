"""One column's cells, and what they hold: numbers, words or nothing."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np

from tlu import limits
from tlu.data.spelling import MISSING, as_label, as_number, folded, in_order, tidy
from tlu.errors import InputError
from tlu.wording import quoted

CELL_BREAK = "\0"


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
    """Its values are categories, even if they are numbers."""
    declared: bool = False
    """The file says what its values are, so two spellings are two values."""
    missing_words: frozenset[str] = MISSING
    placeholders: tuple[str, ...] = ()
    """The words and numbers that `--missing` gives."""
    in_frame: bool = False
    """It comes from a DataFrame, whose user has no lines to look at and no flags to give."""

    def __str__(self) -> str:
        return self.name if self.name == unnamed(self.position) else f"column {quoted(self.name)}"

    def __len__(self) -> int:
        return len(self.lines)

    def cells(self) -> list[str]:
        if isinstance(self.packed, str):
            return self.packed.split(CELL_BREAK)
        return _as_text(self.packed)

    def rows(self, keep: np.ndarray) -> Self:
        if keep.all():
            return self
        if isinstance(self.packed, str):
            packed = CELL_BREAK.join(compress(self.cells(), keep.tolist()))
            return replace(self, packed=packed, lines=self.lines[keep])
        return replace(self, packed=self.packed[keep], lines=self.lines[keep])

    def cell(self, rows: np.ndarray) -> str:
        """Where the first of the marked cells is, and what it holds."""
        row = rows.argmax()
        text = tidy(self.cells()[row])
        place = f"{'row' if self.in_frame else 'line'} {self.lines[row]}"
        return f"{place}, {self}: {quoted(text) if text else 'the empty cell'}"

    @property
    def how_to_ignore(self) -> str:
        return "X.drop(columns=...)" if self.in_frame else f"--ignore {self.position + 1}"

    def error(self, rows: np.ndarray, problem: str) -> InputError:
        return InputError(f"{self.cell(rows)} {problem}")

    @property
    def numbers(self) -> np.ndarray:
        """Each cell's value, or NaN where it is missing or a word."""
        numbers = self._parsed.astype(np.float64)
        numbers[self.missing] = np.nan
        return numbers

    @cached_property
    def _parsed(self) -> np.ndarray:
        if not isinstance(self.packed, str):
            return self.packed
        numbers = _plain_numbers(self.packed, self.decimal)
        if (unread := np.isnan(numbers)).any():
            spellings, codes = self.rows(unread)._spellings
            respelled = [float(as_number(cell, self.decimal) or "nan") for cell in spellings]
            numbers[unread] = np.array(respelled)[codes]
        return compact(numbers)

    @cached_property
    def missing(self) -> np.ndarray:
        missing: np.ndarray = np.isnan(self._parsed)
        if missing.any() and isinstance(self.packed, str):
            spellings, codes = self.rows(missing)._spellings
            given = {folded(tidy(word)) for word in self.placeholders}
            means_missing = [s in self.missing_words or folded(s) in given for s in spellings]
            missing[missing] = np.array(means_missing)[codes]
        for word in self.placeholders:
            if number := as_number(tidy(word), "."):
                missing |= self._parsed == np.float64(number)
        return missing

    @property
    def words(self) -> np.ndarray:
        """Which cells are neither numbers nor missing."""
        return np.asarray(np.isnan(self._parsed) & ~self.missing)

    @cached_property
    def _spellings(self) -> tuple[list[str], np.ndarray]:
        """The different cells, and which of them each row has."""
        if not isinstance(self.packed, str):
            numbers, places = np.unique(self.packed, return_inverse=True)
            return _as_text(numbers), places
        seen: dict[str, int] = {}
        codes = [seen.setdefault(cell, len(seen)) for cell in self.cells()]
        return [tidy(cell) for cell in seen], np.array(codes)

    @cached_property
    def _labels(self) -> list[str]:
        return [as_label(spelling, self.decimal) for spelling in self._spellings[0]]

    @cached_property
    def synonyms(self) -> list[list[str]]:
        """The ways in which each value is written, the commonest first."""
        rows = np.bincount(self._spellings[1][~self.missing], minlength=len(self._labels))
        counts: Counter[str] = Counter()
        for label, count in zip(self._labels, rows.tolist(), strict=True):
            counts[label] += count
        groups = defaultdict(list)
        # On a tie, "yes" comes before "yes." and "Yes".
        for label in sorted(+counts, key=lambda word: (-counts[word], len(word), word.swapcase())):
            groups[label if self.declared else folded(label)].append(label)
        return list(groups.values())

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The distinct values, sorted."""
        return in_order(spellings[0] for spellings in self.synonyms)

    @cached_property
    def variety(self) -> int:
        """How many different values there are. For numbers, far quicker than listing them."""
        if self.words.any():
            return len(self.synonyms)
        return len(np.unique(self._parsed[~self.missing]))

    def indices(self, labels: Sequence[str]) -> np.ndarray:
        """Each cell's place among `labels`, or -1 if it is missing or not among them."""
        places = {as_label(label): place for place, label in enumerate(labels)}
        # Another spelling will do, unless it is as near to two of the labels.
        near: dict[str, int] = {}
        for label, place in places.items():
            near[folded(label)] = -1 if folded(label) in near else place
        found = [places.get(label, near.get(folded(label), -1)) for label in self._labels]
        return np.where(self.missing, -1, np.array(found, np.int64)[self._spellings[1]])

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


def unnamed(position: int) -> str:
    return f"column {position + 1}"


def compact(numbers: np.ndarray) -> np.ndarray:
    """The numbers in half the room, if that changes none of them."""
    with np.errstate(over="ignore"):
        narrow = numbers.astype(np.float32)
    return narrow if np.array_equal(narrow, numbers, equal_nan=True) else numbers


def _as_text(numbers: np.ndarray) -> list[str]:
    return [str(number).removesuffix(".0") for number in numbers.tolist()]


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
