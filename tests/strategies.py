"""Hypothesis strategies for cores, and seeded stimulus for any core."""

import random
from dataclasses import replace
from fractions import Fraction

import numpy as np
from hypothesis import reject
from hypothesis import strategies as st

from tlu.build.choice import DEEPEST_PIPELINE
from tlu.errors import InputError
from tlu.machine import Rows, in_order
from tlu.settings import CoreSettings, RawInput
from tlu.spec.formats import Code, Format
from tlu.spec.stages import Comparison, Frame, Kernel, Tables

JOINT = {"multiclass": "joint", "threshold": Fraction(0), "tie": 0}
WITH_TABLES = {"degree": 1, "batch": 1, "fixed_bias": False}
WITH_TABLES |= dict.fromkeys(("pipeline", "lookahead", "logic_multipliers"))
HEBB = {"rule": "hebb", "rate": 1, "margin": None, "decay": None, "threshold": 0, "tie": 0}
HEBB |= {"nodes": 1, "target_format": None}
TABLE_SHAPES = st.tuples(st.integers(1, 11), st.integers(1, 2), st.integers(0, 99))

FRAME_SHAPES = st.tuples(st.integers(2, 5), st.integers(1, 4), st.integers(0, 99))


def formats(base=2):
    widths = st.integers(2, 10) | st.sampled_from([16, 33, 70])
    return widths.flatmap(
        lambda width: st.builds(
            Format, st.just(width), st.integers(0, width - 1 if base == 2 else 2), st.just(base)
        )
    )


def small_fractions(low, high):
    return st.fractions(low, high, max_denominator=10)


@st.composite
def options(draw):
    """Keyword arguments for `CoreSettings`. Some of them make no core."""
    rule = draw(st.sampled_from(["perceptron", "delta"]))
    base = draw(st.sampled_from([2, 2, 10])) if rule == "perceptron" else 2
    inputs = draw(st.integers(1, 4))
    chosen = {
        "inputs": inputs,
        "rule": rule,
        "input_format": draw(formats(base)),
        "weight_format": draw(formats(base)),
        "rate": draw(st.sampled_from([1, 1, 3, "1/2", "1/10", "3/64"]).map(Fraction)),
        "threshold": draw(st.just(Fraction(0)) | small_fractions(-2, 2)),
        "tie": draw(st.integers(0, 1)),
        "fixed_bias": draw(st.booleans()),
        "degree": draw(st.sampled_from([1, 1, 1, 2, 3] if inputs < 3 else [1])),
        "batch": draw(st.sampled_from([1, 1, 1, 2, 5])),
        "logic_multipliers": draw(st.sampled_from([None, False, True])),
        "reversible": draw(st.booleans()),
        "counter_width": draw(st.sampled_from([32, 32, 2])),
    }
    outputs = [
        {},
        {"nodes": 2},
        {"classes": 3},
        {"classes": 4},
        {"classes": 3, "multiclass": "ovo"},
    ]
    if rule == "delta":
        outputs += [{"target_format": Format(6, 0), "nodes": nodes} for nodes in (1, 2)]
    else:
        if not (chosen["threshold"] or chosen["tie"]) or draw(st.booleans()):
            outputs += [JOINT | {"classes": classes} for classes in (3, 5)]
        chosen["margin"] = draw(st.none() | st.just(Fraction(0)) | small_fractions(0, 4))
    chosen |= draw(st.sampled_from(outputs))
    chosen |= draw(st.sampled_from([{}, {"max_shift": 2}, {"max_shift": 3, "decay": 2}]))
    chosen |= draw(
        st.fixed_dictionaries({"pipeline": st.integers(1, DEEPEST_PIPELINE[rule])})
        | st.just({})
        | st.fixed_dictionaries({"lanes": st.integers(1, 7)})
        | st.fixed_dictionaries(
            {"pipeline": st.integers(2, 6), "lookahead": st.just(rule != "delta")}
        )
    )
    if draw(st.integers(0, 3)) == 3:
        code = Code(draw(st.sampled_from([3, 8, 12])), draw(st.booleans()))
        offsets = st.integers(code.lowest, code.highest)
        gains = st.builds(lambda n, k: Fraction(n, 1 << k), st.integers(1, 99), st.integers(0, 14))
        chosen["raw_input"] = RawInput(
            code, *(draw(st.tuples(*[s] * inputs)) for s in (offsets, gains))
        )
    if chosen["degree"] < 3:
        chosen["window"] = draw(st.sampled_from([1, 1, 1, 2, 3 if chosen["degree"] == 1 else 1]))
    size, held = inputs * chosen.get("window", 1), chosen["input_format"]
    if size == inputs and draw(st.integers(0, 3)) == 3:
        chosen["frame"] = frame(inputs, held, *draw(FRAME_SHAPES))
        chosen["optimize"] = draw(st.sampled_from([None, "area"]))
        size, held = len(chosen["frame"].kernels), chosen["frame"].format
    if draw(st.integers(0, 2)) == 2:
        chosen |= WITH_TABLES | {"lanes": draw(st.none() | st.integers(1, 3))}
        chosen["tables"] = tables(size, held, *draw(TABLE_SHAPES))
        if draw(st.booleans()):
            chosen |= HEBB | {"classes": draw(st.integers(1, 4))}
    if not chosen.get("target_format"):
        chosen["floor"] = draw(st.none() | small_fractions(0, 6))
    return chosen


