"""Counting the Boolean functions that one unit can learn, by training the core on them.

A separable function becomes monotone once some inputs are negated, and each monotone one that
depends on `k` inputs stands for `2**k` such functions. So only the monotone ones are trained.
"""

import itertools

import numpy as np

from tlu import limits
from tlu.machine import Array, Machine, Rows, in_order
from tlu.settings import CoreSettings
from tlu.spec.formats import Format
from tlu.training.machines import open_machines

MOST_INPUTS = 5
NODES = 8
"""Functions that are trained side by side."""


def count_separable(inputs: int, simulator: str | None = None) -> int:
    limits.require_between("N", inputs, 0, MOST_INPUTS)
    tables = monotone_functions(inputs)
    # A core has at least one input, so a function of none gets one that stays 0.
    x = np.array([row or (0,) for row in itertools.product((0, 1), repeat=inputs)])
    settings = CoreSettings(
        inputs=x.shape[1],
        nodes=min(NODES, len(tables)),
        input_format=Format(2, 0),
        weight_format=Format(12, 0),
        pipeline=1,
    )
    groups = np.resize(tables, (-(-len(tables) // settings.nodes), settings.nodes, len(x)))
    with open_machines(settings, simulator, rows=len(x), epochs=len(groups) * len(x)) as machines:
        learned = np.concatenate(
            [_learnable(machines.checked, Rows(x, group.T)) for group in groups]
        )
    return sum(2 ** _inputs_used(table, inputs) for table in tables[learned[: len(tables)]])


def monotone_functions(inputs: int) -> Array:
    """Their truth tables. Raising the first input of one leads from a smaller one to a larger."""
    if inputs == 0:
        return np.array([[0], [1]], np.uint8)
    halves = monotone_functions(inputs - 1)
    low, high = np.nonzero((halves[:, None] <= halves[None, :]).all(axis=2))
    return np.hstack([halves[low], halves[high]])


def _inputs_used(table: Array, inputs: int) -> int:
    cube = table.reshape((2,) * inputs)
    return sum(bool(np.diff(cube, axis=k).any()) for k in range(inputs))


def _learnable(machine: Machine, rows: Rows) -> Array:
    """Train until the weights of every node have repeated. Those without a mistake converged."""
    machine.reset()
    epoch = in_order(len(rows.x), learn=True)
    undecided: dict[int, set[tuple[int, ...]]] = {k: set() for k in range(machine.settings.nodes)}
    while True:
        results = machine.run(rows, epoch)
        for node, weights in enumerate(map(tuple, machine.read_weights().tolist())):
            if weights in undecided.get(node, ()):
                del undecided[node]
            elif node in undecided:
                undecided[node].add(weights)
        if not undecided:
            return np.asarray((results.classes == rows.target).all(axis=0))
