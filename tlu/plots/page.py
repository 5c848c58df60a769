"""What every picture shares: its style, and the way that it reaches a file or a notebook."""

import io
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from tlu.errors import InputError
from tlu.files import replacing

COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00"),
    *("#56b4e9", "#8c6d31", "#555555", "#7f3c8d", "#9aa500"),
)
STYLE: Any = {
    "text.parse_math": False,  # a label with dollar signs stays text
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "savefig.dpi": 110,
}


class Picture(Figure):
    """A figure that a notebook can show without pyplot, which would keep it open."""

    def _repr_png_(self) -> bytes:
        png = io.BytesIO()
        self.savefig(png, format="png", dpi=90)
        return png.getvalue()


def styled() -> AbstractContextManager[None]:
    return matplotlib.rc_context(STYLE)


@contextmanager
def saved(path: Path, size: tuple[float, float]) -> Iterator[Axes]:
    """Axes to draw on, whose picture then goes to `path`."""
    with styled(), replacing(path) as draft:
        picture = Picture(size, layout="constrained")
        yield picture.add_subplot()
        picture.savefig(draft)


def is_animation(path: Path) -> bool:
    return path.suffix.lower() == ".gif"


def require_still(path: Path, subject: str) -> None:
    """Refuse a picture that could not be made, before the work that it is to show."""
    if is_animation(path):
        raise InputError(f"--plot: a .gif shows a moving boundary, and {subject} has none to show")
    kind = path.suffix.lower().lstrip(".")
    if kind == "pgf" or kind not in FigureCanvasBase.get_supported_filetypes():
        raise InputError(f"--plot: {path.name} should end in .png, .svg, .pdf or .gif")
