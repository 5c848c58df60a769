"""Adder graphs, worked through with Python's integers."""

import numpy as np
import pytest

from tlu.hdl.frozen.adder_graph import AdderGraph, can_share

needs_da4ml = pytest.mark.skipif(not can_share(), reason="needs da4ml")


def sums(graph, x):
    values = list(x)
    for node in graph.nodes[len(x) :]:
        values.append(sum(term.factor * values[term.node] for term in node.operands))
    return [term.factor * values[term.node] if term else 0 for term in graph.sums]


@pytest.mark.parametrize("shared", [False, pytest.param(True, marks=needs_da4ml)])
@pytest.mark.parametrize(
    ("shape", "bits"), [((1, 1), 3), ((3, 4), 11), ((2, 5), 19), ((2, 3), 40), ((18, 70), 2)]
)
def test_it_gives_the_weighted_sums(shared, shape, bits):
    rng = np.random.default_rng(bits)
    weights = rng.integers(-(1 << bits), 1 << bits, shape).astype(object)
    weights[1:2] = weights[:, 2:3] = 0
    x = rng.integers(-999, 999, shape[1]).astype(object)
    assert sums(AdderGraph(weights.tolist(), shared=shared), x) == (weights @ x).tolist()


@needs_da4ml
def test_sharing_saves_adders():
    assert [AdderGraph([[7, 7]], shared=shared).adders for shared in (False, True)] == [3, 2]
