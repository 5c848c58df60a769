"""Turns columns into numbers: features into x, with text as categories, and targets into y."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from tlu import limits
from tlu.data.column import Column, text_cells
from tlu.data.schema import MISSING_CATEGORY, Feature
from tlu.data.spelling import as_label, is_quantity
from tlu.data.table import Table, require_size
from tlu.errors import InputError, spelled
from tlu.wording import counted, listed, quoted

BLANK = "(blank)"
_TICKS = {"x", "✓", "yes", "true", "1"}
_HALFWAY = "0.5, halfway between its two values"
_BLOCK_VALUES = 1 << 19  # few enough to stay in the processor's cache


def fit_features(
    columns: Sequence[Column], table: Table, training: np.ndarray
) -> tuple[Feature, ...]:
    """Describe each column. Categories come from the `training` rows alone."""
    features, notes = [], table.notes
    for column in columns:
        if column.missing[training].all():
            cure = table.how_to_ignore(column)
            raise column.error(training, f"is missing, as in every training row: use {cure}")
        if is_text(column, table):
            features.append(_fit_text(column, training, exact=table.hints.exact))
            notes += _spelling_notes(column)
        else:
            features.append(Feature(column.name, column.position))
    if binary := [feature.name for feature in features if feature.binary]:
        notes.append(f"encoded {listed(binary)} as 0 or 1")
    if one_hot := [feature for feature in features if feature.categories and not feature.binary]:
        inputs = counted(sum(len(feature.input_names) for feature in one_hot), "input")
        notes.append(f"one-hot encoded {listed(feature.name for feature in one_hot)} as {inputs}")
    return tuple(features)


def encode_features(
    features: Sequence[Feature], columns: Sequence[Column], table: Table
) -> np.ndarray:
    """x: rows × inputs."""
    rows, width = len(columns[0]), sum(len(feature.input_names) for feature in features)
    require_size(rows, width)
    inputs, exact = [], table.hints.exact
    for feature, column in zip(features, columns, strict=True):
        if exact and column.missing.any():
            problem = f"is a missing value, and {spelled('textbook')} fills none"
            raise column.error(column.missing, problem)
        if feature.categories:
            inputs += _encode_text(feature, column, table.notes)
        else:
            inputs.append(column.values(exact=exact))
    if exact:
        return np.frompyfunc(Fraction, 1, 1)(np.column_stack([i.astype(object) for i in inputs]))
    # Writing whole columns into rows would be several times slower than a block at a time.
    x, block = np.empty((rows, width)), _BLOCK_VALUES // width
    for top in range(0, rows, block):
        x[top : top + block] = np.array([values[top : top + block] for values in inputs]).T
    return x


def is_text(column: Column, table: Table) -> bool:
    """Whether a column holds words. A few words among numbers, or units, are an error."""
    if column.nominal or not column.words.any():
        return column.nominal
    words = column.rows(column.words)
    numbers = int((~column.missing).sum()) - len(words)
    # Codes such as ticket numbers are often plain digits, but their words are many and varied.
    are_strays = len(words) <= numbers and not (numbers < 4 * len(words) and words.variety > 20)
    if not are_strays and not (column.variety > 3 and all(map(is_quantity, words.spellings[0]))):
        return True
    cure = "correct it, make the column a category, or drop the column"
    if table.sources:
        categorical = spelled("categorical", column.position + 1)
        cure = f"correct it, or use {categorical} or {table.how_to_ignore(column)}"
        if are_strays and words.variety == 1:
            cure += f", or {spelled('missing')} if it means a missing value"
    raise column.error(column.words, f"is not a number: {cure}")


def _spelling_notes(column: Column) -> Iterator[str]:
    """A note on the values that are written in several ways."""
    merged = [spellings for spellings in column.synonyms if len(spellings) > 1]
    if merged:
        others = f", and likewise for {len(merged) - 1:,} more" if merged[1:] else ""
        yield f"took {listed(merged[0])} in {column} as one value{others}"


def _fit_text(column: Column, training: np.ndarray, *, exact: bool) -> Feature:
    seen = column.indices(column.labels)[training & ~column.missing]
    found, counts = np.unique(seen, return_counts=True)
    if len(found) > limits.INPUTS:
        raise InputError(
            f"{column} has {len(found):,} categories, past the limit of {limits.INPUTS:,} inputs"
        )
    categories = tuple(column.labels[index] for index in found)
    fill = categories[counts.argmax()]
    if exact:
        return Feature(column.name, column.position, categories, fill)
    if len(categories) == 2:
        return Feature(column.name, column.position, categories, binary=True)
    if column.missing[training].any():
        categories, fill = (MISSING_CATEGORY, *categories), MISSING_CATEGORY
    return Feature(column.name, column.position, categories, fill, binary=len(categories) == 2)


def _encode_text(feature: Feature, column: Column, notes: list[str]) -> list[np.ndarray]:
    assert feature.categories
    indices = column.indices(feature.categories)
    if column.missing.any():
        gaps = f"{counted(column.missing.sum(), 'missing value')} in {column}"
        if feature.fill == MISSING_CATEGORY:
            notes.append(f"took {gaps} as a category")
        else:
            notes.append(f"filled {gaps} with {quoted(feature.fill) if feature.fill else _HALFWAY}")
    if (unseen := (indices < 0) & ~column.missing).any():
        values = listed(column.rows(unseen).labels)
        encoding = _HALFWAY if feature.binary else "all zeros"
        notes.append(f"encoded {values} in {column} as {encoding}: not seen in training")
    if feature.fill is not None:
        indices[column.missing] = feature.categories.index(feature.fill)
    if feature.binary:
        return [np.where(indices < 0, 0.5, indices)]
    return [indices == index for index in range(len(feature.categories))]


def with_blank_class(column: Column, classes: Sequence[str] | None = None) -> Column:
    """In a column of ticks, an empty cell is the other class. A model's `classes` settle that."""
    if classes is None:
        if column.declared or not column.missing.any() or column.variety > 2:
            return column
        marks = {label.lower() for label in column.labels}
        if len(marks) != 1 or not marks <= _TICKS:
            return column
        classes = (BLANK, column.labels[0])
    if BLANK not in classes:
        return column
    class_of = {"": BLANK} | {label.lower(): label for label in classes}
    spellings, codes = column.spellings
    cells = text_cells(class_of.get(as_label(cell).lower(), cell) for cell in spellings)[codes]
    return replace(column, cells=cells, nominal=True)


