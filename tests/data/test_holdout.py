"""Scores that hold in use: clocks are left out, and test rows are new to the model."""

import numpy as np
import pandas as pd
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from tests.data.reading import load, load_like, table
from tlu.data import load_dataframe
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
    path = save(table(x=range(1, len(labels) + 1), label=labels))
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


def test_a_short_regression_holds_out_one_stretch(save):
    path = save(table(x=range(100), label=np.linspace(0, 1, 100)))
    test = load(path, regress=True, window=WINDOW, holdout=0.3)[2]
    assert np.diff(test.x[:, 0]).tolist() == [1] * 29


def test_a_log_too_short_for_its_windows_is_refused(save):
    path = save(table(x=range(30), label=[""] * 14 + [0] + [""] * 14 + [1]))
    with pytest.raises(InputError, match="in windows of 25, leaves"):
        load(path, window=25, holdout=0.3)


NOISE = np.random.default_rng(0).normal(size=(3, 600)).round(3)
TAKES = np.arange(600) // 50


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("timestamp", np.arange(600) % 200 * 10),  # a logger that restarts
        ("millis", np.arange(600) * 20 + 5000),
        ("Time (s)", np.arange(600) / 50),
        ("t_ms", np.arange(600)),
        ("take_id", TAKES),
        ("trial", TAKES % 3),  # counted afresh for each class
        ("take", [f"take {n}" for n in TAKES]),
    ],
)
def test_a_clock_or_counter_is_left_out(save, name, cells):
    path = save(table(a=NOISE[0], **{name: cells}, label=TAKES // 3))
    schema, rows, _ = load(path)
    assert schema.feature_names == ("a",)
    assert f"{name!r}: it is a clock" in rows.notes[0]
    for options in ({"features": [name, "a"]}, {"regress": True}):
        assert [feature.name for feature in load(path, **options)[0].features] == ["a", name]

    frame = pd.DataFrame({"a": NOISE[0], name: cells})
    assert load_dataframe(frame, TAKES[:, None] % 2, ["y"], [[0, 1]])[0].feature_names == ("a",)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        *((name, TAKES) for name in ("age", "hours", "cycle", "reaction_time", "body mass index")),
        ("time", NOISE[1]),
        ("time", np.repeat(["lunch", "dinner"], 300)),
    ],
)
def test_a_measurement_is_no_clock(save, name, cells):
    assert len(load(save(table(a=NOISE[0], **{name: cells})))[0].features) == 2


def test_features_are_exactly_the_inputs(save):
    path = save(table(id=range(4), name="pqrs", label=[0, 1, 0, 1], a=range(4), b=range(4)))
    schema = load(path, features=["b", "a", "id", "name"])[0]
    assert [feature.name for feature in schema.features] == ["id", "name", "a", "b"]
    assert schema.target_names == ("label",)
    with pytest.raises(InputError, match="'a' is given to both --features and --ignore"):
        load(path, features=["a"], ignore=["a"])


def drifting(labels):
    a, b = NOISE[:2].cumsum(axis=1)
    return table(row_at=range(600), a=a, b=b, c=NOISE[2], label=labels)


