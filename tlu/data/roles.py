"""Decides what each column is for: a target, a feature, the group, or nothing."""

import re
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np

from tlu.data.column import Column, unnamed
from tlu.data.features import is_text
from tlu.data.table import Table
from tlu.errors import InputError, spelled
from tlu.options import DataOptions
from tlu.wording import counted

_ID_NAME = re.compile(
    r"(?i:(.*[ _.-])?id|#|no\.?|nr\.?|index|idx|row[ _.]?(names?|number|id)?|serial no\.?)"
    r"|.*[a-z]I[dD]|Unnamed: 0|\.\.\.1|column 1"
)
# The whole name must be made of these, so that `time_ms` is a clock and `reaction_time` is not.
_CLOCK = "time|timestamp|datetime|uptime|clock|millis|micros|ms|ticks?|index|idx|take|trial|counter"
_BESIDE_CLOCK = "t|[mnuµ]?s|sec|seconds|elapsed|unix|utc|stamp|row|sample|frame|no|nr|num|number"
_CLOCK_NAME = re.compile(rf"(?i)(({_BESIDE_CLOCK}|{_CLOCK})?[\W_]*+){{1,4}}|.*timestamp.*")
_FEW_LABELS = 16


@dataclass(frozen=True)
class Roles:
    """The positions of the columns, as the options give them."""

    targets: list[int]
    features: list[int]
    """Unless they are `named`, these are only candidates."""
    named: bool = False
    categorical: frozenset[int] = frozenset()
    group: int | None = None

    @classmethod
    def of(cls, table: Table, options: DataOptions) -> Self:
        given = {
            "target": table.positions("target", options.target),
            "features": table.positions("features", options.features),
            "group": table.positions("group", [options.group] if options.group else []),
            "ignore": table.positions("ignore", options.ignore),
        }
        for one, other in combinations(given, 2):
            for at in set(given[one]) & set(given[other]):
                both = f"{spelled(one)} and {spelled(other)}"
                raise InputError(f"{table.columns[at]} is given to both {both}")
        taken = {at for positions in given.values() for at in positions}
        free = [column.position for column in table.columns if column.position not in taken]
        targets = given["target"] or free[-1:]
        features = sorted(given["features"]) or [at for at in free if at not in targets]
        if not (targets and features):
            raise InputError(
                f"it has {counted(len(targets + features), 'column')} to use, and training needs "
                "a feature and a label, separated by a comma, semicolon, tab, bar or space"
            )
        categorical = frozenset(table.positions("categorical", options.categorical))
        group = given["group"][0] if options.group else None
        return cls(targets, features, bool(options.features), categorical, group)

    def useful_features(
        self, table: Table, *, classifying: bool, exact: bool, notes: list[str]
    ) -> list[Column]:
        """The features, without the candidates that would teach nothing or give the label away."""
        useful = []
        for column in (table.columns[at] for at in self.features):
            insisted = self.named or column.nominal
            reason = None if insisted else _reason_to_leave_out(column, table, classifying)
            ignore = table.how_to_ignore(column)
            if reason and not exact:
                notes.append(f"left out {column}: {reason}")
                continue
            if reason and column.words.any():
                raise InputError(f"{column} is no feature, as {reason}: use {ignore}")
            if reason or (not insisted and _resembles_ids(column)):
                notes.append(f"kept {column}, which looks like an id; {ignore} leaves it out")
            useful.append(column)
        if not useful:
            raise InputError("; ".join(["no column is left to use as a feature", *notes]))
        return useful


def _reason_to_leave_out(column: Column, table: Table, classifying: bool) -> str | None:
    rows = int((~column.missing).sum())
    if not rows:
        return "it is empty"
    is_free_text = is_text(column, table) and (
        column.variety >= max(0.9 * rows, 4) or column.variety > max(0.5 * rows, 20)
    )
    if is_free_text:
        return "its text differs in nearly every row"
    to_keep = f"{spelled('features')} can keep it"
    if table.named and _distinct_ids(column) == len(column):
        return f"it numbers the rows; {to_keep}"
    if classifying and _is_clock(column):
        return f"it is a clock or a counter, which could give the label away; {to_keep}"
    return None


def _distinct_ids(column: Column) -> int:
    """How many different whole numbers a first column holds, if its name suits an id."""
    if column.position or not _ID_NAME.fullmatch(column.name):
        return 0
    return column.variety if (column.numbers == column.numbers.round()).all() else 0


def _resembles_ids(column: Column) -> bool:
    if _distinct_ids(column) < max(0.8 * len(column), 20):
        return False
    return bool(column.numbers.min() >= 1000 or (np.diff(column.numbers) == 1).all())


def is_clock_name(name: str) -> bool:
    is_clock = _CLOCK_NAME.fullmatch(name) and re.search(f"(?i){_CLOCK}", name)
    return bool(is_clock or _ID_NAME.fullmatch(name))


def _is_clock(column: Column) -> bool:
    """Whether it is named as a clock or a counter, and rises but for restarts."""
    if column.name == unnamed(column.position) or not is_clock_name(column.name):
        return False
    readings = column.numbers
    if column.words.any():  # such as `10:15:02` or `take 3`, which rise when a new one appears
        if not all(re.search(r"\d", label) for label in column.labels):
            return False
        readings = column.spellings[1]
    steps = np.diff(readings[~column.missing].astype(float))
    return bool((steps > 0).sum() > 2 * (steps < 0).sum())


def class_is_by_file(table: Table, options: DataOptions) -> bool:
    """Whether the table holds recordings, and none of their columns is the label."""
    places = table.columns[0].places
    if not (places.files or table.sampling) or options.target or options.regress:
        return False
    taken = table.positions("ignore", options.ignore)
    taken += table.positions("group", [options.group] if options.group else [])
    last = next((c for c in reversed(table.columns) if c.position not in taken), None)
    if table.sampling or not last or last.position in table.positions("features", options.features):
        return True
    if is_text(last, table):
        return False
    numbers, files = last.numbers[~last.missing], places.file_of_row[~last.missing]
    is_fixed_in_each_file = not (np.diff(numbers) != 0)[np.diff(files) == 0].any()
    are_few = last.variety <= min(_FEW_LABELS, len(last) // 3) or is_fixed_in_each_file
    if last.variety > 1 and are_few and (numbers == numbers.round()).all() and not options.features:
        raise InputError(
            f"{last} has a few whole numbers, so it may be the label or a feature: give "
            f"{spelled('target', last.position + 1)}, or {spelled('features')} to take the classes "
            "from the files' names"
        )
    return True
