"""The options that say how to read a file, and which of its rows to test on."""

from dataclasses import dataclass

from tlu.options import parsing
from tlu.options.declaring import Options, choice, option, switch


@dataclass(kw_only=True, eq=False, repr=False)
class FileOptions(Options):
    header: bool | None = switch("Whether the first row names the columns.", None)
    decimal: str | None = choice(".|,", "The decimal mark, where a file leaves it in doubt.")
    missing: tuple[str, ...] = option(
        parsing.names, "WORD,...", "What means a missing value, in place of ?, NA and so on.", ()
    )


@dataclass(kw_only=True, eq=False, repr=False)
class DataOptions(FileOptions):
    target: tuple[str, ...] = option(
        parsing.names, "COL,...", "The label, by name or number. Default: the last column.", ()
    )
    features: tuple[str, ...] = option(
        parsing.names, "COL,...", "Exactly these columns are the inputs. Default: the others.", ()
    )
    ignore: tuple[str, ...] = option(parsing.names, "COL,...", "Columns to leave out.", ())
    categorical: tuple[str, ...] = option(
        parsing.names, "COL,...", "Columns to treat as text, whatever they hold.", ()
    )
    group: str | None = option(
        str, "COL", "Who or what a row came from. --holdout keeps each group whole."
    )
    regress: bool = switch("Fit a numeric target with the delta rule.")
    anomaly: bool = switch("The rows have no label, and all are normal: learn to tell others.")
    holdout: float | None = option(parsing.share, "FRACTION", "Set this share aside for testing.")
    series: bool | None = switch(
        "Whether rows follow each other in time, so that --holdout takes stretches.", None
    )
    test: str | None = option(str, "DATA", "Test on this file or folder.")
