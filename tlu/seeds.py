"""Gives every use of a seed a stream of random numbers of its own."""

import numpy as np


def stream(seed: int, use: str) -> np.random.Generator:
    """The generator for one use of `seed`, such as "holdout" or "shuffle".

    People make their data with `default_rng(seed)`. A split drawn from that same stream would
    follow the data's values, so the name of the use is mixed into the seed.
    """
    name = f"tlu {use}".encode()
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=tuple(name)))
