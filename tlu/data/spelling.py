"""How people spell numbers, labels and missing values in a cell."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal

MISSING = frozenset({"", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"})

_YES_OR_NO = frozenset({"YES", "NO", "TRUE", "FALSE", "ON", "OFF", "OK"})
_QUOTED = re.compile(r"""'(.+)'|"(.+)"|‘(.+)’|“(.+)”""")
_SYNTAX = {
    mark: re.compile(
        rf"[-+]?(?=[{mark}]?\d)(\d*|[1-9]\d{{0,2}}([{grouping} '’]\d{{3}})+)"
        rf"([{mark}]\d*)?(e[-+]?\d+)?|[-+]?inf(inity)?",
        re.IGNORECASE,
    )
    for mark, grouping in (".,", ",.")
}
_QUANTITY = re.compile(
    r"([^\W\d]\w* ?[:=] ?|\d+:\d\d[\d:.]* )?"  # a name or a time
    r"[^\w<>]{0,3}(?P<number>\d[\d., ]*+)(?!st|nd|rd|th)\D{0,5}"  # a sign or currency, and a unit
)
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
    """Whether a cell is a number with something attached: `5 cm`, `$5`, `x:5` or `10:15:00 5`.

    `2nd` is not.
    """
    match = _QUANTITY.fullmatch(cell)
    return match is not None and is_number(match["number"].strip())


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
    are_numbers = all(as_number(text, ".") == text for text in texts)
    return tuple(sorted(texts, key=float) if are_numbers else texts)


def folded(label: str) -> str:
    """What `Yes`, `YES` and `yes.` have in common. A single letter keeps its case."""
    word = unicodedata.normalize("NFKC", unquoted(label)).removesuffix(".") or label
    return word.casefold() if len(word) > 1 else word


def is_genotype(label: str) -> bool:
    """In `AA`, `Aa` and `AaBb`, the case of each letter is the meaning."""
    return re.fullmatch(r"(?i)(([a-z])\2)+", label) is not None


def bare_name(name: str) -> str:
    """A column's name without its case, its quotes or a comment's `#`."""
    return unquoted(tidy(name).lstrip("# ")).casefold()


def unquoted(text: str) -> str:
    return text[1:-1] if _QUOTED.fullmatch(text) else text


def are_codes(labels: Iterable[str]) -> bool:
    """Whether all are short and in capitals, as `EU` and `APAC` are, and none is a yes or no."""
    labels = set(labels)
    are_short_capitals = all(re.fullmatch("[A-Z]{2,5}", label) for label in labels)
    # Among several codes, NO is Norway and ON is Ontario.
    return are_short_capitals and (len(labels) > 2 or not labels & _YES_OR_NO)
