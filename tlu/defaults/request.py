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

HEBB_TABLES, TABLE_BITS, KERNELS = 128, 6, 256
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
    def existing(self) -> CoreSettings | None:
        """The core that there already is, if any."""
        return self.board or (self.saved.settings if self.saved else None)

    @property
    def unchangeable(self) -> CoreSettings | None:
        """The existing core, if its formats and its rate may not change to suit new rows."""
        return self.existing if self.board or self.keep_core or not self.summary.data else None

    @property
    def rule(self) -> RuleName:
        sizes = self.summary.sizes
        usual: RuleName = "hebb" if sizes.anomaly else "delta" if sizes.regress else "perceptron"
        return self.options.rule or (self.existing.rule if self.existing else usual)

    @property
    def batch(self) -> int:
        if self.options.batch == "all":  # a batch ends with its epoch, so a longer one is as good
            return max(self.summary.rows, self.board.batch if self.board else 1)
        return self.options.batch or (self.existing.batch if self.existing else 1)

    @cached_property
    def shape(self) -> Shape:
        """It needs no work on the rows, so an impossible size is refused at once."""
        options, data = self.options, self.summary.data
        asked = options.given() | self.summary.sizes.given() | {"multiclass": self._multiclass}
        if data:
            asked["regress"] = self.summary.sizes.regress
        if self.summary.sizes.anomaly:
            asked["classes"] = 1
        usual = self.existing.shape if self.existing else PLAIN
        if options.frame == "row":
            schema = self.summary.schema
            if not (schema or self.existing):
                raise OptionError("frame", "needs data to give its length: give a number", "row")
            asked["frame"] = schema.samples_per_line if schema else usual.frame
        sizes: dict[str, Any] = {
            name: asked.get(name, getattr(usual, name)) for name in Shape.names()
        }
        if self.rule == "hebb":
            sizes["tables"] = sizes["tables"] or HEBB_TABLES
        if sizes["tables"]:
            sizes["table_bits"] = sizes["table_bits"] or TABLE_BITS
        if sizes["frame"]:
            sizes["kernels"] = sizes["kernels"] or KERNELS
        self._require_stages(tables=bool(sizes["tables"]), frame=bool(sizes["frame"]))
        if options.target_format and not sizes["regress"]:
            raise OptionError("target_format", "goes with regression, and not with classes")

        shape = Shape(**sizes)
        rows = 0 if not data else self.summary.rows if shape.frame else len(data.x)
        cells = rows * max(shape.active_weights + shape.units, (shape.frame or 0) * shape.inputs)
        if cells > (most := limits.TABLE_CELLS if shape.tables else limits.CELLS):
            raise InputError(
                f"the rows' features and nets are {cells:,} values; the limit is {most:,}"
            )
        return shape

    def _require_stages(self, *, tables: bool, frame: bool) -> None:
        """Refuse the options that these stages, or their absence, leave with no meaning."""
        options = self.options
        goes_with = {
            "table_bits": (tables, spelled("tables")),
            "wiring_seed": (tables or frame, f"{spelled('tables')} or {spelled('frame')}"),
            "kernels": (frame, spelled("frame")),
            "channels": (options.frame == "row", spelled("frame", "row")),
        }
        for name, (is_there, stage) in goes_with.items():
            if getattr(options, name) is not None and not is_there:
                raise OptionError(name, f"goes with {stage}")
        if frame and (options.textbook or options.exact):
            name = "textbook" if options.textbook else "exact"
            raise OptionError(name, f"cannot go with {spelled('frame')}, which rounds its counts")

    @property
    def _multiclass(self) -> Multiclass:
        """Training uses the joint rule, unless each unit has to give an output of its own."""
        options, existing, delta = self.options, self.existing, self.rule == "delta"
        if self.rule == "hebb":
            return "hebb"
        if options.multiclass:
            return options.multiclass
        if existing:
            return "ovr" if existing.multiclass == "joint" and delta else existing.multiclass
        alone = delta or options.threshold is not None or options.tie is not None
        return "joint" if self.summary.for_training and not alone else "ovr"
