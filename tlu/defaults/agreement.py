"""A saved model or a board is a fixed spec. What a job asks for is compared with it."""

from collections.abc import Iterable
from dataclasses import fields, replace

from tlu.defaults.request import Request
from tlu.defaults.summary import Summary, labelled_targets
from tlu.defaults.wiring import wire_to_format
from tlu.errors import InputError, OptionError, spelled
from tlu.model.encoding import quantize
from tlu.options import BuildOptions, TrainingOptions
from tlu.settings import CoreSettings
from tlu.spec import Shape

REBUILD = "leave it out, or build the board for this job"
RETRAIN = "leave it out, or train a new model"


def require_suited_rule(typed: TrainingOptions, request: Request) -> None:
    """Hebb's rule goes with options that no other does, and its weights are of another kind."""
    sizes, existing, hebb = request.summary.sizes, request.existing, spelled("rule", "hebb")
    is_hebb = request.rule == "hebb"
    if sizes.anomaly and (typed.spare_classes or sizes.classes not in (None, 1)):
        name = "spare_classes" if typed.spare_classes else "classes"
        raise OptionError(name, f"cannot go with {spelled('anomaly')}, which has none")
    if sizes.anomaly and not is_hebb:
        raise OptionError("anomaly", f"needs {hebb}, not {spelled('rule', request.rule)}")
    if typed.spare_classes and not is_hebb:
        raise OptionError("spare_classes", f"goes with {hebb}")
    if is_hebb and typed.multiclass:
        raise OptionError("multiclass", f"cannot go with {hebb}, which has a unit for each class")
    if existing and is_hebb != (existing.rule == "hebb"):
        owner, cure = ("the board", REBUILD) if request.board else ("the model", RETRAIN)
        _require_same(request, existing, ["rule"], owner, cure)


def require_same_meaning(typed: TrainingOptions, request: Request) -> None:
    """The weights of a saved model or a board must stand for what they always did."""
    shape, saved, board = request.shape, request.saved, request.board
    if board:
        _require_same(shape, board.shape, Shape.names(), "the board", REBUILD)
    if not saved:
        return
    if typed.init is not None and typed.model:
        raise OptionError("init", f"and {spelled('model')} both give the start weights")
    # The joint rule and one-vs-rest both have a unit per class, and decide alike.
    same_units = shape.outputs.pairs == saved.settings.shape.outputs.pairs
    names = [name for name in Shape.names() if not (name == "multiclass" and same_units)]
    _require_same(shape, saved.settings.shape, names, "the model", RETRAIN)
    trained = replace(TrainingOptions(wiring_seed=0), **saved.options).with_preset()
    names = [name for name in ("textbook", "scale", "wiring_seed") if name in typed.given()]
    _require_same(typed, trained, names, "the model", RETRAIN)
    if board and (saved.settings.raw_input, saved.settings.tables) != (
        board.raw_input,
        board.tables,
    ):
        raise OptionError("model", "has other scaling or wiring than the board: build that from it")


def require_as_built(
    typed: TrainingOptions, settings: CoreSettings, board: CoreSettings, summary: Summary
) -> None:
    """Nothing but the weights can change on a board."""
    free = {"init", "floor", *BuildOptions.names()}
    names = [field.name for field in fields(CoreSettings) if field.name not in free]
    try:
        _require_same(settings, board, names, "the board", REBUILD)
    except OptionError as error:
        if typed.textbook and error.field not in typed.given():
            raise OptionError("textbook", f"brings other settings. {error}") from None
        raise
    if settings.build != board.build:
        field = next(name for name in BuildOptions.names() if name in typed.given())
        raise OptionError(field, "conflicts with the way that the board was built: leave it out")
    seed = typed.wiring_seed
    own_wiring = seed is None or typed.model
    if not own_wiring and board.tables != wire_to_format(
        board.shape, board.input_format, seed or 0
    ):
        raise OptionError("wiring_seed", "conflicts with the board's wiring: leave it out")
    if typed.keep == "best" and (board.spec.regression or board.tables):
        raise OptionError("keep", "cannot go with a board in regression, or with tables", "best")
    assert summary.data
    targets = board.target_format
    if targets and quantize(labelled_targets(summary.data), targets)[1]:
        raise InputError(
            f"the board's targets span {targets.span}, and the data's go further: "
            f"build it with a wider {spelled('target_format')}"
        )


def _require_same(
    wanted: object, fixed: object, names: Iterable[str], owner: str, cure: str
) -> None:
    for name in names:
        if (value := getattr(wanted, name)) != (has := getattr(fixed, name)):
            problem = f"conflicts with {owner}, which has {spelled(name, has)}: {cure}"
            raise OptionError(name, problem, value)
