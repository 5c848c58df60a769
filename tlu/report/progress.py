"""How a run went from epoch to epoch: what its learning curve shows."""

from typing import NamedTuple, Self

from tlu.training.loop import Run


class Progress(NamedTuple):
    series: dict[str, list[float]]
    """by name, a value for each epoch"""
    kept: int
    """the epoch whose weights were kept"""

    @classmethod
    def of(cls, run: Run) -> Self:
        """Each rule is shown by what it tries to bring down."""
        if run.opening.settings.rule == "delta":
            return cls({"SSE": run.sse}, run.kept.number)
        series = {"mistakes": [float(count or 0) for count in run.mistakes]}
        if run.updates != run.mistakes:
            series["updates"] = list(map(float, run.updates))
        return cls(series, run.kept.number)