def frame(inputs, held, length, count, seed=0):
    """Kernels of every kind, and counts that are rounded if the frame is long enough."""
    rng = random.Random(seed)
    kernels = (
        Kernel(
            channel=rng.randrange(inputs),
            lags=tuple(rng.randrange(rng.choice([2, length])) for _ in range(rng.randint(0, 3))),
            threshold=rng.choice([threshold] * 6 + [4 * held.lowest, -4 * held.lowest]),
            centre=rng.choice([0, length, rng.randint(0, length)]),
        )
        for threshold in values(rng, held, 1, count)[0].tolist()
    )
    return Frame(length, tuple(kernels), scale=rng.choice([0, length.bit_length()]))


def tables(inputs, held, count, bits, seed=0):
    """Wiring of every kind, with thresholds that extreme, tiny and ordinary inputs all meet."""
    rng = random.Random(seed)
    thresholds = values(rng, held, 1, count * bits)[0].tolist()
    wiring = (
        Comparison(rng.randrange(inputs), rng.choice([-1, 0, 1]), rng.randrange(inputs), threshold)
        for threshold in thresholds
    )
    return Tables(bits, tuple(wiring))


@st.composite
def cores(draw):
    try:
        settings = CoreSettings(**draw(options()))
    except InputError:
        reject()
    if draw(st.booleans()):
        return settings
    rng = random.Random(draw(st.integers(0, 99)))
    start = values(rng, settings.weight_format, settings.spec.units, settings.spec.weights_per_unit)
    return replace(settings, init=tuple(map(tuple, start.tolist())))


def values(rng, held, rows, columns):
    """Extreme, tiny and ordinary raw values of a format."""

    def one():
        tiny = max(held.lowest, min(rng.randint(-1, 1), held.highest))
        ordinary = rng.randint(held.lowest, held.highest)
        return rng.choice([held.lowest, held.highest, tiny, tiny, ordinary, ordinary])

    return np.array([[one() for _ in range(columns)] for _ in range(rows)], object)


def stimulus(settings, count, seed=0):
    """Rows, and a schedule that uses every control input."""
    rng, generator = random.Random(seed), np.random.default_rng(seed)
    if settings.target_format:
        target = values(rng, settings.target_format, count, settings.nodes)
    else:
        indices = 1 << settings.spec.outputs.class_bits
        target = generator.integers(0, indices, (count, settings.nodes))
    schedule = in_order(count, learn=True)
    schedule["learn"] = generator.random(count) < 0.85
    schedule["last"] = generator.random(count) < 0.15
    schedule["reverse"] = generator.random(count) < 0.2
    schedule["shift"] = generator.integers(0, 1 << settings.max_shift.bit_length(), count)
    schedule["shift"] *= generator.random(count) < 0.5
    return Rows(values(rng, settings.spec.inputs.format, count, settings.inputs), target), schedule
