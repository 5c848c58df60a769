"""Bringing the content of an older model file up to date, one format version at a time.

A field that has only been added needs nothing here: its default does as the older file did.
"""

import math
import sys
from types import SimpleNamespace
from typing import Any

from tlu.data import Feature
from tlu.options import TrainingOptions

Content = dict[str, Any]


def upgraded(content: Content, version: int) -> Content:
    if version < 3:  # `false` left the choice open, where it now rules lookahead out
        content["settings"]["lookahead"] = content["settings"].get("lookahead") or None
    if version < 4:
        content["gaps"] = {"fills": _fills(content), "placeholders": _beyond_fences(content)}
        # Options were kept as they are typed on the command line.
        content["options"] = TrainingOptions.of(SimpleNamespace(**content["options"])).given()
    return content


def _fills(content: Content) -> list[float]:
    """A number's fill was kept with its column. An estimator kept none, and C took the mean."""
    scaling, raw = content["scaling"], content["settings"]["raw_input"]
    centres = scaling["means"] if scaling else raw and raw["offsets"]
    fills: list[Any] = []
    for feature in content["schema"]["features"]:
        if feature["categories"]:
            fills += Feature(**feature).inputs_if_missing
        elif (fill := feature.pop("fill")) is not None:
            fills.append(fill)
        else:
            fills.append(centres[len(fills)] if centres else 0)
    return fills


def _beyond_fences(content: Content) -> list[list[float]]:
    """The values outside a column's two fences counted as its mean, and still do."""
    scaling, ranges = content["scaling"] or {}, []
    for column, low, high in scaling.pop("fences", ()):
        mean = scaling["means"][column]
        ranges.append([column, -sys.float_info.max, math.nextafter(low, -math.inf), mean])
        ranges.append([column, math.nextafter(high, math.inf), sys.float_info.max, mean])
    return ranges
