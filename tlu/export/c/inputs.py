"""A model's way from a reading to the core's input, as the constants that C needs for it."""

import itertools
import math
import sys
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from tlu.export.c.integers import type_for
from tlu.model import Model
from tlu.model.encoding import Scaling, quantize
from tlu.settings import CoreSettings
from tlu.spec.bits import wrapped


class Inputs:
    """What C gives the core is in steps of the input format or, with raw inputs, in codes."""

    def __init__(self, settings: CoreSettings, model: Model) -> None:
        self._format, self._raw = settings.input_format, settings.raw_input
        self._gaps = model.gaps
        self.scaling = model.scaling or Scaling((0,) * settings.inputs, (1,) * settings.inputs)
        self.fills = [self._as_given(k, fill) for k, fill in enumerate(model.gaps.fills)]

    @property
    def fill_type(self) -> str:
        return type_for(self._format.highest)

    @property
    def placeholders(self) -> list[tuple[str, int | None]]:
        """Each test of `value` and `k` that finds a gap, with its fill if not `fills[k]`."""
        alike: dict[tuple[str, int | None], list[int]] = {}
        for k, low, high, fill in self._gaps.placeholders:
            own_fill = None if fill == self._gaps.fills[k] else self._as_given(k, fill)
            if test := self._value_test(low, high):
                alike.setdefault((test, own_fill), []).append(k)
        tests = [(test + self._input_test(ks), fill) for (test, fill), ks in alike.items()]
        return tests if self._raw else [("value != value /* NaN */", None), *tests]

    @property
    def in_integers(self) -> Iterator[tuple[float, int, int, int]]:
        """Each input's zoom, mean, step and places. A value that does not clip has 61 bits."""
        for mean, deviation in zip(self.scaling.means, self.scaling.deviations, strict=True):
            step = deviation / self._format.one
            _, bits = math.frexp(abs(mean) + step * 2**self._format.width)
            zoom = 2.0 ** min(61 - bits, 127)
            top, bottom = (Fraction(step) * Fraction(zoom)).as_integer_ratio()
            yield zoom, round(mean * zoom), top, bottom.bit_length() - 1

    def _as_given(self, k: int, value: float) -> int:
        if self._raw:
            return wrapped(round(value), 32)  # a u32 code is passed cast to int32_t
        scaling = Scaling((self.scaling.means[k],), (self.scaling.deviations[k],))
        return int(quantize(np.array([[value]]), self._format, scaling)[0][0, 0])

    def _value_test(self, low: float, high: float) -> str | None:
        """None if no such value can be given."""
        value, least, most = "value", -sys.float_info.max, sys.float_info.max
        if self._raw:
            least = -(2**31)
            if self._raw.code.highest >= 2**31:
                value, least = "(uint32_t)value", 0
            most = least + 2**32 - 1
            low, high = math.ceil(max(low, least)), math.floor(min(high, most))
        if low >= high:
            return f"{value} == {low}" if low == high else None
        bounds = [f"{value} >= {low}"] * (low > least) + [f"{value} <= {high}"] * (high < most)
        return " && ".join(bounds)

    def _input_test(self, inputs: list[int]) -> str:
        if len(set(inputs)) == len(self.fills):
            return ""
        runs = []
        for _, places in itertools.groupby(enumerate(inputs), lambda each: each[1] - each[0]):
            first, *later = (k for _, k in places)
            runs.append(f"(k >= {first} && k <= {later[-1]})" if later else f"k == {first}")
        return f" && ({' || '.join(runs)})"
