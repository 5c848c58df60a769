"""From the options, the data, and a saved model or a board, to one core and a plan to train it.

Every decision is made the same way: the user's option if there is one, or else what the saved
model or the board has, or else a default. Each uses only the decisions above it.
"""

import warnings
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from tlu.defaults import agreement, formats, magnitudes, weights
from tlu.defaults.gaps import choose_gaps
from tlu.defaults.inputs import choose_inputs
from tlu.defaults.plan import Plan, choose_plan
from tlu.defaults.rule import choose_constants, choose_levels, choose_threshold, finer_margin
from tlu.defaults.shape import choose_batch, choose_rule_name, choose_shape
from tlu.defaults.summary import Summary
from tlu.defaults.wiring import choose_wiring
from tlu.errors import OptionError, spelled
from tlu.model import Model
from tlu.options import (
    BuildOptions,
    CoreOptions,
    FrozenOptions,
    RuleOptions,
    ShapeOptions,
    TrainingOptions,
)
from tlu.settings import CoreSettings

LEARNING = FrozenOptions()
OVERRULES = {
    "optimize": ("lanes", "pipeline", "lookahead"),
    "lanes": ("pipeline", "lookahead"),
    "pipeline": ("lanes",),
    "lookahead": ("lanes",),
}
"""Each of these options leaves those choices of a saved model's build open again."""
DECIDING = {"threshold", "tie", "multiclass"}
"""The options of the rule that a core needs even if it learns nothing."""


@dataclass(frozen=True, kw_only=True)
class Settled:
    model: Model
    """with the start weights. Its settings give the spec and the build"""
    plan: Plan
    notes: tuple[str, ...]
    """on what was guessed, and on what fixed point could not follow"""
    why_wider: str | None
    """why the inputs have more than the usual 8 bits"""


def settle(
    typed: TrainingOptions,
    summary: Summary,
    saved: Model | None = None,
    *,
    board: CoreSettings | None = None,
    keep_core: bool = False,
    freezing: FrozenOptions = LEARNING,
) -> Settled:
    """A `saved` model passes on its columns, scaling, wiring and weights.

    Its formats may widen and its delta rule slow down to suit new data, unless `keep_core` is set.
    Nothing can change on a `board`.
    """
    options = typed.with_preset()
    before = board or (saved.settings if saved else None)
    kept = before if board or keep_core or not summary.data else None

    # What the weights stand for
    rule = choose_rule_name(options, summary, before)
    shape = choose_shape(options, summary, rule, before)
    agreement.require_same_meaning(typed, shape, saved, board)
    batch = choose_batch(options, summary, before, board)
    start = weights.choose_start(options, shape, summary, saved, board)

    # The way from a raw row to the features
    gaps, notes = choose_gaps(options, shape, summary, saved)
    summary = summary.filled(gaps)
    base = formats.choose_base(options, shape, rule, start.step if start else Fraction(1))
    inputs = choose_inputs(options, shape, rule, summary, saved, kept, base)
    tables = before.tables if before else choose_wiring(options, shape, summary, inputs)

    # What the rule aims at, and how fast it learns
    levels = choose_levels(options, rule, summary, kept)
    target_format = options.target_format or (kept.target_format if kept else None)
    if shape.regress and not target_format:
        target_format = formats.choose_target_format(options, shape, summary, inputs.format)
        target_format = formats.no_narrower(target_format, before.target_format if before else None)
    if summary.data:
        sizes = magnitudes.measure(options, shape, rule, batch, summary, inputs, levels)
    else:
        sizes = magnitudes.assume(shape, batch, inputs.format, target_format)
    constants = choose_constants(options, shape, rule, batch, summary, sizes, before, kept)

    # The room that the weights need
    weight_format = options.weight_format or (kept.weight_format if kept else None)
    if not weight_format:
        room = weights.choose_room(
            options, shape, constants, summary, sizes, inputs.format, start, base
        )
        weight_format = room.as_format(shape, inputs.format, target_format, base)
        weight_format = formats.no_narrower(weight_format, before.weight_format if before else None)

    chosen: dict[str, Any] = {
        "inputs": shape.inputs,
        "classes": shape.classes,
        "nodes": shape.nodes,
        "multiclass": shape.multiclass,
        "window": shape.window,
        "degree": shape.degree,
        "raw_input": inputs.raw_input,
        "input_format": inputs.format,
        "tables": tables,
        "target_format": target_format,
        "threshold": choose_threshold(options, levels, before),
        "levels": levels,
        "reversible": bool(options.noise and options.noise.update),
        "weight_format": weight_format,
        "init": start.in_steps_of(weight_format) if start else None,
        **constants._asdict(),
        **_as_typed(options, freezing),
    }
    settings = replace(before, **chosen) if before else CoreSettings(**chosen)
    _require_pipeline_applies(options, settings, before)
    if board:
        agreement.require_as_built(typed, settings, board, summary)
        settings = board.starting_from(settings.init)

    notes += inputs.notes
    if start and not summary.data:
        notes += start.rounding_notes(weight_format)
    model = Model(
        settings=settings,
        schema=summary.schema or (saved or Model.of_core(settings)).schema,
        gaps=gaps,
        scaling=None if inputs.raw_input else inputs.scaling,
        options=typed.to_remember(),
    )
    finer = None if before else finer_margin(options, shape, constants, inputs)
    plan = choose_plan(
        options,
        settings,
        summary.rows,
        sizes.stable_rate,
        finer,
        on_board=bool(board),
        is_kept=bool(kept),
    )
    return Settled(model=model, plan=plan, notes=tuple(notes), why_wider=inputs.why_wider)


