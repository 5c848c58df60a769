"""What a core is asked to be: its rule and its shape, before any number is chosen."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tlu import limits
from tlu.defaults.summary import Summary
from tlu.errors import InputError, OptionError, spelled
from tlu.model import Model
from tlu.options import TrainingOptions
from tlu.settings import CoreSettings
from tlu.spec import Multiclass, RuleName, Shape

TABLE_BITS = 6
PLAIN = Shape(inputs=2)


@dataclass(frozen=True)
class Request:
    """Each default is a function of this, and of the choices made before it."""

    options: TrainingOptions
    """with their preset"""
    summary: Summary
    saved: Model | None = None
    board: CoreSettings | None = None
    keep_core: bool = False

    @property
    def before(self) -> CoreSettings | None:
        """The core that there already is, if any."""
        return self.board or (self.saved.settings if self.saved else None)

    @property
    def kept(self) -> CoreSettings | None:
        """That core, unless its formats and its rate may change to suit new rows."""
        return self.before if self.board or self.keep_core or not self.summary.data else None

    @property
    def rule(self) -> RuleName:
        usual: RuleName = "delta" if self.summary.sizes.regress else "perceptron"
        return self.options.rule or (self.before.rule if self.before else usual)

    @property
    def batch(self) -> int:
        if self.options.batch == "all":  # a batch ends with its epoch, so a longer one is as good
            return max(self.summary.rows, self.board.batch if self.board else 1)
        return self.options.batch or (self.before.batch if self.before else 1)

    @cached_property
    def shape(self) -> Shape:
        """It needs no work on the rows, so an impossible size is refused at once."""
        options, data = self.options, self.summary.data
        asked = options.given() | self.summary.sizes.given() | {"multiclass": self._multiclass}
        if data:
            asked["regress"] = self.summary.sizes.regress
        usual = self.before.shape if self.before else PLAIN
        sizes: dict[str, Any] = {
            name: asked.get(name, getattr(usual, name)) for name in Shape.names()
        }
        if sizes["tables"]:
            sizes["table_bits"] = sizes["table_bits"] or TABLE_BITS
        elif options.table_bits or options.wiring_seed is not None:
            field = "table_bits" if options.table_bits else "wiring_seed"
            raise OptionError(field, f"goes with {spelled('tables')}")
        if options.target_format and not sizes["regress"]:
            raise OptionError("target_format", "goes with regression, and not with classes")

        shape = Shape(**sizes)
        cells = len(data.x) * (shape.active_weights + shape.units) if data else 0
        if cells > (most := limits.TABLE_CELLS if shape.tables else limits.CELLS):
            raise InputError(
                f"the rows' features and nets are {cells:,} values; the limit is {most:,}"
            )
        return shape

    @property
    def _multiclass(self) -> Multiclass:
        """Training uses the joint rule, unless each unit has to give an output of its own."""
        options, before, delta = self.options, self.before, self.rule == "delta"
        if options.multiclass:
            return options.multiclass
        if before:
            return "ovr" if before.multiclass == "joint" and delta else before.multiclass
        alone = delta or options.threshold is not None or options.tie is not None
        return "joint" if self.summary.for_training and not alone else "ovr"
