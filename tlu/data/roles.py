"""Decides what each column is for: a target, a feature, the group, or nothing."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations

import numpy as np

from tlu.data.column import Column, unnamed
from tlu.data.encoding import is_text, with_blank_class
from tlu.data.spelling import are_codes
from tlu.data.table import Table
from tlu.errors import InputError, OptionError, spelled
from tlu.options import DataOptions
from tlu.wording import counted

_ID_NAME = re.compile(
    r"(?i:(.*[ _.-])?id|#|no\.?|nr\.?|index|idx|row[ _.]?(names?|number|id)?|serial no\.?)"
    r"|.*[a-z]I[dD]|Unnamed: 0|\.\.\.1|column 1"
)
# The whole name must be made of these, so that `time_ms` is a clock and `reaction_time` is not.
_CLOCK = (
    "time|timestamp|date|datetime|uptime|elapsed|seconds|clock|millis|micros|ms|ticks?"
    "|index|idx|take|trial|counter|seq|sequence|packet"
)
_BESIDE_CLOCK = "t|[mnuµ]?s|sec|unix|utc|stamp|row|sample|frame|no|nr|num|number"
_CLOCK_NAME = re.compile(rf"(?i)(({_BESIDE_CLOCK}|{_CLOCK})?[\W_]*+){{1,4}}|.*timestamp.*")
_FEW_LABELS = 16


def positions(table: Table, options: DataOptions) -> tuple[list[int], list[int], list[int]]:
    """The positions of the targets, of the candidates for features, and of any group column."""
    given = _given(table, options)
    for one, other in combinations(given, 2):
        for column in table.at(set(given[one]) & set(given[other])):
            raise InputError(f"{column} is given to both {spelled(one)} and {spelled(other)}")
    free = sorted(set(range(len(table.columns))).difference(*given.values()))
    targets = given["target"] or free[-1:]
    features = sorted(given["features"]) or [at for at in free if at not in targets]
    if not (targets and features):
        raise InputError(
            f"it has {counted(len(targets + features), 'column')} to use, and training needs "
            "a feature and a label, separated by a comma, semicolon, tab, bar or space"
        )
    return targets, features, given["group"]


def class_is_by_file(table: Table, options: DataOptions) -> bool:
    """Whether no column is the label: the table holds recordings, or rows that are all normal."""
    if options.anomaly:
        for name in sorted({"target", "regress"} & options.given().keys()):
            problem = f"cannot go with {spelled('anomaly')}, whose rows have no label"
            raise OptionError(name, problem)
        return True
    if not (table.places.files or table.sampling) or options.target or options.regress:
        return False
    given = _given(table, options)
    unused = given["ignore"] + given["group"]
    last = next((c for c in reversed(table.columns) if c.position not in unused), None)
    if table.sampling or not last or last.position in given["features"]:
        return True
    if is_text(last, table):
        return False
    is_fixed_in_each_file = not np.diff(last.numbers)[np.diff(table.places.file_of_row) == 0].any()
    are_few = last.variety <= min(_FEW_LABELS, len(last) // 3) or is_fixed_in_each_file
    if last.variety > 1 and are_few and not (last.numbers % 1 > 0).any() and not options.features:
        raise InputError(
            f"{last} has a few whole numbers, so it may be the label or a feature: give "
            f"{spelled('target', last.position + 1)}, or {spelled('features')} to take the classes "
            "from the files' names"
        )
    return True


def label_of_frames(table: Table, options: DataOptions) -> str:
    """With a frame per line, the label may come first, as in the UCR archive."""
    (last_at,), (first_at, *_), _ = positions(table, options)
    first, last = table.at([first_at, last_at])
    if first.words.any() or last.words.any():
        is_first = bool(first.words.any())
    else:  # the less varied column, though padding can leave the last sample the same in most lines
        is_padding = np.unique(last.numbers, return_counts=True)[1].max() > 0.9 * len(last)
        is_first = first.variety <= last.variety or is_padding
    label = first if is_first else last
    table.notes.append(f"took {label} for the label; {spelled('target')} names another")
    return label.name


def with_meanings(table: Table, options: DataOptions, target_at: list[int]) -> Table:
    """Settle, for each column, whether it holds categories and what counts as missing."""
    categorical = table.positions("categorical", options.categorical)
    columns = []
    for column in table.columns:
        if column.position in categorical:
            column = replace(column, nominal=True)
        if options.missing:
            column = replace(column, placeholders=tuple(options.missing))
        elif _has_na_among_codes(column):
            column = column.with_values(["NA"])
            cure = f"{spelled('missing', 'NA')} makes it missing"
            table.notes.append(f"took 'NA' in {column} as a value; {cure}")
        if column.position in target_at and not options.regress:
            column = with_blank_class(column)
        columns.append(column)
    return replace(table, columns=tuple(columns))


def useful_features(
    table: Table,
    candidates: Iterable[int],
    options: DataOptions,
    *,
    classifying: bool,
    framed: bool = False,
) -> list[Column]:
    """The candidates, without those that would teach nothing or give the label away."""
    useful = []
    for column in table.at(candidates):
        insisted = options.features or column.nominal
        reason = None if insisted else _reason_to_leave_out(column, table, classifying, framed)
        if options.anomaly and not insisted and column.words.all() and column.variety == 1:
            reason = f"it is one word throughout, like a label; {spelled('features')} can keep it"
        ignore = table.how_to_ignore(column)
        if reason and not table.hints.exact:
            table.notes.append(f"left out {column}: {reason}")
            continue
        if reason and column.words.any():
            raise InputError(f"{column} is no feature, as {reason}: use {ignore}")
        if reason or (not insisted and _resembles_ids(column)):
            table.notes.append(f"kept {column}, which looks like an id; {ignore} leaves it out")
        is_like_label = column.name.lower() in ("target", "label", "class") or column.words.all()
        if options.anomaly and is_like_label and not insisted:
            table.notes.append(f"kept {column} as a feature; if it is a label, give {ignore}")
        useful.append(column)
    if not useful:
        raise InputError("; ".join(["no column is left to use as a feature", *table.notes]))
    return useful


def _given(table: Table, options: DataOptions) -> dict[str, list[int]]:
    names = {role: getattr(options, role) for role in ("target", "features", "ignore")}
    names["group"] = [options.group] if options.group else []
    return {role: table.positions(role, choices) for role, choices in names.items()}


def _has_na_among_codes(column: Column) -> bool:
    """Beside `EU` and `AS`, `NA` is North America."""
    if not (column.words.any() and column.missing.any()):
        return False
    return "NA" in column.rows(column.missing).spellings[0] and are_codes(column.labels)


def _reason_to_leave_out(
    column: Column, table: Table, classifying: bool, framed: bool
) -> str | None:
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
    if classifying and (_is_clock(column) or (framed and _ticks_evenly(column))):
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
    """Whether a column is named as a clock or a counter, and rises but for restarts."""
    if column.name == unnamed(column.position) or not is_clock_name(column.name):
        return False
    readings = column.numbers
    if column.words.any():  # such as `10:15:02` or `take 3`, which rise when a new one appears
        if not all(re.search(r"\d", label) for label in column.labels):
            return False
        readings = column.spellings[1]
    steps = np.diff(readings[~column.missing].astype(float))
    fewer, more = sorted([(steps < 0).sum(), (steps > 0).sum()])  # a log may start with its newest
    return bool(more > 2 * fewer)


def _ticks_evenly(column: Column) -> bool:
    """No signal rises by nearly the same step throughout, whatever its column is called."""
    if column.words.any() or len(steps := np.diff(column.numbers.astype(float))) < 100:
        return False
    usual = np.median(steps)
    return bool((abs(steps - usual) < usual / 2).mean() > 0.9 and (steps < 0).mean() < 0.01)
