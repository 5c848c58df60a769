import numpy as np
import pytest

from tlu.seeds import stream


def test_a_stream_repeats():
    assert stream(3, "holdout").random(5).tolist() == stream(3, "holdout").random(5).tolist()


@pytest.mark.parametrize("seed", [0, 1, 42])
def test_a_stream_shares_nothing_with_others_from_the_same_seed(seed):
    others = [
        stream(seed, "shuffle"),
        stream(seed + 1, "holdout"),
        np.random.default_rng(seed),
        *(np.random.default_rng([seed, k]) for k in range(200)),
        *np.random.default_rng(seed).spawn(200),
    ]
    ours = set(stream(seed, "holdout").random(100))
    assert all(ours.isdisjoint(other.random(100)) for other in others)
