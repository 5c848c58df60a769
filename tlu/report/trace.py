"""Every step of a run, as a sequence that shows itself as a table."""

import html
from collections.abc import Sequence
from typing import overload

from tlu.model import Model
from tlu.report.text import table, wrapped
from tlu.report.trace_entries import Entry, entry_of
from tlu.report.trace_table import TraceTable
from tlu.settings import CoreSettings
from tlu.training.recording import Step
from tlu.training.session import Training

MOST_SHOWN = 60


class Trace(Sequence[Entry]):
    """A dict for each row presented. `print` gives the whole table, and a notebook its start."""

    def __init__(self, model: Model, core: CoreSettings, steps: list[Step]) -> None:
        self._model, self._core, self._steps = model, core, steps

    @classmethod
    def of(cls, training: Training) -> "Trace":
        return cls(training.model, training.run.opening.settings, training.run.steps)

    def __len__(self) -> int:
        return len(self._steps)

    @overload
    def __getitem__(self, index: int) -> Entry: ...
    @overload
    def __getitem__(self, index: slice) -> "Trace": ...
    def __getitem__(self, index: int | slice) -> "Entry | Trace":
        if isinstance(index, slice):
            return Trace(self._model, self._core, self._steps[index])
        return entry_of(self._model, self._core, self._steps[index])

    def lines(self) -> list[str]:
        made = TraceTable(self._model, self._core, self._steps)
        return [*table(made.cells, left=len(made.cells[0])), "", *wrapped(made.legend())]

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def __repr__(self) -> str:
        return "\n".join([*self[:MOST_SHOWN].lines(), *self._left_out()])

    def _repr_html_(self) -> str:
        made = TraceTable(self._model, self._core, self._steps[:MOST_SHOWN])
        header, *body = made.cells
        rows = _html_row(header, "th") + "".join(_html_row(cells, "td") for cells in body)
        remarks = map(html.escape, [*made.legend(), *self._left_out()])
        return f"<table>{rows}</table><p>{'<br>'.join(remarks)}</p>"

    def _left_out(self) -> list[str]:
        if len(self) <= MOST_SHOWN:
            return []
        return [f"These are the first {MOST_SHOWN} of {len(self):,}. Slice or print() it for more."]


def _html_row(cells: list[str], tag: str) -> str:
    opening = f'<{tag} style="text-align: left; white-space: pre">'
    return "<tr>" + "".join(f"{opening}{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"
