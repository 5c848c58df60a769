"""From the options, the data, and a saved model or a board, to one core and a plan to train it.

Every decision is made the same way: the user's option if there is one, or else what the saved
model or the board has, or else a default. Each uses only the decisions above it.
"""

import warnings
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from tlu.defaults import agreement, formats, magnitudes, rule, weights
from tlu.defaults.classes import notes_on_taught_spares, with_later_classes
from tlu.defaults.gaps import choose_gaps
from tlu.defaults.inputs import choose_inputs
from tlu.defaults.kernels import choose_kernels
from tlu.defaults.plan import Plan, choose_plan
from tlu.defaults.request import Request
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

NOT_FROZEN = FrozenOptions()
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
    freezing: FrozenOptions = NOT_FROZEN,
) -> Settled:
    """A `saved` model passes on its columns, scaling, wiring and weights.

    Its formats may widen and its delta rule slow down to suit new data, unless `keep_core` is set.
    Nothing can change on a `board`.
    """
    agreement.require_suited_rule(typed, Request(typed, summary, saved, board))
    spare_notes = notes_on_taught_spares(summary, saved)
    summary, saved = with_later_classes(summary, saved, typed.spare_classes or 0)
    request = Request(typed.with_preset(), summary, saved, board, keep_core)
    options, shape, existing = request.options, request.shape, request.existing
    agreement.require_same_meaning(typed, request)
    start = weights.choose_start(request)

    # The way from a raw row to the features
    gaps, notes = choose_gaps(request)
    if (filled := summary.filled(gaps)) is not summary:
        request = replace(request, summary=filled)
    base = formats.choose_base(request, start.step if start else Fraction(1))
    inputs = choose_inputs(request, base)
    inputs = replace(inputs, frame=choose_kernels(request, inputs))
    tables = choose_wiring(request, inputs)

    # What the rule aims at, how fast it learns, and the room that its weights need
    levels = rule.choose_levels(request)
    target_format = formats.choose_target_format(request, inputs.row_format)
    if summary.data:
        measured = magnitudes.measure(request, inputs, levels)
    else:
        measured = magnitudes.assume(shape, request.batch, inputs.row_format, target_format)
    constants = rule.choose_constants(request, measured)
    weight_format = weights.choose_weight_format(
        request, constants, measured, start, inputs.row_format, target_format, base
    )

    chosen: dict[str, Any] = {
        "inputs": shape.inputs,
        "classes": shape.classes,
        "nodes": shape.nodes,
        "multiclass": shape.multiclass,
        "window": shape.window,
        "frame": inputs.frame,
        "degree": shape.degree,
        "raw_input": inputs.raw_input,
        "input_format": inputs.format,
        "tables": tables,
        "target_format": target_format,
        "threshold": rule.choose_threshold(request, levels),
        "floor": rule.choose_floor(request),
        "levels": levels,
        "reversible": bool(options.noise and options.noise.update),
        "weight_format": weight_format,
        "init": start.in_steps_of(weight_format) if start else None,
        **constants._asdict(),
        **_as_typed(options, freezing),
    }
    settings = replace(existing, **chosen) if existing else CoreSettings(**chosen)
    _require_pipeline_applies(options, settings, existing)
    if board:
        agreement.require_as_built(typed, settings, board, summary)
        settings = replace(board, init=settings.init, floor=settings.floor)

    notes += [*inputs.notes, *spare_notes]
    if start and not summary.data:
        notes += start.rounding_notes(weight_format)
    if shape.classes == 1 and not (summary.for_training or existing) and options.floor is None:
        notes.append(f"with no data and no {spelled('floor')}, no row is unknown: the floor is 0")
    model = Model(
        settings=settings,
        schema=summary.schema or (saved or Model.of_core(settings)).schema,
        gaps=gaps,
        scaling=None if inputs.raw_input else inputs.scaling,
        options=typed.to_remember(),
    )
    finer_margin = rule.finer_margin(request, constants, inputs)
    plan = choose_plan(request, settings, measured.stable_rate, finer_margin)
    return Settled(model=model, plan=plan, notes=tuple(notes), why_wider=inputs.why_wider)


def core_for(
    options: CoreOptions,
    sizes: ShapeOptions,
    freezing: FrozenOptions = NOT_FROZEN,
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
    return settled.model.settings, with_later_classes(summary, saved, options.spare_classes or 0)[1]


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
        reopened = BuildOptions.of_the_engine()
    return dict.fromkeys(reopened) | typed | {"frozen": freezing.frozen, "show_nets": freezing.nets}


def _require_pipeline_applies(
    options: CoreOptions, settings: CoreSettings, existing: CoreSettings | None
) -> None:
    """Models saved before 0.3.0 may have both, so a depth is refused only where it is new."""
    is_new = options.pipeline not in (None, existing and existing.pipeline)
    if is_new and settings.build.weights_in_ram:
        raise OptionError(
            "pipeline",
            f"needs a multiplier for each weight, and {spelled('lanes', settings.lanes)} folds "
            "this core onto fewer: leave one of them out",
        )
