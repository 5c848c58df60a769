"""What becomes of each column: numbers, categories, labels, or nothing."""

from fractions import Fraction

import numpy as np
import pytest

from tests.data.reading import load, table, values
from tlu import limits
from tlu.errors import InputError


def test_text_is_encoded_and_missing_numbers_stay_missing(save):
    text = table(
        a=[1, "?", 7, 2, 9], b=["red", "blue", " NA", "red ", "tan"], label=[0, 1, 0, 1, ""]
    )
    schema, rows, held = load(save(text))
    assert schema.feature_names == ("a", "b=red")
    assert values(rows) == [[1, 1], [None, 0], [7, 0.5], [2, 1]]
    assert (rows.x.dtype, rows.y.dtype, held) == (np.float64, np.int64, None)
    assert rows.x.flags.c_contiguous
    assert rows.notes == (
        "left out 1 row without a label, from line 6",
        "encoded 'b' as 0 or 1",
        "filled 1 missing value in column 'b' with 0.5, halfway between its two values",
    )


@pytest.mark.parametrize("cell", ["oops", "1_2", "Ⅳ", "1.2.3", "inf", "-1e999999999", "1e101"])
@pytest.mark.parametrize("exact", [False, True])
def test_bad_cell_is_named(save, cell, exact):
    with pytest.raises(
        InputError, match=f"line 3, column 'a': '{cell}' is (not a number|infinite|past)"
    ):
        load(save(table(a=[1, cell, 3, 4])), exact=exact)


def test_categorical_overrides(save):
    path = save(table(a=[2, "5more", "2.0", 10], b=[10, 9, 9, 10]))
    names = load(path, categorical=["a", "2"])[0].feature_names
    assert names == ("a=10", "a=2", "a=5more", "b=10")


def test_units_are_not_categories(save):
    with pytest.raises(InputError, match=r"line 2, column 'a': '0\.5 cm' is not a number"):
        load(save(table(a=[f"{n}.5 cm" for n in range(5)], b=range(5))))
    assert len(load(save(table(a=["1st", "2nd", "3rd", "21st"] * 2)))[0].feature_names) == 4


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("Id", range(1, 61), "numbers the rows"),  # Kaggle's Iris
        ("PassengerId", range(60, 0, -1), "numbers the rows"),  # Titanic, as are the next two
        ("name", [f"Person {n}" for n in range(60)], "differs in nearly every row"),
        ("ticket", [n if n % 5 < 3 else f"PC {n}" for n in range(60)], "nearly every row"),
        ("time", [f"2024-01-01 10:{n:02}" for n in range(60)], "differs in nearly every row"),
        ("notes", [""] * 60, "is empty"),  # Kaggle's breast cancer set
    ],
)
def test_left_out(save, name, cells, reason):
    schema, rows, _ = load(save(table(**{name: cells}, a=range(60))))
    assert schema.feature_names == ("a",)
    assert reason in rows.notes[0]


@pytest.mark.parametrize(
    ("name", "cells"), [("dose", [1, 2, 3]), ("acid", [1, 2, 3]), ("id", [2, 1, 2])]
)
def test_counting_feature_is_kept(save, name, cells):
    schema, rows, _ = load(save(table(**{name: cells})))
    assert (schema.feature_names, rows.notes) == ((name,), ())


def test_unnamed_id_is_kept_with_a_note(save):
    """Both of UCI's Wisconsin files start with one."""
    rows = load(save("".join(f"{n},5,{n % 2}\n" for n in range(30))))[1]
    assert rows.x.shape == (30, 2)
    assert "--ignore 1" in rows.notes[0]


def test_exact_values(save):
    text = table(id=[1, 2], a=["0.1234567890123456789", "-9.2828e-06"], b=["x", "y"])
    _, rows, _ = load(save(text), exact=True)
    assert values(rows) == [
        [1, Fraction(1234567890123456789, 10**19), 1, 0],
        [2, Fraction(-92828, 10**10), 0, 1],
    ]
    assert {type(value) for value in rows.x.flat} == {Fraction}
    assert "--ignore 1" in rows.notes[0]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"a": [1, "?"]}, r"line 3, column 'a': '\?' is a missing value"),
        ({"a": [1, 2], "b": ["", ""]}, "line 2, column 'b': the empty cell is missing"),
        ({"a": [1, 2, 3], "label": [0, 1, "NA"]}, "line 4, column 'label': 'NA' is a missing"),
        ({"a": "pqrs", "b": range(4)}, "nearly every row: use --ignore 1"),
        ({"a": [1, "1e-999999999"]}, "line 3.* cannot be held exactly"),
        ({"a": [1, "1e-101"]}, "line 3.* cannot be held exactly"),
    ],
)
def test_exact_drops_and_fills_nothing(save, columns, message):
    with pytest.raises(InputError, match=message):
        load(save(table(**columns)), exact=True)


