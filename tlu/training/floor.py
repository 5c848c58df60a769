"""Setting the floor, so that about a given share of new rows is unknown.

A row that was taught scores higher than a new one. So the scores come from cross-validation in the
golden model: each fold is scored by weights that learned from the other folds.
"""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from tlu.data import Dataset, holdout
from tlu.defaults import Settled
from tlu.errors import spelled
from tlu.golden_model import classes
from tlu.machine import Rows
from tlu.training import loop
from tlu.training.examples import examples_for
from tlu.training.machines import open_machines

FOLDS = 5
"""Under hebb, whose training is one pass, each stretch is a fold."""
STRETCHES = 20
"""In a series a row's neighbours are nearly that row, so they must go into its fold."""


def with_floor(settled: Settled, data: Dataset) -> Settled:
    model, plan = settled.model, settled.plan
    if not plan.reject:
        return settled
    core, rows, *_ = examples_for(model, data)
    count = STRETCHES if core.rule == "hebb" else FOLDS
    folds = holdout.stretch_numbers(rows.target[:, 0], STRETCHES) % count
    nets, all_epochs = [], count * plan.epochs
    for fold in np.unique(folds):
        new, taught = (Rows(rows.x[k], rows.target[k]) for k in (folds == fold, folds != fold))
        with open_machines(core, "golden", rows=len(rows.x), epochs=all_epochs) as machines:
            if len(taught.x):
                loop.train(machines.golden, taught, plan, golden=machines.golden)
            nets.append(machines.golden.look(new).nets)
    scores = np.sort(classes.scores(core.spec, np.vstack(nets)))
    shares = np.searchsorted(scores, scores) / len(scores)  # that each would reject, as the floor
    nearest = np.abs(shares - plan.reject).argmin()
    settings = replace(model.settings, floor=Fraction(int(scores[nearest]), core.spec.net_one))
    notes = settled.notes
    if shares[nearest] < plan.reject / 2 and scores[nearest] == scores[-1] and core.rule == "hebb":
        notes += (
            f"Most rows have the top score, so only about {shares[nearest]:.1%} will be unknown; "
            f"{spelled('weight_format', 'Q8.0')} tells them apart.",
        )
    return replace(settled, model=replace(model, settings=settings), notes=notes)