def core_for(
    options: CoreOptions,
    sizes: ShapeOptions,
    freezing: FrozenOptions = LEARNING,
    *,
    board_rows: int | None = None,
) -> tuple[CoreSettings, Model | None]:
    """The core for `tlu verilog` and its like, and the model that `options` name, if any.

    With `board_rows`, it is what training would choose for so many standardized rows.
    """
    saved = None
    if options.model:
        from tlu import model_file  # whose library is slow to import

        saved = model_file.load(options.model)
    summary = Summary(sizes, board_rows, for_training=True) if board_rows else Summary(sizes)
    settled = settle(TrainingOptions(**options.given()), summary, saved, freezing=freezing)
    for note in settled.notes:
        warnings.warn(note, stacklevel=1)
    return settled.model.settings, saved


def _as_typed(options: CoreOptions, freezing: FrozenOptions) -> dict[str, Any]:
    """The settings that need no choosing. The build fills in what they leave open."""
    given = options.given()
    typed = {
        name: given[name] for name in ("tie", "fixed_bias", *BuildOptions.names()) if name in given
    }
    reopened = [name for asked in OVERRULES if typed.get(asked) for name in OVERRULES[asked]]
    if freezing.frozen:
        for name in sorted(given.keys() & set(RuleOptions.names()) - DECIDING):
            raise OptionError(name, f"cannot go with {spelled('frozen')}, which learns nothing")
        reopened = [name for name in BuildOptions.names() if name != "part"]
    return dict.fromkeys(reopened) | typed | {"frozen": freezing.frozen, "show_nets": freezing.nets}


def _require_pipeline_applies(
    options: CoreOptions, settings: CoreSettings, before: CoreSettings | None
) -> None:
    """Models saved before 0.3.0 may have both, so a depth is refused only where it is new."""
    is_new = options.pipeline not in (None, before and before.pipeline)
    if is_new and settings.build.weights_in_ram:
        raise OptionError(
            "pipeline",
            f"needs a multiplier for each weight, and {spelled('lanes', settings.lanes)} folds "
            "this core onto fewer: leave one of them out",
        )
