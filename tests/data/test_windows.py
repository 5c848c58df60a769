"""Loading a log of successive samples, for a core that looks at a window of them."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from tests.data.test_columns import table
from tlu.data import load, load_like
from tlu.errors import InputError

WINDOW = 8
LOGS = {
    "one long run of each state": np.repeat([0, 1, 2], [600, 300, 100]).tolist(),
    "a few runs of each state": np.repeat([0, 1, 2] * 4, 100).tolist(),
    "a label on every tenth row": [n // 200 % 3 if n % 10 == 9 else "" for n in range(1200)],
    "labels that change at every row": [n % 3 for n in range(1200)],
}


@pytest.mark.parametrize("exact", [False, True])
def test_a_row_without_a_label_stays(save, exact):
    path = save(table(a=[5, 6, 7, 8], label=["", "up", "?", "down"]))
    schema, rows, _ = load(path, window=2, exact=exact)
    for each in (rows, load_like(schema, path, labelled=True, window=2, exact=exact)):
        assert each.x.tolist() == [[5], [6], [7], [8]]
        assert each.labelled.tolist() == [False, True, False, True]
        assert each.y[each.labelled].tolist() == [[1], [0]]
    assert load(path)[1].labelled is None


@pytest.mark.parametrize("log", LOGS)
@pytest.mark.parametrize("seed", range(3))
def test_holdout_takes_unbroken_stretches_of_each_state(save, log, seed):
    labels = LOGS[log]
    path = save(table(time=range(1, len(labels) + 1), label=labels))
    _, training, test = load(path, window=WINDOW, holdout=0.3, seed=seed)

    samples, counts = [], []
    for rows in (training, test):
        times = np.concatenate([np.arange(1 - WINDOW, 0) + 1, rows.x[:, 0].astype(int)])
        windows = sliding_window_view(times, WINDOW)[rows.labelled]
        assert (np.diff(windows) == 1).all()
        assert rows.y[rows.labelled, 0].tolist() == [labels[end - 1] for end in windows[:, -1]]
        samples.append(set(windows.flat))
        counts.append(np.bincount(rows.y[rows.labelled, 0], minlength=3))
    assert samples[0].isdisjoint(samples[1])
    assert counts[1] / sum(counts) == pytest.approx([0.3] * 3, abs=0.08)
    assert sum(counts).sum() > 0.8 * sum(label != "" for label in labels)


def test_a_regression_holds_out_one_stretch(save):
    path = save(table(time=range(100), label=np.linspace(0, 1, 100)))
    test = load(path, regress=True, window=WINDOW, holdout=0.3)[2]
    assert test.x[:, 0].tolist() in (list(range(30)), list(range(70, 100)))


def test_a_log_too_short_for_its_windows_is_refused(save):
    path = save(table(time=range(30), label=[""] * 14 + [0] + [""] * 14 + [1]))
    with pytest.raises(InputError, match="in windows of 25, leaves"):
        load(path, window=25, holdout=0.3)
