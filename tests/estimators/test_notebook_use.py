"""What the estimators offer beyond scikit-learn's interface, and the data that they take."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_diabetes, load_iris
from sklearn.model_selection import cross_val_predict, cross_val_score

import tlu
from tlu import TLUClassifier, TLURegressor
from tlu.estimators import DataWarning

pandas = pytest.importorskip("pandas")

GATE = [[0, 0], [0, 1], [1, 0], [1, 1]]
GOLDEN = {"simulator": "golden"}


@pytest.fixture
def pets():
    random = np.random.default_rng(0)
    frame = pandas.DataFrame(
        {
            "name": [f"pet {k}" for k in range(60)],
            "coat": random.choice(["bare", "curly", "long"], 60),
            "mass": random.uniform(1, 30, 60).round(1),
        }
    )
    frame["groomed"] = np.where((frame.coat == "long") | (frame.mass > 25), "yes", "no")
    frame.loc[3, "mass"] = np.nan
    return frame


def test_the_trace_is_the_commands(cli):
    fitted = TLUClassifier(textbook=True, trace=True, **GOLDEN).fit(GATE, [0, 0, 0, 1])
    trace, command = fitted.trace_, "train and --textbook --trace --simulator golden"
    assert list(trace) == cli.json(command)["trace"]
    assert cli(command).stdout.startswith(str(trace))
    assert (len(trace), trace[-1]["weights after"]) == (24, [[2, 1, -2]])
    assert trace[:4]._repr_html_().count("<tr>") == 5
    assert pandas.DataFrame(pickle.loads(pickle.dumps(fitted)).trace_).shape == (24, 8)
    assert len(fitted.partial_fit(GATE, [0, 0, 0, 1]).trace_) == 4
    assert fitted.set_params(trace=False).fit(GATE, [0, 0, 0, 1]).trace_ is None


def test_labels_stay_text_in_a_notebook():
    fitted = TLUClassifier(trace=True, epochs=40, **GOLDEN).fit([[0], [1]], ["<b>", "&"])
    shown = fitted.trace_._repr_html_()
    assert ("<b>" in shown, "&lt;b&gt;" in shown, "first 60 of 80" in shown) == (False, True, True)


def test_a_plot_has_the_curve_and_the_chosen_features():
    iris = load_iris(as_frame=True)
    fitted = TLUClassifier(epochs=5, **GOLDEN).fit(iris.data, iris.target)
    curve, boundary = fitted.plot().axes
    assert curve.lines[1].get_ydata().tolist() == fitted.mistakes_
    assert "petal" in boundary.get_xlabel() + boundary.get_ylabel()
    figure = fitted.plot(iris.data[::5], iris.target[::5], view=("sepal width (cm)", 1))
    assert figure.axes[1].get_ylabel() == "sepal length (cm)"
    assert figure._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(ValueError, match=r"^view: 'stem' is not among"):
        fitted.plot(view=("stem", 1))


@pytest.mark.parametrize("frozen", [False, True])
def test_the_verilog_is_the_commands(cli, frozen):
    fitted = TLUClassifier(textbook=True, **GOLDEN).fit(GATE, [0, 0, 0, 1])
    fitted.save("and.json")
    cli("verilog --model and.json --name gate -o gate.v" + " --frozen" * frozen)
    module = fitted.to_verilog("gate", frozen=frozen).partition("\nmodule gate")[2]
    assert "endmodule" in module
    assert Path("gate.v").read_text().endswith(module)


@pytest.mark.parametrize("labels", [[3, 10], [False, True], ["a", "b"], ["01", "02"], [1.0, 2.0]])
def test_a_loaded_model_predicts_the_same_labels(tmp_path, labels):
    y = np.array(labels)[[0, 0, 0, 1]]
    TLUClassifier(textbook=True, rate=0.5, **GOLDEN).fit(GATE, y).save(tmp_path / "model.json")
    loaded = tlu.load(tmp_path / "model.json", **GOLDEN)
    assert (loaded.predict(GATE).tolist(), loaded.predict(GATE).dtype) == (y.tolist(), y.dtype)
    assert (loaded.rate, loaded.textbook) == (0.5, True)
    assert loaded.partial_fit(GATE, y).mistakes_ == [0]
    assert len(tlu.load(tmp_path / "model.json").plot(GATE, y).axes) == 1


def test_a_loaded_regressor(tmp_path):
    x, y = load_diabetes(return_X_y=True)
    fitted = TLURegressor(epochs=2, **GOLDEN).fit(x, y)
    fitted.save(tmp_path / "model.json")
    loaded = tlu.load(tmp_path / "model.json", **GOLDEN)
    assert loaded.predict(x).tolist() == fitted.predict(x).tolist()
    with pytest.raises(ValueError, match="both X and y"):
        loaded.plot()


def test_a_frame_with_text_trains_as_its_file_does(cli, pets):
    pets.to_csv("pets.csv", index=False)
    run = cli.json("train pets.csv --simulator golden --save pets.json")
    x, y = pets.drop(columns="groomed"), pets.groomed
    fitted = TLUClassifier(**GOLDEN).fit(x, y)
    assert fitted.model_.weights.tolist() == run["weights"]
    assert fitted.input_names_ == ["coat=bare", "coat=curly", "coat=long", "mass"]
    assert fitted.notes_ == run["notes"] != []
    with pytest.warns(DataWarning, match="filled 1 missing value"):
        assert fitted.score(x, y) == run["accuracy"] > 0.9
    whole = pets.dropna()
    loaded = tlu.load("pets.json", **GOLDEN)
    assert loaded.predict(whole.iloc[:, ::-1]).tolist() == fitted.predict(whole).tolist()
    with pytest.raises(ValueError, match="must be a DataFrame"):
        fitted.predict(np.zeros((1, 3)))


def test_an_error_in_a_frame_names_a_row_and_no_flag():
    frame = pandas.DataFrame({"mass": [1, 2, "heavy", 4, 5]})
    with pytest.raises(ValueError, match=r"^row 3, column 'mass': 'heavy' .* drop the column$"):
        TLUClassifier(**GOLDEN).fit(frame, [0, 1, 0, 1, 0])


def test_several_targets(tmp_path):
    y = pandas.DataFrame({"and": list("nnny"), "or": ["off", "on", "on", "on"]})
    fitted = TLUClassifier(textbook=True, **GOLDEN).fit(GATE, y)
    assert fitted.predict(GATE).tolist() == y.to_numpy().tolist()
    assert (fitted.coef_[0].tolist(), fitted.score(GATE, y.iloc[[0, 1, 3, 3]])) == ([2, 1], 0.75)
    fitted.save(tmp_path / "model.json")
    loaded = tlu.load(tmp_path / "model.json", **GOLDEN)
    assert (loaded.score(GATE, y), loaded.model_.schema.target_names) == (1, ("and", "or"))
    with pytest.raises(ValueError, match="column 2 of y has 3"):
        fitted.fit(GATE, [[0, 0], [0, 1], [1, 2], [1, 2]])


@pytest.mark.filterwarnings("ignore::tlu.estimators.DataWarning")
@pytest.mark.parametrize("as_frame", [False, True])
def test_a_gap_in_one_fold_does_not_break_cross_validation(as_frame):
    x, y = load_iris(return_X_y=True)
    x[7, 2] = np.nan
    x = pandas.DataFrame(x, columns=list("abcd")) if as_frame else x
    assert cross_val_score(TLUClassifier(simulator="golden"), x, y, error_score="raise").min() > 0.8


def test_several_targets_cross_validate():
    x = np.random.default_rng(0).normal(size=(90, 3))
    nets = cross_val_predict(
        TLUClassifier(simulator="golden"), x, x > 0, method="decision_function"
    )
    assert np.mean((nets > 0) == (x > 0)) > 0.9


def test_an_estimator_takes_missing_as_the_command_does():
    x = np.array([[-1], [1], [2], [3], [8], [9]])
    fitted = TLUClassifier(simulator="golden", missing=-1).fit(x, [0, 0, 0, 0, 1, 1])
    assert fitted.notes_ == ["filled 1 missing value in 'x1' with 3"]


def test_a_classifier_leaves_out_a_frames_clock_unless_it_is_named():
    noise = np.random.default_rng(0).normal(size=200)
    x, y = pandas.DataFrame({"noise": noise, "millis": 20 * np.arange(200)}), np.arange(200) > 99
    fitted = TLUClassifier(simulator="golden").fit(x, y)
    assert (fitted.input_names_, fitted.score(x, y) < 0.7) == (["noise"], True)
    assert "left out column 'millis'" in fitted.notes_[0]
    assert fitted.set_params(features=["noise", "millis"]).fit(x, y).score(x, y) > 0.95
