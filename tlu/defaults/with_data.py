"""The core for some training rows: what the user asked for, and good choices for the rest.

Read `choose_model` first. It takes the decisions in order, and each is explained where it is made.
"""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal

import numpy as np

from tlu.data import Dataset, Schema
from tlu.defaults import formats, resume, summary, weights, wiring
from tlu.defaults.assemble import assemble
from tlu.defaults.gaps import choose_gaps
from tlu.defaults.inputs import Inputs, inputs_of, labelled_targets, scaled_inputs, unscaled_inputs
from tlu.defaults.plan import Plan, choose_plan, most_epochs
from tlu.defaults.presets import with_preset
from tlu.defaults.rule import choose_rule, choose_rule_name
from tlu.defaults.scaling import STANDARD
from tlu.defaults.shape import (
    USUAL_MULTICLASS,
    choose_multiclass,
    choose_shape,
    require_room,
    shape_of,
)
from tlu.defaults.summary import Summary
from tlu.defaults.targets import choose_levels, choose_target_format
from tlu.defaults.weights import RealWeights
from tlu.errors import InputError
from tlu.golden_model import classes
from tlu.model import Model
from tlu.options import TrainingOptions
from tlu.seeds import stream
from tlu.settings import CoreSettings
from tlu.spec import Rule
from tlu.spec.rule import LEVELS, RuleName
from tlu.spec.stages import Tables


@dataclass(frozen=True)
class Choice:
    model: Model
    """untrained, or with the weights of the one that it goes on from"""
    plan: Plan
    inputs: Inputs
    stable_rate: Fraction
    """the highest at which the delta rule cannot diverge on these rows"""
    may_need_fine_margin: bool = False
    """The inputs needed more places, and the usual margin may drown what those places hold."""

    @property
    def may_diverge(self) -> bool:
        rule = self.model.settings.spec.rule
        return rule.is_delta and rule.rate > self.stable_rate


def choose_model(
    typed: TrainingOptions,
    schema: Schema,
    data: Dataset,
    previous: Model | None = None,
    headroom: int = 0,
    *,
    fine: bool = False,
) -> Choice:
    """With `previous`, the scaling, wiring and weights carry over, and no format gets narrower.

    `headroom` adds bits to weights whose format is chosen here. A `fine` margin is for classes that
    turn on small differences: see `Choice.may_need_fine_margin`.
    """
    options = with_preset(typed)
    before = previous.settings if previous else None
    shape = shape_of(before) if before else _shape(options, schema)
    require_room(shape, len(data.x))
    rows = len(labelled_targets(data))
    if not rows:
        raise InputError("no training row has a label and a whole --window before it")

    may_guess = bool(options.scale) and not options.raw_input
    gaps, notes = choose_gaps(data.x, schema, may_guess=may_guess)
    if previous:
        gaps, notes = previous.gaps, []
    data = replace(data, x=gaps.filled(data.x))
    rule = _rule_as_given(options, schema, before, rows)
    epochs = most_epochs(options, shape, rule.name, rows)
    starts = weights.start_weights(options, shape, before)
    base = _number_base(options, shape, rule.name, starts)
    inputs = choose_inputs(options, shape, rule.name, schema, data, previous, base)
    inputs = replace(inputs, notes=(*notes, *inputs.notes))
    target_format = choose_target_format(options, shape, schema, data, inputs.format, before)

    usual = before.multiclass if before else USUAL_MULTICLASS if shape.classes > 2 else "ovr"
    multiclass = choose_multiclass(options, rule.name, usual)
    joint = multiclass == "joint" and shape.classes > 2
    figures = summarize(options, shape, rule, schema, data, inputs)
    rule = choose_rule(
        options,
        rule,
        shape,
        figures,
        joint=joint,
        epochs=epochs,
        previous=before.spec.rule if before else None,
    )

    more_places = inputs.format.places - STANDARD.places if inputs.why_wider else 0
    chose_margin = rule.margin and options.margin == "auto" and not (previous or shape.tables)
    if fine and rule.margin:  # a net grows with the square of the inputs' size
        rule = replace(rule, margin=rule.margin / 4**more_places)

    if not starts and shape.tables and target_format:
        starts = weights.sharing_the_mean(shape, labelled_targets(data))
    weight_format = options.weight_format
    if not weight_format:
        if options.exact and not shape.tables:
            room = weights.exact_room(rule, shape, inputs.format, figures, starts, epochs, base)
        else:
            room = weights.usual_room(rule, shape, inputs.format, figures, joint=joint)
        room = weights.with_starts(room, shape, starts).widened(headroom)
        weight_format = weights.format_for(room, shape, inputs.format, target_format, base)
        weight_format = formats.no_narrower(weight_format, before.weight_format if before else None)

    settings = assemble(
        _with_carried_over(shape, before),
        options,
        rule,
        multiclass=multiclass,
        tables=before.tables if before else _wiring(options, shape, data, inputs),
        threshold=_threshold(options, rule, before),
        raw_input=inputs.raw_input,
        input_format=inputs.format,
        target_format=target_format,
        weight_format=weight_format,
        init=weights.to_raw(starts, weight_format),
    )
    model = Model(
        settings=settings,
        schema=schema,
        gaps=gaps,
        scaling=None if inputs.raw_input else inputs.scaling,
        options=resume.remembered(typed),
    )
    plan = choose_plan(options, settings, rows, fine=fine)
    return Choice(model, plan, inputs, figures.stable_rate, bool(chose_margin) and more_places > 0)


