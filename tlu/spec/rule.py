"""How a core learns."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, get_args

from tlu import limits
from tlu.errors import OptionError, spelled

RuleName = Literal["perceptron", "delta", "hebb"]
LEVELS = (Fraction(-1), Fraction(1))


@dataclass(frozen=True, kw_only=True)
class Rule:
    """The perceptron rule, the delta rule or Hebb's, with its constants as real values."""

    name: RuleName = "perceptron"
    rate: Fraction = Fraction(1)
    margin: Fraction | None = None
    fixed_bias: bool = False
    levels: tuple[Fraction, Fraction] = LEVELS
    """The nets that the delta rule aims at, for outputs 0 and 1."""
    batch: int = 1
    decay: int | None = None
    """Epochs between halvings of the rate."""
    max_shift: int = 0
    """The most halvings, from `decay` and a row's `shift` together."""
    reversible: bool = False
    """Whether a row can ask for its update to be applied the wrong way."""

    def __post_init__(self) -> None:
        if self.name not in get_args(RuleName):
            raise OptionError("rule", f"is perceptron, delta or hebb, not {self.name!r}")
        if self.rate <= 0:
            raise OptionError("rate", f"must be above 0, not {float(self.rate):g}")
        limits.require_option("batch", self.batch, 1, limits.ROWS)
        limits.require_option("max_shift", self.max_shift, 0, 31)
        if self.decay is not None:
            limits.require_option("decay", self.decay, 1, limits.EPOCHS)
            if not self.max_shift:
                raise OptionError("decay", f"needs a {spelled('max_shift')} of 1 or more")
        if self.margin is not None and self.margin < 0:
            raise OptionError("margin", f"cannot be negative, and is {float(self.margin):g}")
        if self.margin is not None and self.name != "perceptron":
            raise OptionError(
                "margin", f"belongs to the perceptron rule, not to {spelled('rule', self.name)}"
            )

    @property
    def is_delta(self) -> bool:
        return self.name == "delta"

    @property
    def is_hebb(self) -> bool:
        return self.name == "hebb"
