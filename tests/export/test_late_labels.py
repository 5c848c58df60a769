"""`tlu_learn_past`, and the manual's way to do the same with a bare core."""

import ctypes
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests.emitted import needs
from tests.export.test_c import KINDS
from tests.export.test_c_header import FRAMES, drive, library, written
from tests.late_labels import LateLabels
from tests.strategies import stimulus
from tlu.export.c import c_model
from tlu.golden_model import GoldenModel
from tlu.machine import Rows, in_order
from tlu.sim.pysim import PySimulator

pytestmark = [needs("cc"), pytest.mark.usefixtures("cli")]
WINDOWS = {"raw": KINDS["raw-window"], "tables": KINDS["tables"], "no-window": KINDS["joint"]}
USER = """
    #include "model.h"
    static tlu_state state;
    void init(void) { tlu_init(&state); }
    long long weight(int unit, int j) { return state.weights[unit][j]; }
    long long first_net(void) { return state.nets[0]; }
    #if TLU_TARGETS > 1
    int learn_past(int32_t *past, int *targets) { return tlu_learn_past(&state, past, targets); }
    #else
    int classify(int32_t *x) { return tlu_classify(&state, x); }
    int learn_past(int32_t *past, int target) { return tlu_learn_past(&state, past, target); }
    #endif
"""


def compiled(settings):
    Path("model.h").write_text(c_model(settings))
    user = ctypes.CDLL(library(USER))
    user.init()
    return user


def weights_of(user, settings):
    units, size = np.shape(settings.start_weights)
    return [[user.weight(unit, j) for j in range(size)] for unit in range(units)]


def as_int32(values):
    return np.ascontiguousarray(values, np.int32).tobytes()


@pytest.mark.parametrize("kind", WINDOWS)
def test_the_c_learns_an_earlier_window_and_leaves_the_stream_as_it_was(kind):
    settings = WINDOWS[kind]
    user, stream = compiled(settings), LateLabels(settings, 80)
    for k, sample in enumerate(stream.samples):
        assert user.classify(as_int32(sample)) == stream.classes[k]
        if lesson := stream.lessons.get(k):
            for no_class in (-1, settings.classes):
                assert not user.learn_past(as_int32(lesson.past), no_class)
            assert user.learn_past(as_int32(lesson.past), lesson.target)
    assert weights_of(user, settings) == stream.weights


@pytest.mark.parametrize("kind", ["frame", "frame-tables"])
def test_the_c_learns_an_earlier_frame_in_the_middle_of_another(kind):
    """The golden model is taught that frame just before the other begins."""
    settings = KINDS[kind]
    user, golden = compiled(settings), GoldenModel(settings, compiled=False)
    length = settings.frame.length
    frames = stimulus(settings, 2 * length * length)[0].x.reshape(length, 2, length, -1)
    for interrupted, (past, present) in enumerate(frames):
        targets = np.full((length, 1), interrupted % settings.classes)
        golden.run(Rows(past, targets), in_order(length, learn=True))
        nets, classes = golden.run(Rows(present, targets), in_order(length, learn=False))
        for k, sample in enumerate(present):
            if k == interrupted:
                assert user.learn_past(as_int32(past), int(targets[0, 0]))
            assert user.classify(as_int32(sample)) == (-2 if k < length - 1 else classes.item())
        assert user.first_net() == nets[0, 0]
    assert weights_of(user, settings) == golden.read_weights().tolist()


@pytest.mark.slow
@needs("iverilog")
def test_the_driver_learns_an_earlier_frame_only_between_two_others(tmp_path):
    drive(written(FRAMES, "wishbone"), "learns_an_earlier_frame_through_the_c_driver", tmp_path)


def test_several_targets_are_taught_together_or_not_at_all():
    settings = replace(KINDS["nodes"], window=2)
    user, past = compiled(settings), as_int32([[16, 0], [0, 32]])
    assert not user.learn_past(past, as_int32([1, 1, 2]))
    assert user.learn_past(past, as_int32([0, 1, 0]))
    assert weights_of(user, settings) == [[0] * 5, [0, 48, 24, 0, 24], [0] * 5]


@pytest.mark.slow
@needs("iverilog")
@pytest.mark.parametrize(("kind", "bus"), [("raw", "wishbone"), ("tables", "axi")])
def test_the_driver_does_the_same_through_a_bus(tmp_path, kind, bus):
    drive(written(WINDOWS[kind], bus), "learns_late_labels_through_the_c_driver", tmp_path)


@pytest.mark.parametrize("kind", ["raw", "tables"])
def test_a_bare_core_is_sent_the_earlier_window_and_then_the_present_one(kind):
    settings = WINDOWS[kind]
    stream, sent = LateLabels(settings, 16), []
    for k, sample in enumerate(stream.samples):
        sent.append((sample, 0, False, True))
        if lesson := stream.lessons.get(k):
            sent += [(earlier, 0, False, False) for earlier in lesson.past[:-1]]
            sent.append((lesson.past[-1], lesson.target, True, False))
            sent += [(later, 0, False, False) for later in lesson.present[1:]]
    x, targets, learn, result_counts = map(np.array, zip(*sent, strict=True))
    schedule = in_order(len(x), learn=False)
    schedule["learn"] = learn
    with PySimulator(settings) as core:
        classes = core.run(Rows(x, targets[:, None]), schedule).classes
        assert classes[result_counts, 0].tolist() == stream.classes
        assert core.read_weights().tolist() == stream.weights
