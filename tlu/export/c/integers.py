"""Which of C's integers hold a model's values, so that none can overflow."""

from collections.abc import Iterator

from tlu.errors import InputError, OptionError, spelled
from tlu.golden_model.classes import least_firing_net
from tlu.golden_model.fixed_point import Factor, constants_of, rate_of
from tlu.settings import CoreSettings
from tlu.spec import Spec


class Integers:
    """The C type of each kind of value, and the constants that those values meet."""

    def __init__(self, settings: CoreSettings) -> None:
        _require_supported(settings)
        spec = settings.spec
        thresholds = [unit.threshold for unit in spec.tables.wiring] if spec.tables else [0]
        thresholds += [kernel.threshold for kernel in spec.frame.kernels] if spec.frame else []
        self.input = type_for(settings.input_format.highest)
        self.feature = type_for(spec.features.format.highest)
        self.weight = type_for(spec.weight_format.highest)
        self.threshold = type_for(max(map(abs, thresholds)))
        self.tally = type_for(spec.rows_per_result)
        self.scaled_count = type_for(settings.without_delay_line().input_format.highest)
        self.net = type_for(_largest_net(spec) + 1, least=32)
        self.wide = type_for(max(size for _, size in _values_on_the_way(settings)), least=32)
        """for whatever else is worked out on the way"""
        self.rate, self.gains = rate_of(spec), _gains(settings)

        # What nets are compared with. A bound past every net is moved to just past them, to fit.
        unit, reach = constants_of(spec), _largest_net(spec) + 1
        if spec.outputs.joint:  # whose margin applies to the difference of two nets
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


def type_for(size: int, least: int = 8) -> str:
    return next(f"int{bits}_t" for bits in (8, 16, 32, 64) if bits >= max(_bits(size), least))