def labelled_rows(table: Table, positions: list[int]) -> tuple[Table, np.ndarray]:
    """The table, and which rows have a label. The others stay only as samples for a window."""
    targets, as_samples = table.at(positions), table.hints.window is not None
    unlabelled: np.ndarray = np.any([column.missing for column in targets], axis=0)
    if unlabelled.all():
        names = " and ".join(map(str, targets))
        raise InputError(f"no row has a label in {names}; {spelled('target')} chooses another")
    if unlabelled.any():
        rows = f"{counted(unlabelled.sum(), 'row')} without a label"
        done = f"kept {rows} as samples" if as_samples else f"left out {rows}"
        table.notes.append(f"{done}, from {table.places.first(unlabelled)}")
    for column in targets:
        if table.hints.exact and not as_samples and column.missing.any():
            problem = f"is a missing label, and {spelled('textbook')} drops no row"
            raise column.error(column.missing, problem)
        if (cut := _cut_short(column, table)).any():
            table.notes.append(f"{column.cell(cut)} is a label cut short, so its row has none")
            unlabelled |= cut
    labelled = ~unlabelled
    return (table, labelled) if as_samples else (table.rows(labelled), labelled[labelled])


def find_classes(
    targets: list[Column], labelled: np.ndarray, table: Table
) -> tuple[tuple[str, ...], ...]:
    """Each target's classes."""
    targets, notes = [column.rows(labelled) for column in targets], table.notes
    for column in targets:
        _require_classes(column, table)
        if len(targets) > 1 and len(column.labels) > 2:
            found = listed(column.labels)
            raise InputError(f"each of several targets needs two classes, but {column} has {found}")
        indices = column.indices(column.labels)
        is_alone = np.bincount(indices)[indices] == 1
        if len(column) >= 5 * len(column.labels) and is_alone.any():  # perhaps a slip
            if table.header_in_doubt and is_alone[0]:
                either = f"{spelled('header', True)} or {spelled('header', False)}"
                question = f"say with {either} whether that line names the columns"
                raise column.error(is_alone, f"labels no other row: {question}")
            notes.append(f"{column.cell(is_alone)} is a class of one row")
        if BLANK in column.labels:
            notes.append(f"took the empty cells in {column} as the class {BLANK!r}")
        notes += _spelling_notes(column)
    return tuple(column.labels for column in targets)


