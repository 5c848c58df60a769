"""Joins a folder, or several files, into one table, with a class for each file from its name."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from tlu.data import readers
from tlu.data.column import Cells, Column, Places, text_cells
from tlu.data.spelling import as_number
from tlu.data.table import Hints, Table, require_size
from tlu.errors import InputError, spelled
from tlu.wording import counted, listed

_RECORDING = re.compile(
    r"(?i)(?!readme|licen[cs]e|copying)"
    r"([^.]+|.+\.(csv|tsv|txt|log|dat|data|wav|npy|parquet|jsonl|ndjson|xlsx?|ods|arff|svm))(\.gz)?"
)
_HIDDEN = (".", "~$", "__MACOSX", "Thumbs.db", "desktop.ini")


@contextmanager
def opened(sources: str | Sequence[str], hints: Hints) -> Iterator[Table]:
    """The rows of a file or a built-in set, or those of recordings one after another.

    An error in the block names the sources.
    """
    sources = [sources] if isinstance(sources, str) else sources
    is_one = len(sources) == 1 and (readers.is_builtin(sources[0]) or not os.path.isdir(sources[0]))
    files, strays = (list(sources), []) if is_one else _files_in(sources)
    tables: list[Table] = []
    rows = 0
    for file in files:
        with _named_in_errors(file):
            table = readers.read(file, hints)
            tables.append(_like_first(table, tables[0], files[0]) if tables else table)
            rows += len(table)
            require_size(rows, len(table.columns))
    table = tables[0] if is_one else _joined(tables, files)
    del tables
    if strays:
        table.notes.append(f"skipped {listed(strays)}: not data")
    if is_one and os.path.isdir(sources[0]):
        table.notes.append(f"took the built-in set, not the folder; {sources[0]}/ gives that")
    with _named_in_errors(described(sources)):
        yield replace(table, hints=hints, sources=sources)


def is_recording(path: Path) -> bool:
    return path.is_file() and _RECORDING.fullmatch(path.name) is not None


def class_column(table: Table, known: Sequence[str] = ()) -> Column:
    """Each row's class, from its file. With just one class `known`, every row has that one."""
    places = table.places
    names = [*known] * (len(places.files) or 1) if len(known) == 1 else _file_classes(table, known)
    name = "file's class" if table.called("class") else "class"
    column = Column(name, len(table.columns), text_cells(names)[places.file_of_row], places)
    return replace(column.with_values(names), nominal=True)


def _file_classes(table: Table, known: Sequence[str]) -> list[str]:
    """Each file's folder or, if the files share one folder, the file's name less a number."""
    places, sources = table.places, table.sources
    files = [Path(os.path.abspath(file)) for file in places.files or sources]
    given = {Path(os.path.abspath(source)) for source in sources}
    folders = {file.parent for file in files}
    in_subfolders = [not {file, file.parent} & given for file in files]
    if any(in_subfolders) and not all(in_subfolders):
        loose = files[in_subfolders.index(False)].name
        raise InputError(f"{loose!r} is beside the classes' folders: move it into one, or away")
    stems = [Path(file.name.removesuffix(".gz")).stem for file in files]
    names = [re.sub(r"[\W_]*\d+\)?$", "", stem) or stem for stem in stems]
    is_known_folder = files[0].parent.name in known and not set(names) <= set(known)
    if len(folders) > 1 or any(in_subfolders) or is_known_folder:
        names = [file.parent.name for file in files]
    if len(set(names)) == 1 and not known:
        cure = f"give each class a folder, name the label's column with {spelled('target')}"
        cure += f", or learn them all as normal with {spelled('anomaly')}"
        raise InputError(f"the files' names give only one class, {names[0]!r}: {cure}")
    return names


@contextmanager
def _named_in_errors(source: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def described(sources: Sequence[str]) -> str:
    return sources[0] + (f" and {len(sources) - 1:,} more" if sources[1:] else "")


def _files_in(sources: Sequence[str]) -> tuple[list[str], list[str]]:
    """The recordings, each once, and the names of the other files in the folders."""
    files: dict[str, Path] = {}
    strays = []
    for source in map(Path, sources):
        found = [source]
        if source.is_dir():
            subfolders = {path.name.lower(): path for path in source.iterdir() if path.is_dir()}
            if {"train", "test"} <= set(subfolders):
                cure = f"give {subfolders['train']} {spelled('test', subfolders['test'])}"
                raise InputError(f"{source}: it has folders for training and testing: {cure}")
            inside = sorted(_visible_files(source), key=_in_counting_order)
            strays += [path.name for path in inside if not is_recording(path)]
            if not (found := list(filter(is_recording, inside))):
                raise InputError(f"{source}: the folder holds no data files")
        files |= {os.path.realpath(path): path for path in found}
    return list(map(str, files.values())), strays


def _visible_files(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        is_loop = path.is_symlink() and folder.resolve().is_relative_to(path.resolve())
        if not (path.name.startswith(_HIDDEN) or is_loop):
            yield from _visible_files(path) if path.is_dir() else [path]


def _in_counting_order(path: Path) -> str:
    """A key that puts take 2 before take 10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), str(path))


def _like_first(table: Table, first: Table, first_file: str) -> Table:
    """The table with its columns in the first recording's order, if the two are of one kind."""
    if table.sampling != first.sampling:
        own, other = (each.sampling or "not WAV" for each in (table, first))
        raise InputError(f"it is {own}, but {first_file} is {other}")
    if len(table.columns) != len(first.columns):
        own = counted(len(table.columns), "channel" if table.sampling else "column")
        raise InputError(f"it has {own}, but {first_file} has {len(first.columns)}")
    matched = [column for each in first.columns if (column := table.called(each.name))]
    if len(set(matched)) < len(first.columns):
        own, other = (listed(column.name for column in each.columns) for each in (table, first))
        raise InputError(f"its columns are {own}, but those of {first_file} are {other}")
    return replace(table, columns=tuple(matched))


def _joined(tables: list[Table], files: list[str]) -> Table:
    lengths = list(map(len, tables))
    lines = np.concatenate([table.places.lines for table in tables])
    file_of_row = np.repeat(np.arange(len(files)), lengths)
    places = Places(lines, file_of_row, tables[0].places.unit, tuple(files))
    columns = tuple(
        replace(parts[0], cells=_concatenated(parts), places=places, decimal=".")
        for parts in zip(*(table.columns for table in tables), strict=True)
    )
    files_with = defaultdict(list)
    for table, file in zip(tables, files, strict=True):
        for note in table.notes:
            files_with[note].append(file)
    notes = [f"in {described(where)}, {note}" for note, where in files_with.items()]
    ends = (np.cumsum(lengths) - 1).tolist()
    maybe_cut = tuple(end for end, table in zip(ends, tables, strict=True) if table.maybe_cut)
    return replace(tables[0], columns=columns, notes=notes, maybe_cut=maybe_cut)


def _concatenated(parts: Sequence[Column]) -> Cells:
    if all(isinstance(part.cells, np.ndarray) for part in parts):
        return np.concatenate([part.cells for part in parts])
    import polars as pl

    def text(part: Column) -> "pl.Series":
        if isinstance(part.cells, pl.Series) and part.decimal == ".":
            return part.cells
        spellings, codes = part.spellings
        mark = part.decimal if isinstance(part.cells, pl.Series) else "."
        return pl.Series([as_number(cell, mark) or cell for cell in spellings])[codes]

    return pl.concat(map(text, parts))
