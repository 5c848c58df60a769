"""How people spell numbers, labels and missing values in a cell."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal

MISSING = frozenset({"", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"})

_SYNTAX = {
    mark: re.compile(
        rf"[-+]?(?=[{mark}]?\d)(\d*|[1-9]\d{{0,2}}([{grouping} '’]\d{{3}})+)"
        rf"([{mark}]\d*)?(e[-+]?\d+)?|[-+]?inf(inity)?",
        re.IGNORECASE,
    )
    for mark, grouping in (".,", ",.")
}
_TO_PYTHON = {mark: str.maketrans(mark, ".", grouping + " '’") for mark, grouping in (".,", ",.")}


def tidy(cell: str) -> str:
    """Remove differences that nobody can see: stray spaces, and how accents are composed."""
    return " ".join(unicodedata.normalize("NFC", cell).split())


def as_number(cell: str, decimal: str) -> str | None:
    """Respell a tidy cell as Python writes numbers, or give None if it is not one."""
    cell = cell.replace("−", "-")
    return cell.translate(_TO_PYTHON[decimal]) if _SYNTAX[decimal].fullmatch(cell) else None


def is_number(cell: str) -> bool:
    return any(as_number(cell, mark) for mark in ".,")


def is_quantity(cell: str) -> bool:
    """Whether a cell is a number with a unit, a currency or an accountant's sign. `2nd` is not."""
    match = re.fullmatch(r"[^\w<>]{0,3}(\d[\d., ]*+)(?!st|nd|rd|th)\D{0,5}", cell)
    return match is not None and is_number(match[1].strip())


def is_word(cell: str) -> bool:
    return cell not in MISSING and not is_number(cell)


def as_label(cell: str, decimal: str = ".") -> str:
    """The one spelling of a class or category: `1`, `1.0` and `+1` are all `1`."""
    cell = tidy(cell)
    number = as_number(cell, decimal)
    if number is None or re.search(r"(?i)inf|e[-+]?\d{4}", number):
        return cell
    digits = f"{Decimal(number):zf}"
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def in_order(labels: Iterable[str]) -> tuple[str, ...]:
    """Sort distinct labels, as numbers if all of them are."""
    texts = sorted(set(labels))
    return tuple(sorted(texts, key=float) if all(map(_is_plain_number, texts)) else texts)


def lookalikes(labels: Iterable[str]) -> list[str]:
    """The labels that differ from another only in case, letter width or closing punctuation."""
    groups = defaultdict(list)
    for label in labels:
        groups[unicodedata.normalize("NFKC", label).casefold().rstrip(".,;")].append(label)
    return [label for group in groups.values() if len(group) > 1 for label in group]


def _is_plain_number(label: str) -> bool:
    return as_number(label, ".") == label
