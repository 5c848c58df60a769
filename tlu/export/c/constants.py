"""The types and constants that the C templates are filled with.

`Integers` picks C types in which no value can overflow. `Inputs` describes a model's way from a
reading to the core's input.
"""

import itertools
import math
import sys
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from tlu.errors import InputError, OptionError, spelled
from tlu.golden_model.classes import least_firing_net
from tlu.golden_model.fixed_point import Factor, constants_of, rate_of
from tlu.model import Model
from tlu.model.encoding import Scaling, quantize
from tlu.settings import CoreSettings
from tlu.spec import Spec
from tlu.spec.bits import wrapped


class Integers:
    """The C type of each kind of value, and the constants that those values meet."""

    def __init__(self, settings: CoreSettings) -> None:
        _require_supported(settings)
        spec = settings.spec
        thresholds = [unit.threshold for unit in spec.tables.wiring] if spec.tables else [0]
        thresholds += [kernel.threshold for kernel in spec.frame.kernels] if spec.frame else []
        self.input = _type_for(settings.input_format.highest)
        self.feature = _type_for(spec.features.format.highest)
        self.weight = _type_for(spec.weight_format.highest)
        self.threshold = _type_for(max(map(abs, thresholds)))
        self.tally = _type_for(spec.rows_per_result)
        self.scaled_count = _type_for(settings.without_delay_line().input_format.highest)
        self.net = _type_for(_largest_net(spec) + 1, least=32)
        self.wide = _type_for(max(size for _, size in _values_on_the_way(settings)), least=32)
        """for whatever else is worked out on the way"""
        self.rate, self.gains = rate_of(spec), _gains(settings)

        # What nets are compared with. A bound past every net is moved to just past them, to fit.
        unit, reach = constants_of(spec), _largest_net(spec) + 1
        if spec.outputs.joint:  # the joint rule's margin applies to the difference of two nets
            reach *= 2
        wanted = least_firing_net(spec), unit.margin_starts, unit.margin_ends
        bounds = (min(max(bound, -reach), reach) for bound in wanted)
        self.fires_from, self.margin_starts, self.margin_ends = bounds


def _require_supported(settings: CoreSettings) -> None:
    spec = settings.spec
    formats = settings.input_format, settings.weight_format, settings.target_format
    if any(each and each.base != 2 for each in formats):
        raise InputError(
            "tlu c needs binary formats, and this model's are decimal, as "
            f"{spelled('textbook')} makes them: "
            f"give {spelled('input_format')} and {spelled('weight_format')}"
        )
    if spec.rule.batch > 1 and not settings.frozen:
        raise OptionError("batch", f"cannot go with tlu c: give {spelled('batch', 1)}")
    if spec.inputs.format.width > 32:
        raise OptionError("input_format", "is wider than tlu c's int32_t", settings.input_format)
    for what, size in (("nets", _largest_net(spec) + 1), *_values_on_the_way(settings)):
        if _bits(size) > 64:
            raise InputError(
                f"tlu c works in 64 bits, and this model's {what} need {_bits(size)}: "
                f"give a narrower {spelled('weight_format')} or {spelled('input_format')}"
            )


def _gains(settings: CoreSettings) -> list[Factor]:
    """For each raw input, the steps of the input format that one code is worth."""
    gains = settings.raw_input.gains if settings.raw_input else ()
    in_steps = (gain * settings.input_format.one for gain in gains)
    return [Factor(gain.numerator, gain.denominator.bit_length() - 1) for gain in in_steps]


def _largest_net(spec: Spec) -> int:
    count, feature_format = spec.features
    features = count if spec.tables else count * -feature_format.lowest + spec.feature_one
    return -spec.weight_format.lowest * features


def _values_on_the_way(settings: CoreSettings) -> Iterator[tuple[str, int]]:
    """Each kind of value that is held in the wide type, and its greatest size."""
    spec, rate = settings.spec, rate_of(settings.spec)
    net, weight = _largest_net(spec), -spec.weight_format.lowest
    rate_places = rate.places + spec.rule.max_shift

    yield "inputs", max(spec.inputs.format.highest, settings.input_format.highest)
    if raw := settings.raw_input:
        for offset, gain in zip(raw.offsets, _gains(settings), strict=True):
            centred = max(raw.code.highest - offset, offset - raw.code.lowest, abs(offset))
            yield "scaled codes", _unrounded(centred * gain.numerator, gain.places)
    if spec.frame:
        yield "sums of four inputs", max(-4 * settings.input_format.lowest, 2 * spec.frame.length)
    if spec.tables:
        yield "sums of two inputs", -2 * settings.input_format.lowest
    if spec.outputs.rejects:
        yield "scores", net + max(net, round(abs(settings.threshold) * spec.net_one))
    if spec.outputs.joint:
        yield "differences of nets", 2 * (net + 1)
    if spec.outputs.pairs:
        yield "sums of nets", net * (spec.outputs.classes - 1)
    if settings.frozen:
        return
    if spec.rule.is_delta:
        targets = spec.outputs.target_format
        target = targets.lowest * targets.step if targets else max(spec.rule.levels, key=abs)
        error = net + int(abs(target) * spec.net_one)
        yield "errors", _unrounded(error * rate.numerator, rate_places)
        factor, places = weight, spec.feature_one.bit_length() - 1
    else:
        factor, places = rate.numerator, rate_places
    yield "updates", weight + _unrounded(factor * spec.largest_feature, places)


def _unrounded(size: int, places: int) -> int:
    """Rounding adds half a step before it drops the places."""
    return size + (1 << places)


def _bits(size: int) -> int:
    return size.bit_length() + 1


def _type_for(size: int, least: int = 8) -> str:
    return next(f"int{bits}_t" for bits in (8, 16, 32, 64) if bits >= max(_bits(size), least))


class Inputs:
    """What C gives the core is in steps of the input format or, with raw inputs, in codes."""

    def __init__(self, settings: CoreSettings, model: Model) -> None:
        self._format, self._raw = settings.input_format, settings.raw_input
        self._gaps = model.gaps
        self.scaling = model.scaling or Scaling((0,) * settings.inputs, (1,) * settings.inputs)
        self.fills = [self._as_given(k, fill) for k, fill in enumerate(model.gaps.fills)]

    @property
    def fill_type(self) -> str:
        return _type_for(self._format.highest)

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
