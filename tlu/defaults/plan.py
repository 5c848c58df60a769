"""How to go through the rows, and when to stop."""

from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from tlu.defaults.request import Request
from tlu.defaults.wiring import FEW_ROWS
from tlu.errors import OptionError
from tlu.options import TrainingOptions
from tlu.options.parsing import Noise
from tlu.settings import CoreSettings

ANOMALY_REJECT = 0.01
MOST_EPOCHS = 1000
DELTA_MOST_ROWS = 10_000_000
"""Columns that nearly cancel take the delta rule millions of rows, however few the file has."""
TABLES_MOST_ROWS = 1_000_000
"""Tables go on fitting their training rows better, noise and all, after new rows stop gaining."""


class Candidate(NamedTuple):
    """A smaller margin for training to try, and the patience that its small steps need."""

    margin: Fraction
    patience: int | None


@dataclass(frozen=True, kw_only=True)
class Plan:
    epochs: int = MOST_EPOCHS
    stops_early: bool = True
    """Whether training may end before `epochs`: on convergence, or when the weights repeat."""
    patience: int | None = None
    """If given, it also ends when so many epochs bring no progress."""
    shuffle: bool = False
    resample: bool = False
    balance: bool | tuple[float, ...] = False
    """Whether an epoch presents every class equally often, or else a weight for each one's rows."""
    noise: Noise = Noise()
    keep_best: bool = False
    seed: int = 0
    shift: int = 0
    """Halvings of the rate that earlier training has already made."""
    stable_rate: Fraction | None = None
    """If the delta rule's rate is high enough to diverge on these rows: one that is not."""
    candidate: Candidate | None = None
    may_widen_weights: bool = False
    """Whether training starts again with a wider format if a weight saturates."""
    reject: float | None = None
    """The share of new rows to set the floor for."""

    @property
    def same_every_epoch(self) -> bool:
        return not (self.shuffle or self.resample or self.noise)


def choose_plan(
    request: Request, settings: CoreSettings, stable_rate: Fraction, finer_margin: Fraction | None
) -> Plan:
    options, rows, on_board = request.options, request.summary.rows, bool(request.board)
    if options.balance and (settings.spec.regression or settings.nodes > 1):
        raise OptionError("balance", "needs the classes of one target")
    hebb = settings.rule == "hebb"
    needs_floor = settings.classes == 1 and options.floor is None and not request.saved
    # A board scores by counting wrong rows, and has no room for a second copy of tables.
    can_keep_best = not (on_board and (settings.spec.regression or settings.tables))
    patience = None if on_board or options.epochs is not None else options.patience
    if patience == "auto":  # tables gain from a wider margin after every training row is right
        patience = None if settings.tables else _patience(options, settings, rows)
    more_patience = patience
    if patience and options.patience == "auto":
        more_patience = max(patience, min(200, 300_000 // rows))
    return Plan(
        epochs=most_epochs(request),
        stops_early=options.epochs is None and not hebb,
        patience=patience,
        shuffle=bool(options.shuffle),
        resample=options.resample,
        balance=options.balance,
        noise=options.noise or Noise(),
        keep_best=options.keep == "best" and can_keep_best and not hebb,
        seed=options.seed or 0,
        stable_rate=stable_rate
        if settings.rule == "delta" and settings.rate > stable_rate
        else None,
        may_widen_weights=not (request.unchangeable or options.weight_format or settings.tables),
        candidate=Candidate(finer_margin, more_patience) if finer_margin else None,
        reject=options.reject or (ANOMALY_REJECT if needs_floor else None),
    )


def most_epochs(request: Request) -> int:
    options, shape, rule = request.options, request.shape, request.rule
    rows = request.summary.rows
    if options.epochs is not None:
        return options.epochs
    if rule == "hebb":
        return 1
    if shape.tables and (rule == "delta" or rows < FEW_ROWS):
        return 20
    if shape.tables:
        return min(40, max(12, TABLES_MOST_ROWS // rows))
    chosen_rate = options.rate is None and options.batch in (None, 1)
    if rule == "delta" and chosen_rate and shape.degree == 1:
        return max(MOST_EPOCHS, DELTA_MOST_ROWS // max(rows, 500))
    return MOST_EPOCHS


def _patience(options: TrainingOptions, settings: CoreSettings, rows: int) -> int:
    # Few rows make an epoch a short look at the problem, so they get more of them.
    patience = max(10, 400 // rows, 2 * (settings.decay or 0))
    # Under the wide margin that is chosen for them, weights grow slowly and accuracy wanders.
    if options.margin == "auto" and settings.margin:
        return max(patience, min(20, 60_000 // rows))
    return patience
