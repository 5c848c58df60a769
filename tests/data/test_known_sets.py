"""The classics, scikit-learn's bundled sets, and public files as people receive them."""

import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from sklearn import datasets

from tests.data.reading import load, load_like, values
from tlu.errors import InputError

GATE = [[0, 0], [0, 1], [1, 0], [1, 1]]
HALF = Fraction(1, 2)


@pytest.mark.parametrize(
    ("name", "x", "y"),
    [
        ("and", GATE, [0, 0, 0, 1]),
        ("or", GATE, [0, 1, 1, 1]),
        ("nand", GATE, [1, 1, 1, 0]),
        ("xor", GATE, [0, 1, 1, 0]),
        ("worked-example", [[0, 0, 1], [1, 1, 1], [1, 0, 1], [0, 1, 1]], [0, 1, 1, 0]),
        (
            "homework",
            [[1, 0, 1], [1, HALF, 0], [1, Fraction(-2, 5), 1], [0, 1, HALF]],
            [0, 0, 1, 1],
        ),
    ],
)
def test_classics(name, x, y):
    schema, rows, _ = load(name, exact=True)
    assert (values(rows), rows.y[:, 0].tolist()) == (x, y)
    assert (schema.classes, rows.notes) == ((("0", "1"),), ())


@pytest.mark.parametrize("name", ["iris", "wine", "digits", "breast_cancer", "diabetes"])
def test_bundled(name):
    bundle = getattr(datasets, f"load_{name}")()
    schema, rows, _ = load(name, regress=name == "diabetes")
    assert np.array_equal(rows.x, bundle.data)
    assert np.array_equal(rows.y[:, 0], bundle.target)
    assert schema.feature_names == tuple(bundle.feature_names)


def test_a_file_wins_over_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "iris").write_text("5,0\n6,1\n")
    assert load("iris")[1].x.tolist() == [[5], [6]]


def test_start_up_stays_light(save):
    script = """
import sys
from tlu.data import load
load("xor"), load("iris")
assert not {"charset_normalizer", "polars"} & set(sys.modules)
load(sys.argv[1])
assert not {"sklearn", "scipy", "pandas", "python_calamine"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, save("5,0\n6,1\n")], check=True)


@pytest.mark.parametrize(
    ("name", "target", "shape", "classes", "start"),
    [
        ("linsep2nonorigin.arff", [], (8, 2), 2, [-0.4, 0.3]),
        ("data_banknote_authentication.arff", [], (1372, 4), 2, [3.6216, 8.6661]),
        ("voting-dataset.arff", [], (461, 16), 2, []),
        ("voting_with_missing.arff", [], (435, 16), 2, [0, 1, 0, 1]),
        ("iris.arff", [], (150, 4), 3, [5.1, 3.5]),
        ("iris_weka.arff", [], (150, 4), 3, [5.1, 3.5]),
        ("iris.data", [], (150, 4), 3, [5.1, 3.5]),
        ("Iris.csv", [], (150, 4), 3, [5.1, 3.5]),
        ("wine.data", ["1"], (178, 13), 3, [14.23, 1.71]),
        ("wdbc.data", ["2"], (569, 31), 2, [842302, 17.99]),
        ("breast-cancer-wisconsin.data", [], (699, 10), 2, [1000025, 5]),
        ("sonar.csv", [], (208, 60), 2, [0.02, 0.0371]),
        ("ionosphere.csv", [], (351, 34), 2, [1, 0, 0.99539]),
        ("winequality-red.csv", [], (1599, 11), 6, [7.4, 0.7]),
        ("Heart.csv", [], (303, 19), 2, [63, 1, 0, 0, 0, 1, 145]),
        ("heart_scale", [], (270, 13), 2, [0.708333, 1]),
    ],
)
def test_public_file(shared_data, name, target, shape, classes, start):
    path = str(shared_data / name)
    schema, rows, _ = load(path, target=target)
    assert (rows.x.shape, len(schema.classes[0])) == (shape, classes)
    assert rows.x[0, : len(start)].tolist() == start
    assert np.array_equal(load_like(schema, path, labelled=False).x, rows.x, equal_nan=True)


@pytest.mark.parametrize(("name", "label"), [("wine.data", 1), ("wdbc.data", 2)])
def test_label_that_is_not_last(shared_data, name, label):
    with pytest.raises(InputError, match=f"does not look like a label.*--target {label}"):
        load(str(shared_data / name))
