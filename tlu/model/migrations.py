"""Bringing the content of an older model file up to date, one format version at a time.

A field that has only been added needs nothing here: its default does as the older file did.
"""

import math
import sys
from types import SimpleNamespace
from typing import Any

from tlu.data import Feature
from tlu.model.encoding import numbers_among
from tlu.options import TrainingOptions

Content = dict[str, Any]


def upgraded(content: Content, version: int) -> Content:
    if version < 3:  # `false` left the choice open, where it now rules lookahead out
        content["settings"]["lookahead"] = content["settings"].get("lookahead") or None
    if version < 4:
        content["gaps"] = _gaps(content)
        # Options were kept as they are typed on the command line.
        content["options"] = TrainingOptions.of(SimpleNamespace(**content["options"])).given()
    return content


def _gaps(content: Content) -> Content:
    """A number's fill was kept with its column. An estimator kept none, and C took the mean."""
    scaling, raw = content["scaling"], content["settings"]["raw_input"]
    centres = scaling["means"] if scaling else raw and raw["offsets"]
    fills: list[Any] = []
    placeholders, marks = [], numbers_among(content["schema"].get("missing", ()))
    for feature in content["schema"]["features"]:
        if feature["categories"]:
            fills += Feature(**feature).inputs_if_missing
            continue
        k, fill = len(fills), feature.pop("fill")
        fills.append(fill if fill is not None else centres[k] if centres else 0)
        placeholders += [[k, mark, mark, fills[k]] for mark in marks]
    return {"fills": fills, "placeholders": placeholders + _beyond_fences(content)}


def _beyond_fences(content: Content) -> list[list[float]]:
    """The values outside a column's two fences counted as its mean, and still do."""
    scaling, ranges = content["scaling"] or {}, []
    for column, low, high in scaling.pop("fences", ()):
        mean = scaling["means"][column]
        ranges.append([column, -sys.float_info.max, math.nextafter(low, -math.inf), mean])
        ranges.append([column, math.nextafter(high, math.inf), sys.float_info.max, mean])
    return ranges
