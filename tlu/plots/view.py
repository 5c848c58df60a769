"""The plane on which a boundary is drawn, through data that may have many features."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tlu.data import Dataset, Schema
from tlu.errors import OptionError, spelled
from tlu.machine import Array
from tlu.model import Model
from tlu.options import CoreOptions
from tlu.settings import CoreSettings
from tlu.wording import listed, quoted

MOST_POINTS = 4000
PADDING, PADDING_OF_FEW, FEW_ROWS = 0.12, 0.7, 20
"""As a share of the rows' span. Around a few rows, early lines pass far off."""
ROWS_AT_A_TIME = 5000


def why_no_view(schema: Schema, stages: CoreSettings | CoreOptions) -> str | None:
    """What keeps a boundary, or a fitted line, off the page."""
    features = len(schema.feature_names)
    if stages.frame or (stages.window or 1) > 1:
        return spelled("frame" if stages.frame else "window")
    if schema.classes:
        return "a single feature" if features == 1 else None
    return None if features == len(schema.targets) == 1 else "regression on several columns"


def chosen_features(
    schema: Schema, obstacle: str | None, choices: Sequence[str | int]
) -> tuple[int, ...]:
    """Where the features are among the inputs. A number counts the file's columns from 1."""
    if choices and (obstacle or not schema.classes):
        problem = f"cannot go with {obstacle or 'regression'}, which has no boundary to show"
        raise OptionError("view", problem)
    names = list(schema.feature_names)
    numbered = {str(f.position + 1): f.input_names[0] for f in schema.features}
    chosen = []
    for choice in map(str, choices):
        name = choice if choice in names else numbered.get(choice.strip(), choice.strip())
        if name not in names:
            problem = f": {quoted(choice)} is not among the features {listed(names)}"
            raise OptionError("view", problem)
        chosen.append(names.index(name))
    if chosen and (len(chosen), len(set(chosen))) != (2, 2):
        raise OptionError("view", "needs two different features")
    return tuple(chosen)


@dataclass(frozen=True)
class View:
    """The features that are not shown take their least-squares estimate from those that are.

    So the plane passes as near to the rows as it can. Holding them at their means instead would
    draw the boundary where there are no rows.
    """

    x: Array
    y: Array
    shown: tuple[int, ...]
    low: Array
    high: Array
    """the ends of each axis"""

    @classmethod
    def of(cls, model: Model, data: Dataset, shown: tuple[int, ...] = ()) -> Self:
        assert data.y is not None
        rows = slice(None, None, -(-len(data.x) // MOST_POINTS))
        x, y = model.gaps.filled(data.x[rows]).astype(float), data.y[rows]
        if data.labelled is not None:
            x, y = x[data.labelled[rows]], y[data.labelled[rows]]
        if not shown:
            shown = tuple(range(x.shape[1])) if x.shape[1] <= 2 else _most_telling(model, x, y)
        low, high = x[:, shown].min(axis=0), x[:, shown].max(axis=0)
        spans = np.where(high > low, high - low, 1)
        if not model.scaling and spans.max() <= 3 * spans.min():  # then angles look as they are
            spans[:] = spans.max()
        padding = PADDING_OF_FEW if len(x) < FEW_ROWS else PADDING
        middle, reach = (low + high) / 2, (0.5 + padding) * spans
        return cls(x, y, shown, middle - reach, middle + reach)

    @property
    def points(self) -> Array:
        return self.x[:, self.shown]

    @property
    def hidden(self) -> int:
        return self.x.shape[1] - len(self.shown)

    def nets(self, model: Model, points: Array) -> Array:
        """The model's nets at these points of the plane."""
        centre, means = self.points.mean(axis=0), self.x.mean(axis=0)
        slopes, *_ = np.linalg.lstsq(self.points - centre, self.x - means)
        nets = []
        for start in range(0, len(points), ROWS_AT_A_TIME):
            part = points[start : start + ROWS_AT_A_TIME]
            rows = means + (part - centre) @ slopes
            rows[:, self.shown] = part
            nets.append(model.nets(rows))
        return np.vstack(nets)


def _most_telling(model: Model, x: Array, y: Array) -> tuple[int, ...]:
    """The feature that explains most of the nets, and the one that explains most of the rest."""
    nets = model.nets(x)
    wanted = nets if np.ptp(nets, axis=0).any() else y.astype(float)
    wanted, features = wanted - wanted.mean(axis=0), x - x.mean(axis=0)
    usable = np.array([len(np.unique(column)) > 2 for column in x.T])
    if usable.sum() < 2:  # two-valued features put all rows on four points, so they come last
        usable[:] = True
    least = 1e-9 * np.linalg.norm(features, axis=0)
    chosen = []
    for _ in range(2):
        lengths = np.linalg.norm(features, axis=0)
        directions = features / np.where(lengths > least, lengths, np.inf)
        explained = np.linalg.norm(directions.T @ wanted, axis=1)
        best = int(np.where(usable, explained, -1).argmax())
        chosen.append(best)
        usable[best] = False
        features = features - np.outer(directions[:, best], directions[:, best] @ features)
    return tuple(sorted(chosen))
