"""Which rule learns, with what units, and through which stages."""

from typing import Any

from tlu import limits
from tlu.defaults.summary import Summary
from tlu.errors import InputError, OptionError, spelled
from tlu.options import CoreOptions
from tlu.settings import CoreSettings
from tlu.spec import Shape
from tlu.spec.outputs import Multiclass
from tlu.spec.rule import RuleName

TABLE_BITS = 6
PLAIN = Shape(inputs=2)


def choose_rule_name(
    options: CoreOptions, summary: Summary, before: CoreSettings | None
) -> RuleName:
    usual: RuleName = "delta" if summary.sizes.regress else "perceptron"
    return options.rule or (before.rule if before else usual)


def choose_shape(
    options: CoreOptions, summary: Summary, rule: RuleName, before: CoreSettings | None
) -> Shape:
    """It comes before the work on the rows, so that an impossible size is refused at once."""
    asked = options.given() | summary.sizes.given()
    if summary.data:
        asked["regress"] = summary.sizes.regress
    usual = before.shape if before else PLAIN
    sizes: dict[str, Any] = {name: asked.get(name, getattr(usual, name)) for name in Shape.names()}
    sizes["multiclass"] = options.multiclass or _multiclass(options, summary, rule, before)
    if sizes["tables"]:
        sizes["table_bits"] = sizes["table_bits"] or TABLE_BITS
    elif options.table_bits or options.wiring_seed is not None:
        field = "table_bits" if options.table_bits else "wiring_seed"
        raise OptionError(field, f"goes with {spelled('tables')}")
    if options.target_format and not sizes["regress"]:
        raise OptionError("target_format", "goes with regression, and not with classes")

    shape = Shape(**sizes)
    cells = len(summary.data.x) * (shape.active_weights + shape.units) if summary.data else 0
    if cells > (most := limits.TABLE_CELLS if shape.tables else limits.CELLS):
        raise InputError(f"the rows' features and nets are {cells:,} values; the limit is {most:,}")
    return shape


def choose_batch(
    options: CoreOptions, summary: Summary, before: CoreSettings | None, board: CoreSettings | None
) -> int:
    if options.batch == "all":  # a batch also ends with its epoch, so a longer one is as good
        return max(summary.rows, board.batch if board else 1)
    return options.batch or (before.batch if before else 1)


def _multiclass(
    options: CoreOptions, summary: Summary, rule: RuleName, before: CoreSettings | None
) -> Multiclass:
    """Training uses the joint rule, unless each unit has to give an output of its own."""
    if before:
        return "ovr" if before.multiclass == "joint" and rule == "delta" else before.multiclass
    alone = rule == "delta" or options.threshold is not None or options.tie is not None
    return "joint" if summary.for_training and not alone else "ovr"
