"""Which core to build: what the user asked for, and good choices for the rest."""

import math
from dataclasses import fields, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal

import numpy as np

from tlu import limits, parsing
from tlu.data import Dataset, Schema
from tlu.errors import InputError
from tlu.golden_model.stages import real_features
from tlu.machine import Array
from tlu.metrics import real
from tlu.model import Model
from tlu.options import CoreOptions, TrainingOptions
from tlu.quantize import Scaling, quantize
from tlu.settings import CoreSettings, RawInput
from tlu.spec.formats import Code, Format
from tlu.training import sizing, start
from tlu.training.plan import Plan

STANDARD_INPUTS = Format(8, 4)
MARGIN_PER_WEIGHT = 4
DEFAULT_MAX_SHIFT = 8
_DIRECT = {field.name for field in fields(CoreSettings)} - {"init", "raw_input"}


def chosen_settings(options: CoreOptions) -> dict[str, Any]:
    """The given options that are settings just as they stand."""
    return {name: value for name, value in options.given().items() if name in _DIRECT}


def unit_gain(code: Code, inputs: int) -> RawInput:
    return RawInput(code, (0,) * inputs, (Fraction(1),) * inputs)


class Configuration:
    """Works out the untrained `model` for a job. Each property is one decision.

    With `previous`, the scaling and the weights carry over, and no format gets narrower.
    `headroom` adds bits to weights whose format is chosen here.
    """

    def __init__(
        self,
        options: TrainingOptions,
        schema: Schema,
        data: Dataset,
        previous: Model | None = None,
        headroom: int = 0,
    ) -> None:
        self.options, self.schema, self.data = options, schema, data
        self.previous, self.headroom = previous, headroom
        self.plan = Plan.of(options)
        self.regress = not schema.classes
        self.scaled = options.scales
        if options.target_format and not self.regress:
            raise InputError("--target-format goes with --regress")
        # Built first and with harmless formats, so that an impossible shape is refused at once.
        self.shape = CoreSettings(
            inputs=data.x.shape[1],
            classes=2 if self.regress else len(schema.classes[0]),
            nodes=len(schema.target_names),
            multiclass=options.multiclass or "ovr",
            degree=options.degree or 1,
        )
        cells = len(data.x) * (self.shape.spec.weights_per_unit + self.shape.spec.units)
        if cells > limits.CELLS:
            raise InputError(
                f"the rows' features and nets are {cells:,} values; the limit is {limits.CELLS:,}"
            )
        self.rule = options.rule or ("delta" if self.regress else "perceptron")
        self.batch = len(data.x) if options.batch == "all" else options.batch or 1

    @cached_property
    def model(self) -> Model:
        options, shape = self.options, self.shape
        decided: dict[str, Any] = {
            "rule": self.rule,
            "input_format": self.input_format,
            "weight_format": self.weight_format,
            "target_format": self.target_format,
            "raw_input": self.raw_input,
            "rate": self.rate,
            "margin": self.margin,
            "batch": self.batch,
            "decay": self.decay,
            "max_shift": self.max_shift,
            "levels": self.levels,
            "threshold": sum(self.levels) / 2 if options.threshold is None else options.threshold,
            "reversible": bool(options.noise and options.noise.update),
            "init": start.to_raw(self.start_weights, self.weight_format),
        }
        return Model(
            settings=replace(shape, **chosen_settings(options) | decided),
            schema=self.schema,
            scaling=None if options.raw_input else self.scaling,
            options=start.remembered(options),
        )

    @cached_property
    def base(self) -> Literal[2, 10]:
        """Decimal steps make a textbook perceptron exact. Nothing makes the delta rule so."""
        options = self.options
        binary = options.input_format or options.weight_format or options.raw_input or self.scaled
        if not options.textbook or binary or self.rule == "delta":
            return 2
        typed = [self.rate, *(w for unit in self.start_weights or () for w in unit)]
        return 2 if sizing.exact_places(typed, 10) is None else 10

    @cached_property
    def scaling(self) -> Scaling | None:
        if self.previous:
            return self.previous.scaling
        return Scaling.fit(self.data.x) if self.scaled else None

    @cached_property
    def raw_input(self) -> RawInput | None:
        if self.previous:
            return self.previous.settings.raw_input
        if not (code := self.options.raw_input):
            return None
        return self.scaling.on_chip(code) if self.scaling else unit_gain(code, self.shape.inputs)

    @cached_property
    def input_format(self) -> Format:
        options, x = self.options, self.data.x
        if options.input_format:
            return options.input_format
        if self.scaled:
            return (
                Format(sizing.FINE_PLACES + 16, sizing.FINE_PLACES)
                if options.textbook
                else STANDARD_INPUTS
            )
        if options.textbook:
            # The delta rule's rate is held to as many bits as the inputs have.
            least = sizing.FINE_PLACES if self.rule == "delta" else 0
            held = sizing.exact_format("--input-format", x, self.base, least)
        else:
            held = sizing.resolving_format("--input-format", x, STANDARD_INPUTS.places)
        return self._no_narrower(held, "input_format")

    @cached_property
    def target_format(self) -> Format | None:
        if self.options.target_format or not self.regress:
            return self.options.target_format
        assert self.data.y is not None
        if self.options.textbook:
            held = sizing.exact_format("--target-format", self.data.y, 2)
        else:
            held = sizing.resolving_format("--target-format", self.data.y, 12)
        if given := self.options.weight_format:  # the net must be able to equal a target
            places = min(held.places, given.places + self.input_format.places * self.shape.degree)
            held = Format(max(2, held.width - held.places + places), places)
        return self._no_narrower(held, "target_format")

    @cached_property
    def levels(self) -> tuple[Fraction, Fraction]:
        if self.options.textbook and self.rule == "delta" and len(set(self.schema.classes)) == 1:
            try:
                low, high = map(parsing.real, self.schema.classes[0])
            except ValueError:  # not two classes, or not numbers
                return self.shape.levels
            one = (self.options.weight_format or Format(2, sizing.FINE_PLACES)).one
            return Fraction(round(low * one), one), Fraction(round(high * one), one)
        return self.shape.levels

    @cached_property
    def features(self) -> Array:
        """What the weights will multiply, as floats."""
        x, held = np.asarray(self.data.x, float), self.input_format
        if raw := self.raw_input:
            x = (x - raw.offsets) * np.array(raw.gains, float)
        raw_x, _ = quantize(x, held, None if self.raw_input else self.scaling)
        return real_features(self.shape.degree, real(raw_x, held.one))

    @cached_property
    def stable_rate(self) -> Fraction:
        features, noisy = self.features, self.plan.noise.input
        if noisy:  # any column's largest value can then meet any other's
            features = np.abs(features).max(axis=0, keepdims=True)
        return sizing.stable_rate(
            features, self.batch, fixed_rows=not (noisy or self.plan.resample)
        )

    @cached_property
    def rate(self) -> Fraction:
        if self.options.rate is not None:
            if self.options.rate <= 0:
                raise InputError(f"--rate must be above 0, not {float(self.options.rate):g}")
            return self.options.rate
        if self.rule == "perceptron" or self.options.textbook:
            return Fraction(1)
        return min(self.stable_rate, self.previous.settings.rate if self.previous else Fraction(1))

    @cached_property
    def decay(self) -> int | None:
        options, rows = self.options, len(self.data.x)
        if options.decay != "auto":
            return options.decay
        # A constant rate leaves the delta rule jumping around its minimum, unless it sees all rows.
        chose_rate = self.rule == "delta" and not options.textbook and options.rate is None
        jumps = self.batch < rows and options.max_shift != 0
        return max(2, math.ceil(8000 * min(self.batch, 8) / rows)) if chose_rate and jumps else None

    @cached_property
    def max_shift(self) -> int:
        if self.options.max_shift is not None:
            return self.options.max_shift
        return DEFAULT_MAX_SHIFT if self.decay else 0

    @cached_property
    def margin(self) -> Fraction | None:
        if self.options.margin != "auto":
            return self.options.margin
        if self.options.textbook or self.rule == "delta":
            return None
        if self.previous:
            return self.previous.settings.margin
        # An update moves its own row's net by rate · x·x, so the margin is so many updates wide.
        length = self.shape.spec.weights_per_unit
        if not self.scaled:
            length = round((self.features**2).sum(axis=1).mean())
        return MARGIN_PER_WEIGHT * length * self.rate

    @cached_property
    def start_weights(self) -> start.RealWeights | None:
        return start.real_weights(self.options, self.shape, self.previous)

    @cached_property
    def weight_format(self) -> Format:
        if self.options.weight_format:
            return self.options.weight_format
        starts = [weight for unit in self.start_weights or () for weight in unit]
        size = self._delta_weights if self.rule == "delta" else self._perceptron_weights
        largest, places = size(starts)
        largest = max([largest, *(2 * abs(weight) for weight in starts)]) * 2**self.headroom
        held = sizing.weights_up_to(largest, places, self.base)
        return self._no_narrower(held, "weight_format")

    def _perceptron_weights(self, starts: list[Fraction]) -> tuple[Fraction, int]:
        inputs, degree = self.input_format, self.shape.degree
        if not self.options.textbook:
            return sizing.perceptron_room(self.rate, inputs, self.margin, self.max_shift)
        largest_input = sizing.largest_input(inputs)
        # No run can go further than by its longest step on every row of every epoch.
        reach = self.rate * largest_input**degree * len(self.data.x) * self.plan.epochs
        finest = self.rate * inputs.step**degree / 2**self.max_shift
        exact = sizing.exact_places([finest, *starts], self.base)
        places = sizing.bits_below_one(finest) + sizing.FINE_PLACES // 2 if exact is None else exact
        return max((abs(w) for w in starts), default=Fraction(0)) + reach + 1, places

    def _delta_weights(self, starts: list[Fraction]) -> tuple[Fraction, int]:
        if self.target_format:
            assert self.data.y is not None
            aim, spread = (
                sizing.magnitude(self.data.y) or Fraction(1),
                self.data.y.astype(float).std() or 1,
            )
        else:
            aim = spread = max(map(abs, self.levels))
        sizes = np.abs(self.features).max(axis=0)
        largest = 64 * aim / Fraction(sizes[sizes > 0].min())
        # An error of a fraction of the targets' spread must survive the slowest rate.
        places = sizing.bits_below_one(self.rate * Fraction(spread) / 2**self.max_shift)
        places += sizing.FINE_PLACES if self.options.textbook else 8
        if self.target_format:
            places = max(places, self.target_format.places - self.input_format.places)
        return largest * (1024 if self.options.textbook else 1), places

    def _no_narrower(self, held: Format, name: str) -> Format:
        before: Format | None = getattr(self.previous.settings, name) if self.previous else None
        return sizing.covering(held, before) if before and before.base == held.base else held
