"""Which of C's integers hold a model's values, so that none can overflow."""

from collections.abc import Iterator
from typing import NamedTuple

from tlu.errors import InputError, OptionError, spelled
from tlu.golden_model.classes import least_firing_net
from tlu.golden_model.fixed_point import Factor, constants_of, rate_of
from tlu.settings import CoreSettings
from tlu.spec import Spec


class Types(NamedTuple):
    input: str
    feature: str
    weight: str
    threshold: str
    tally: str
    scaled_count: str
    net: str
    wide: str
    """for whatever else is worked out on the way"""


class Bounds(NamedTuple):
    """What nets are compared with. A bound past every net is moved to just past them, to fit."""

    fires_from: int
    margin_starts: int
    margin_ends: int


def require_supported(settings: CoreSettings) -> None:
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


def types_of(settings: CoreSettings) -> Types:
    spec = settings.spec
    thresholds = [abs(unit.threshold) for unit in spec.tables.wiring] if spec.tables else [0]
    thresholds += [abs(kernel.threshold) for kernel in spec.frame.kernels] if spec.frame else []
    return Types(
        input=type_for(settings.input_format.highest),
        feature=type_for(spec.features.format.highest),
        weight=type_for(spec.weight_format.highest),
        threshold=type_for(max(thresholds)),
        tally=type_for(spec.rows_per_result),
        scaled_count=type_for(settings.without_delay_line().input_format.highest),
        net=type_for(_largest_net(spec) + 1, least=32),
        wide=type_for(max(size for _, size in _values_on_the_way(settings)), least=32),
    )


def bounds_of(spec: Spec) -> Bounds:
    unit, reach = constants_of(spec), _largest_net(spec) + 1
    if spec.outputs.joint:  # whose margin applies to the difference of two nets
        reach *= 2
    wanted = least_firing_net(spec), unit.margin_starts, unit.margin_ends
    return Bounds(*(min(max(bound, -reach), reach) for bound in wanted))


def gains_of(settings: CoreSettings) -> list[Factor]:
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
        for offset, gain in zip(raw.offsets, gains_of(settings), strict=True):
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


def type_for(size: int, least: int = 8) -> str:
    return next(f"int{bits}_t" for bits in (8, 16, 32, 64) if bits >= max(_bits(size), least))