@pytest.mark.parametrize(
    ("labels", "classes", "y"),
    [
        (["10", "+9", "9.0", "1e1"], ("9", "10"), [1, 0, 0, 1]),
        (["-0", "0.50", "0", ".5"], ("0", "0.5"), [0, 1, 0, 1]),
        (["yes ", " no", "yes", "no\u00a0"], ("no", "yes"), [1, 0, 1, 0]),
    ],
)
def test_classes(save, labels, classes, y):
    schema, rows, _ = load(save(table(a=range(4), label=labels)))
    assert (schema.classes, rows.y[:, 0].tolist()) == ((classes,), y)


def test_likely_slips_are_noted(save):
    text = table(a=["red", "Red", "red", "tan"] * 4, label=["no"] * 8 + ["yes"] * 7 + ["yse"])
    assert load(save(text), header=True)[1].notes == (
        "line 17, column 'label': 'yse' is a class of one row",
        "took 'red', 'Red' in column 'a' as one value",
        "encoded 'a' as 0 or 1",
    )


def test_several_targets_in_the_order_given(save):
    path = save(table(p="nyy", a=[5, 6, 7], b=[1, 2, 3], label=[1, 1, 0]))
    schema, rows, _ = load(path, target=["LABEL", "1"], ignore=["b"])
    assert (schema.target_names, schema.classes) == (("label", "p"), (("0", "1"), ("n", "y")))
    assert (values(rows), rows.y.tolist()) == ([[5], [6], [7]], [[1, 0], [1, 1], [0, 1]])


def test_default_target_is_the_last_column_not_ignored(save):
    assert load(save(table(a=[5, 6], b="xy")), ignore=["label"])[0].target_names == ("b",)


def test_regression(save):
    path = save(table(a=[1, 2, 3], label=[0.1, 0.7, 2.5]))
    schema, rows, _ = load(path, regress=True)
    assert (schema.classes, rows.y.tolist()) == ((), [[0.1], [0.7], [2.5]])
    assert load(path, regress=True, exact=True)[1].y[0, 0] == Fraction(1, 10)
    assert load(path, categorical=["label"])[0].classes == (("0.1", "0.7", "2.5"),)


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"a": [1, 2], "label": ["cat", "cat"]}, {}, "only one class, 'cat'"),
        ({"a": [1, 2], "label": ["", ""]}, {}, "no row has a label"),
        ({"a": [1, 2, 3], "label": [0, 1, "x"]}, {}, "line 4, column 'label': 'x' is not a number"),
        ({"a": [1, 2, 3], "label": [0, 1, "inf"]}, {}, "line 4.* is infinite"),
        ({"a": "xy" * 10, "label": range(20)}, {}, "20 different values.*--target 1; --regress"),
        ({"a": range(300), "label": range(300)}, {"categorical": ["2"]}, "limit of 256 classes"),
        ({"a": [1, 2], "label": "xy"}, {"regress": True}, "line 2.*'x' is not a number"),
        ({"a": [1, 2, 3], "b": "xyz"}, {"target": ["b", "label"]}, "needs two classes"),
        ({"a": [1, 2]}, {"target": ["z"]}, "--target 'z' is not a column.*'a', 'label'"),
        ({"a": [1, 2]}, {"ignore": ["0"]}, "--ignore '0' .* from 1 to 2"),
        ({"a": [1, 2], "b": [1, 2]}, {"target": ["a"], "ignore": ["1"]}, "both --target and"),
        ({"id": [1, 2]}, {}, "no column is left.*numbers the rows"),
        ({"a": range(limits.INPUTS + 1)}, {"categorical": ["a"]}, "'a' has 4,097 categories"),
        ({"a": [1, 2]}, {"holdout": 0.5}, "leaves none to test on"),
    ],
)
def test_refused(save, columns, options, message):
    with pytest.raises(InputError, match=message):
        load(save(table(**columns)), **options)


def test_holdout_is_stratified_seeded_and_in_order(save):
    path = save(table(a=range(101), label=[0] * 80 + [1] * 20 + [2]))
    _, training, held = load(path, holdout=0.3, seed=1)
    assert np.bincount(held.y[:, 0]).tolist() == [24, 6]
    assert sorted([*training.x[:, 0], *held.x[:, 0]]) == list(range(101))
    assert (np.diff(training.x[:, 0]) > 0).all()
    assert load(path, holdout=0.3, seed=1)[2].x.tolist() == held.x.tolist()
    assert load(path, holdout=0.3, seed=2)[2].x.tolist() != held.x.tolist()
    assert len(load(path, holdout=0.3, regress=True)[2].x) == 30


def test_nothing_is_fitted_on_held_out_rows(save):
    held = load(save(table(n=range(20))), holdout=0.7)[2].x[:, 0]
    a = [1000 if n in held else 1 for n in range(20)]
    b = ["new" if n in held else "old" for n in range(20)]
    schema, _, rows = load(save(table(a=a, b=b)), holdout=0.7)
    assert [feature.fill for feature in schema.features] == [None, "old"]
    assert values(rows) == [[1000, 0]] * 14