def choose_inputs(
    options: TrainingOptions,
    shape: CoreSettings,
    rule: RuleName,
    schema: Schema,
    data: Dataset,
    previous: Model | None,
    base: Literal[2, 10] = 2,
) -> Inputs:
    if not previous:
        if options.scale:
            return scaled_inputs(options, shape, rule, schema, data)
        return unscaled_inputs(options, shape, rule, data.x, base)
    held = previous.settings.input_format
    if shape.tables:  # whose thresholds count steps of this format
        resume.require_same_step(options.input_format, held)
    elif not options.scale:
        held = formats.no_narrower(unscaled_inputs(options, shape, rule, data.x, base).format, held)
    return inputs_of(previous, options.input_format or held)


def summarize(
    options: TrainingOptions,
    shape: CoreSettings,
    rule: Rule,
    schema: Schema,
    data: Dataset,
    inputs: Inputs,
) -> Summary:
    targets = labelled_targets(data)
    if not rule.is_delta:
        if options.scale or shape.tables:
            return summary.of_standardized(shape, len(targets))
        return summary.of_unscaled(shape, inputs.real_windows(data, shape.window))
    if schema.classes:
        low, high = map(float, rule.levels)
        targets = np.where(classes.sides(shape.spec, targets) > 0, high, low)
    targets = targets.astype(float)
    if shape.tables:
        return summary.of_tables(shape, targets)
    x = inputs.real_windows(data, shape.window)
    noisy = bool(options.noise and options.noise.input)
    figures = summary.of_rows(shape, x, targets, rule.batch, noisy=noisy, redrawn=options.resample)
    return summary.with_best_fit(figures, shape, x, targets) if options.rate is None else figures


def _shape(options: TrainingOptions, schema: Schema) -> CoreSettings:
    return choose_shape(
        options,
        inputs=len(schema.feature_names),
        classes=len(schema.classes[0]) if schema.classes else 2,
        nodes=len(schema.target_names),
    )


def _rule_as_given(
    options: TrainingOptions, schema: Schema, before: CoreSettings | None, rows: int
) -> Rule:
    """The parts of the rule that do not depend on the values in the rows."""
    name = choose_rule_name(options, before, regress=not schema.classes)
    batch = options.batch or (before.batch if before else 1)
    return Rule(
        name=name,
        fixed_bias=options.fixed_bias or bool(before and before.fixed_bias),
        levels=choose_levels(options, schema) if name == "delta" else LEVELS,
        batch=rows if batch == "all" else batch,
        reversible=bool(options.noise and options.noise.update),
    )


def _number_base(
    options: TrainingOptions, shape: CoreSettings, rule: RuleName, starts: RealWeights | None
) -> Literal[2, 10]:
    """Decimal steps make a perceptron on written numbers exact. Nothing makes the delta rule so."""
    binary = options.input_format or options.weight_format or options.raw_input or options.scale
    if not options.exact or binary or rule == "delta" or shape.tables:
        return 2
    written = [options.rate or Fraction(1), *(w for unit in starts or () for w in unit)]
    return 2 if formats.exact_places(written, 10) is None else 10


def _wiring(
    options: TrainingOptions, shape: CoreSettings, data: Dataset, inputs: Inputs
) -> Tables | None:
    if not shape.tables:
        return None
    seed = options.wiring_seed or 0
    rows = stream(seed, "rows to wire").permutation(len(labelled_targets(data)))[: wiring.ROWS]
    return wiring.wire_to_rows(shape, inputs.windows(data, shape.window, rows), seed)


def _threshold(options: TrainingOptions, rule: Rule, before: CoreSettings | None) -> Fraction:
    if options.threshold is not None:
        return options.threshold
    if before and before.levels == rule.levels:
        return before.threshold
    return sum(rule.levels, Fraction(0)) / 2


def _with_carried_over(shape: CoreSettings, before: CoreSettings | None) -> CoreSettings:
    if not before:
        return shape
    return replace(shape, tie=before.tie, logic_multipliers=before.logic_multipliers)
