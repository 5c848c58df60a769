"""Tells titles, comments and the header from the first rows of data."""

import re
from itertools import chain
from statistics import median_high

from tlu.data.spelling import as_label, bare_name, folded, is_number, is_word
from tlu.data.table import Hints

_COMMENT_MARK = re.compile(r"^#+ ?(?=[^\s#])(?!of )")  # "#" and "# of rooms" are names


def first_row(sample: list[list[str]], width: int, hints: Hints) -> tuple[int, list[str] | None]:
    """Where the table starts, and the columns' names if it starts with a header."""
    # A title fills fewer cells than the rows further down usually do.
    filled = [0 if any(row[width:]) else sum(map(bool, row)) for row in sample]
    usual = median_high(filled[len(filled) // 2 :])
    full_rows = (at for at, row in enumerate(sample) if filled[at] >= usual and not is_comment(row))
    full = next(full_rows, 0)
    start = next((at for at in range(full) if not _is_title(sample[at], sample[full:])), full)
    if hints.header is False:
        return start, None
    # A header may leave names out, as over R's row names, and so precede the first full row.
    # A header whose first name is "#" may also have passed for the last comment.
    above = [at for at in range(max(start - 1, 0), full) if filled[at] > max(usual // 2, 1)]
    for at in [full, *sorted(above, key=lambda at: (-filled[at], -at))]:
        if _is_header(sample[at], sample[at + 1 :], hints):
            return at, _uncommented(sample[at])
    for at in reversed(range(start)):
        if is_comment(sample[at]) and (names := _names_in_comment(sample[at], usual, hints)):
            return at, names
    return start, sample[start] if hints.header else None


def _uncommented(row: list[str]) -> list[str]:
    return [_COMMENT_MARK.sub("", row[0]), *row[1:]]


def _names_in_comment(comment: list[str], count: int, hints: Hints) -> list[str] | None:
    """NumPy's `savetxt` writes the header as a comment, with any separator that its user typed."""
    cells = [cell for cell in _uncommented(comment) if cell.strip("#")]
    text = " ".join(cells)
    for names in (re.split(" ?[,;] ?", text), cells, text.split()):
        if len(set(names)) == len(names) == count and all(map(_may_be_name, names)):
            if not (hints.like and hints.like.named):
                return names
            # A remark may have a word for each column by chance, but not the model's words.
            known = {bare_name(field.name) for field in hints.like.fields}
            return names if known & set(map(bare_name, names)) else None
    return None


def _may_be_name(cell: str) -> bool:
    return is_word(cell) and any(map(str.isalpha, cell)) and not cell.endswith(":")


def is_comment(row: list[str]) -> bool:
    return row[0].startswith(("# ", "##")) or row[0] == "#"


def _is_title(row: list[str], below: list[list[str]]) -> bool:
    first, *others = filter(None, row)
    return is_comment(row) or (is_word(first) and not others and first not in chain(*below))


def _is_header(row: list[str], below: list[list[str]], hints: Hints) -> bool:
    """A header has the model's names, words over numbers, or words that occur nowhere below."""
    known_values: set[str] = set()
    if hints.like:
        features = hints.like.features
        values = chain(*hints.like.classes, *(f.categories or () for f in features))
        known_values.update(map(folded, values))
        if hints.like.named and {feature.name for feature in features} <= set(row):
            return True
    if numbers := list(filter(is_number, row)):
        # pandas numbers the columns that have no name.
        counting = numbers == [str(n) for n in range(max(len(numbers), 4))]
        return counting and not hints.like and row not in below
    columns = [[other[at] for other in below if at < len(other)] for at in range(len(row))]
    pairs = [(cell, column) for cell, column in zip(row, columns, strict=True) if is_word(cell)]
    if any(sum(map(is_number, column)) > sum(map(is_word, column)) for _, column in pairs):
        return True
    recurs = any(cell in column or folded(as_label(cell)) in known_values for cell, column in pairs)
    return bool(pairs) and not recurs