def labels_not_among(known: Sequence[str], table: Table, position: int) -> tuple[str, ...]:
    column = table.columns[position]
    new = column.rows((column.indices(known) < 0) & ~column.missing)
    if len(new) and column.variety > 1:
        _require_classes(column, table)
    table.notes.extend(f"added the class {quoted(label)} to the model" for label in new.labels)
    return new.labels


def encode_targets(
    classes: Sequence[Sequence[str]], targets: Sequence[Column], labelled: np.ndarray, table: Table
) -> np.ndarray:
    """y: class indices or, with no classes, values. A row that is not `labelled` gets 0."""
    exact = table.hints.exact
    y = np.zeros((len(labelled), len(targets)), np.int64 if classes else object if exact else float)
    for at, column in enumerate(target.rows(labelled) for target in targets):
        y[labelled, at] = column.indices(classes[at]) if classes else column.values(exact=exact)
        if classes and (unknown := y[labelled, at] < 0).any():
            raise column.error(unknown, f"is not one of the model's classes, {listed(classes[at])}")
    return y


def _cut_short(column: Column, table: Table) -> np.ndarray:
    """Which of the files' last rows end in a label that is only the start of a class."""
    if not (table.maybe_cut and column is table.columns[-1] and column.words.any()):
        return np.zeros(len(column), bool)
    is_last = np.isin(np.arange(len(column)), table.maybe_cut)
    like = table.hints.like
    classes = like.classes[-1] if like and like.classes else column.rows(~is_last).labels
    ends = column.rows(is_last & column.words & (column.indices(classes) < 0)).labels
    stubs = [end for end in ends if any(label.startswith(end) for label in classes)]
    return is_last & (column.indices(stubs) >= 0)


def _require_classes(column: Column, table: Table) -> None:
    if not is_text(column, table):
        column.values(exact=False)  # refuses infinities
    too_many = column.variety > limits.CLASSES
    if not too_many and len(column.labels) == 1:
        problem = f"has only one class, {quoted(column.labels[0])}, and training needs two"
        anomaly = f"{spelled('anomaly')} {table.how_to_ignore(column)} learns the rows as normal"
        raise InputError(f"{column} {problem}; {anomaly}; {_suggestion(column, table)}")
    if too_many or _is_measurement(column):
        message = f"{column} does not look like a label: it has {column.variety:,} different values"
        if too_many:
            message += f", past the limit of {limits.CLASSES} classes"
        message += f"; {_suggestion(column, table)}"
        if not column.words.any():
            message += f"; {spelled('regress', True)} fits it as a number"
            message += f"; {spelled('anomaly')} learns with no label"
        if not too_many:
            message += f"; {spelled('categorical', column.position + 1)} makes them classes"
        raise InputError(message)


def _is_measurement(column: Column) -> bool:
    distinct, rows = column.variety, len(column)
    has_fractions = not column.words.any() and (column.numbers % 1 > 0).any()
    most = min(max(rows // 2, 2), 10) if has_fractions else max(rows // 3, 10)
    # A class per row is a textbook's way with digits or letters, but those count up by one.
    is_scattered = distinct == rows > 5 and np.ptp(column.numbers.astype(float)) >= rows
    return (distinct > most or is_scattered) and not column.nominal


def _suggestion(target: Column, table: Table) -> str:
    """Point to the likeliest label: words before numbers, then the column nearest an edge."""
    others = [column for column in table.columns if column.position != target.position]
    likely = [c for c in others if 1 < c.variety <= 30 and not _is_measurement(c)]
    if not likely:
        return f"{spelled('target')} chooses another column"
    last = len(table.columns) - 1
    best = min(likely, key=lambda c: (not c.words.any(), min(c.position, last - c.position)))
    option = spelled("target", best.position + 1)
    return f"if the label is {best} ({listed(best.labels)}), use {option}"
