"""Chooses the rows to hold out."""

import numpy as np

from tlu.errors import InputError
from tlu.seeds import stream


def held_out(labels: np.ndarray, fraction: float | None, seed: int) -> np.ndarray:
    """Mark that fraction of each label's rows, leaving it at least one row to train on."""
    if fraction is None:
        return np.zeros(len(labels), bool)
    strata = np.unique(labels, axis=0, return_inverse=True)[1].ravel()
    sizes = np.bincount(strata)
    # Rounding the running total keeps both each share and their sum within a row of the ideal.
    quotas = np.diff(np.rint(sizes.cumsum() * float(fraction)), prepend=0).clip(max=sizes - 1)
    if not quotas.any():
        raise InputError(f"--holdout {fraction} of {len(strata):,} rows leaves none to test on")
    shuffled = np.lexsort((stream(seed, "holdout").random(len(strata)), strata))
    rank_in_stratum = np.arange(len(strata)) - np.repeat(sizes.cumsum() - sizes, sizes)
    held = np.empty(len(strata), bool)
    held[shuffled] = rank_in_stratum < np.repeat(quotas, sizes)
    return held
