"""`load` and `load_like` with options as keywords, and CSV text to give them."""

from tlu import data
from tlu.errors import spelling_flags
from tlu.options import DataOptions, FileOptions


def load(source, *, exact=False, seed=0, window=None, **options):
    with spelling_flags():
        return data.load(source, DataOptions(**options), exact=exact, seed=seed, window=window)


def load_like(schema, source, *, labelled, exact=False, window=None, **options):
    with spelling_flags():
        return data.load_like(
            schema, source, FileOptions(**options), labelled=labelled, exact=exact, window=window
        )


def table(**columns):
    """CSV text, with alternating labels unless they are given."""
    count = len(next(iter(columns.values())))
    columns.setdefault("label", [n % 2 for n in range(count)])
    rows = [columns, *zip(*columns.values(), strict=True)]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def values(rows):
    """The inputs as lists, with None for a missing number."""
    return [[None if value != value else value for value in row] for row in rows.x.tolist()]