@pytest.mark.parametrize("labels", [TAKES // 6, TAKES % 2, NOISE[2] > 0])
@pytest.mark.parametrize("seed", range(3))
def test_a_series_gives_a_few_stretches_of_each_class(save, labels, seed):
    _, training, test = load(save(drifting(labels)), holdout=0.3, seed=seed)
    assert "unbroken stretches" in training.notes[0]
    for label in (0, 1):
        own = np.flatnonzero(labels == label)
        held = np.isin(own, test.x[:, 0])
        assert held.mean() == pytest.approx(0.3, abs=0.005)
        stretches = np.count_nonzero(np.diff(own[held]) > 12) + 1
        assert 2 <= stretches <= 5


def test_the_guess_at_a_series_can_be_overruled(save):
    test = load(save(drifting(TAKES % 2)), holdout=0.3, series=False)[2]
    assert np.count_nonzero(np.diff(test.x[:, 0]) > 1) > 100
    notes = load(save(table(a=NOISE[0])), holdout=0.3, series=True)[1].notes
    assert notes == ("held out unbroken stretches of the series",)


SORTED = np.sort(NOISE[0])
GRID = np.indices((3, 4, 5, 10)).reshape(4, -1)


@pytest.mark.parametrize(
    ("columns", "regress"),
    [
        ({"a": NOISE[0] + 9 * (TAKES // 6), "label": TAKES // 6}, False),
        ({"a": SORTED}, False),
        ({"radius": SORTED, "area": np.exp(SORTED + NOISE[1] / 9)}, False),
        ({"a": SORTED + NOISE[1] / 9, "label": SORTED}, True),
        (dict(zip("abcd", GRID, strict=True)), False),
        ({"a": np.where(TAKES, NOISE[0], -999)}, False),
    ],
    ids=["by class", "by a column", "by size", "by the target", "a grid", "placeholders first"],
)
def test_sorted_rows_are_no_series(save, columns, regress):
    assert load(save(table(**columns)), holdout=0.3, regress=regress)[1].notes == ()


def test_the_points_of_spirals_are_no_series():
    assert load("spirals", holdout=0.3)[1].notes == ()


@pytest.mark.parametrize(
    "labels", [np.arange(600) % 2, TAKES // 6], ids=["mixed", "one class each"]
)
def test_groups_are_held_out_whole(save, labels):
    path = save(table(a=TAKES, label=labels, who=[f"p{n}" for n in TAKES]))
    schema, training, test = load(path, group="who", holdout=1 / 3)
    assert (schema.feature_names, schema.target_names) == (("a",), ("label",))
    assert set(training.x[:, 0]).isdisjoint(test.x[:, 0])
    assert np.bincount(test.y[:, 0]).tolist() == [100, 100]
    assert (training.starts, test.starts) == (tuple(range(0, 400, 50)), (0, 50, 100, 150))


def test_a_later_file_starts_afresh_with_each_group(save):
    schema = load(save(table(who=[7, 7, 8, 8], a=range(4))), group="who")[0]
    assert load_like(schema, save("a,who\n1,p\n2,q\n3,q\n4,p\n"), labelled=False).starts == (
        0,
        1,
        3,
    )
    assert load_like(schema, save("5,1,0\n6,2,?\n6,3,1\n"), labelled=True).starts == (0, 1)
    assert load_like(schema, save("a\n1\n2\n"), labelled=False).starts == (0,)


@pytest.mark.parametrize(
    ("who", "message"),
    [
        ([7, 7, 7, 7], "of the 1 group in column 'who' leaves none to test on"),
        ([7, "", 8, 8], "line 3, column 'who': the empty cell is missing"),
    ],
)
def test_groups_that_cannot_be_held_out(save, who, message):
    with pytest.raises(InputError, match=message):
        load(save(table(who=who, a=range(4))), group="who", holdout=0.5)


def test_each_stretch_under_a_window_has_a_start(save):
    for rows in load(save(drifting(TAKES // 6)), window=4, holdout=0.3)[1:]:
        assert rows.starts == (0, *(np.flatnonzero(np.diff(rows.x[:, 0]) > 1) + 1))


def test_a_saved_model_keeps_its_group_and_features(cli):
    rows = cli.csv([("who", "a", "b", "y"), *((n // 4, n % 2, n, n % 2) for n in range(12))])
    train = f"train {rows} --simulator golden"
    cli(f"{train} --group who --features a,b --save m.json")
    cli(f"{train} --group who --features a,b --model m.json")
    assert "--group a differs" in cli.error(f"{train} --group a --model m.json")
    assert "--features names fewer" in cli.error(f"{train} --features a --model m.json")
