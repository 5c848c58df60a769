"""How to go through the rows, and when to stop."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from tlu.options import TrainingOptions
from tlu.parsing import Noise

MOST_EPOCHS = 1000


@dataclass(frozen=True, kw_only=True)
class Plan:
    epochs: int = MOST_EPOCHS
    stops_early: bool = True
    """Whether training may end before `epochs`: on convergence, or when the weights repeat."""
    stalls: bool = False
    """Whether it may also end when some epochs bring no progress."""
    shuffle: bool = False
    resample: bool = False
    noise: Noise = Noise()
    keep_best: bool = False
    seed: int = 0
    shift: int = 0
    """Halvings of the rate that earlier training has already made."""

    @classmethod
    def of(cls, options: TrainingOptions) -> Self:
        by_default = not options.textbook
        return cls(
            epochs=options.epochs or MOST_EPOCHS,
            stops_early=options.epochs is None,
            stalls=options.epochs is None and by_default,
            shuffle=by_default if options.shuffle is None else options.shuffle,
            resample=options.resample,
            noise=options.noise or Noise(),
            keep_best=by_default if options.keep is None else options.keep == "best",
            seed=options.seed or 0,
        )

    @cached_property
    def same_every_epoch(self) -> bool:
        return not (self.shuffle or self.resample or self.noise)
