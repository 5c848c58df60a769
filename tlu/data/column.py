"""One column's cells, and what they hold: numbers, words or nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Self, TypeAlias

import numpy as np

from tlu import limits
from tlu.data.spelling import MISSING, as_label, as_number, folded, in_order, is_genotype, tidy
from tlu.errors import InputError, spelled
from tlu.wording import quoted

if TYPE_CHECKING:
    import polars as pl

Cells: TypeAlias = "np.ndarray | pl.Series"
"""An array of plain numbers, with NaN for an empty cell; or else a series of text as typed."""


@dataclass(frozen=True, eq=False)
class Places:
    """Where the rows came from: the line of each and, among several `files`, its file's index."""

    lines: np.ndarray
    file_of_row: np.ndarray
    unit: str
    files: tuple[str, ...] = ()

    def rows(self, keep: np.ndarray) -> Self:
        return replace(self, lines=self.lines[keep], file_of_row=self.file_of_row[keep])

    def first(self, rows: np.ndarray) -> str:
        """Where the first of the marked rows is."""
        row = rows.argmax()
        file = f" of {self.files[self.file_of_row[row]]}" if self.files else ""
        return f"{self.unit} {self.lines[row]}{file}"


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    position: int
    cells: Cells
    places: Places
    decimal: str = "."
    nominal: bool = False
    """The source says that the values are categories, even if they are numbers."""
    declared: bool = False
    """The source lists the values, so two spellings are two values."""
    missing_words: frozenset[str] = MISSING
    placeholders: tuple[str, ...] = ()
    """The words and numbers that `--missing` gives, in place of `missing_words`."""

    def __str__(self) -> str:
        return self.name if self.name == unnamed(self.position) else f"column {quoted(self.name)}"

    def __len__(self) -> int:
        return len(self.cells)

    def rows(self, keep: np.ndarray, places: Places | None = None) -> Self:
        """The marked rows. Several columns can share the `places` of those rows."""
        if keep.all():
            return self
        cells = self.cells[keep] if isinstance(self.cells, np.ndarray) else self.cells.filter(keep)
        return replace(self, cells=cells, places=places or self.places.rows(keep))

    def with_values(self, words: Iterable[str]) -> Self:
        """This column, with words such as `NA` as values and not as missing ones."""
        return replace(self, missing_words=self.missing_words - set(words) | {""})

    def text(self, rows: np.ndarray) -> str:
        """What the first of the marked cells holds."""
        return _spelling(self.cells[int(rows.argmax())])

    def cell(self, rows: np.ndarray) -> str:
        text = self.text(rows)
        return f"{self.places.first(rows)}, {self}: {quoted(text) if text else 'the empty cell'}"

    def error(self, rows: np.ndarray, problem: str) -> InputError:
        return InputError(f"{self.cell(rows)} {problem}")

    @property
    def numbers(self) -> np.ndarray:
        """Each cell's value, or NaN where the cell is missing or a word."""
        return self._parsed[0]

    @property
    def missing(self) -> np.ndarray:
        return np.isnan(self.numbers) & ~self.words

    @property
    def words(self) -> np.ndarray:
        """Which cells are neither numbers nor missing."""
        return self._parsed[1]

    @cached_property
    def _parsed(self) -> tuple[np.ndarray, np.ndarray]:
        words = np.zeros(len(self), bool)
        if isinstance(self.cells, np.ndarray):
            numbers = self.cells
        else:
            numbers = _plain_numbers(self.cells, self.decimal)
            unread = np.isnan(numbers)
            spellings, codes = self.rows(unread).spellings
            respelled = [as_number(spelling, self.decimal) for spelling in spellings]
            numbers[unread] = np.array([float(number or "nan") for number in respelled])[codes]
            words[unread] = ~np.array(list(map(self._means_missing, spellings)), bool)[codes]
            words &= np.isnan(numbers)
        for placeholder in self.placeholders:
            if number := as_number(tidy(placeholder), "."):
                numbers = np.where(numbers == np.float64(number), np.nan, numbers)
        return numbers, words

    def _means_missing(self, spelling: str) -> bool:
        if self.placeholders:
            return folded(spelling) in ["", *(folded(tidy(word)) for word in self.placeholders)]
        return spelling in self.missing_words

    @cached_property
    def spellings(self) -> tuple[list[str], np.ndarray]:
        """The different cells, and for each row the index of its cell among them."""
        if isinstance(self.cells, np.ndarray):
            numbers = np.unique(self.cells)
            return list(map(_spelling, numbers.tolist())), np.searchsorted(numbers, self.cells)
        import polars as pl

        distinct = self.cells.unique(maintain_order=True)
        codes = self.cells.cast(pl.Enum(distinct)).to_physical().to_numpy()
        return list(map(_spelling, distinct)), codes.astype(np.intp)

    @cached_property
    def _label_of_spelling(self) -> list[str]:
        return [as_label(spelling, self.decimal) for spelling in self.spellings[0]]

    @cached_property
    def synonyms(self) -> list[list[str]]:
        """For each value, the ways in which it is written, the commonest first."""
        counts: Counter[str] = Counter()
        for code, count in enumerate(np.bincount(self.spellings[1][~self.missing]).tolist()):
            counts[self._label_of_spelling[code]] += count
        # On a tie, "yes" comes before "yes." and "Yes".
        labels = sorted(+counts, key=lambda word: (-counts[word], len(word), word.swapcase()))
        groups = defaultdict(list)
        for label in labels:
            groups[label if self.declared or is_genotype(label) else folded(label)].append(label)
        if len(groups) == 1 and not self.missing.any():  # case is all that tells mW from MW
            return [[label] for label in labels]
        return list(groups.values())

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The distinct values, sorted."""
        return in_order(spellings[0] for spellings in self.synonyms)

    @cached_property
    def variety(self) -> int:
        """How many different values there are. For numbers, far quicker than `len(labels)`."""
        if self.words.any():
            return len(self.synonyms)
        return len(np.unique(self.numbers[~self.missing]))

    def indices(self, labels: Sequence[str]) -> np.ndarray:
        """Each cell's index in `labels`, or -1 if the cell is missing or not among them."""
        exactly = {as_label(label): index for index, label in enumerate(labels)}
        # Another spelling will do, unless it is as near to two of the labels.
        nearly: dict[str, int] = {}
        for label, index in exactly.items():
            nearly[folded(label)] = -1 if folded(label) in nearly else index
        found = [exactly.get(own, nearly.get(folded(own), -1)) for own in self._label_of_spelling]
        return np.where(self.missing, -1, np.array(found, np.int64)[self.spellings[1]])

    def values(self, *, exact: bool) -> np.ndarray:
        """The numbers, checked: with NaN where missing, or as the Fractions that were typed."""
        if self.words.any():
            raise self.error(self.words, "is not a number")
        most = limits.DECIMAL_EXPONENT
        if (infinite := np.isinf(self.numbers)).any():
            cure = spelled("missing", self.text(infinite))
            raise self.error(infinite, f"is infinite: correct it, or make it missing with {cure}")
        if (huge := np.abs(self.numbers) > np.float64(10**most)).any():
            raise self.error(huge, f"is past the limit of 1e{most}")
        if not exact:
            return self.numbers
        spellings, codes = self.spellings
        fractions = np.array([_fraction(as_number(s, self.decimal)) for s in spellings], object)
        if (unfit := np.array([fraction is None for fraction in fractions])[codes]).any():
            raise self.error(unfit, f"cannot be held exactly in {most} decimals")
        return fractions[codes]


def unnamed(position: int) -> str:
    return f"column {position + 1}"


def text_cells(texts: Iterable[str]) -> Cells:
    import polars as pl

    return pl.Series(list(texts), dtype=pl.String)


def _spelling(cell: str | float) -> str:
    if isinstance(cell, str):
        return tidy(cell)
    return "" if np.isnan(cell) else str(cell).removesuffix(".0")


def _plain_numbers(cells: "pl.Series", decimal: str) -> np.ndarray:
    """Convert a whole column at once, leaving NaN for each cell that needs a closer look."""
    if decimal == ",":  # a point then groups thousands, so it must not pass for the mark
        cells = cells.str.replace(".", "?", literal=True).str.replace(",", ".", literal=True)
    return cells.str.strip_chars().cast(float, strict=False).to_numpy(writable=True)


def _fraction(number: str | None) -> Fraction | None:
    # The exponent is checked as text first, since Fraction would compute any power of ten.
    if number is None or len(number.lower().partition("e")[2].lstrip("+-0")) > 3:
        return None
    value = Fraction(Decimal(number))
    return value if 10**limits.DECIMAL_EXPONENT % value.denominator == 0 else None
