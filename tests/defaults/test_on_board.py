"""What a build chooses without data, and what a job adopts from it or is refused."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from tests.fpga.boards import planned
from tlu import model_file
from tlu.defaults import on_board
from tlu.defaults.with_data import choose_model
from tlu.errors import InputError
from tlu.options import DataOptions, TrainingOptions
from tlu.training.board import rehearse
from tlu.training.job import Job

IRIS = {"inputs": 4, "classes": 3}


def job(source, **given):
    typed = SimpleNamespace(**given)
    return Job.load(source, DataOptions.of(typed), TrainingOptions.of(typed))


def adopt(job, board):
    return on_board.adopt(board, job.options, job.schema, job.train, job.previous)


@pytest.mark.parametrize("given", [{}, {"rate": "0.001"}, {"degree": 2}, {"input_format": "Q3.3"}])
def test_a_build_chooses_what_training_would(given):
    iris = job("iris", **given)
    chosen = choose_model(iris.options, iris.schema, iris.train).model.settings
    built = planned("ulx3s", **IRIS, **given).settings
    assert replace(built, lanes=None) == chosen


@pytest.mark.parametrize(
    ("source", "built", "least"),
    [
        ("wine", {"inputs": 13, "classes": 3}, 1),
        ("iris", IRIS | {"rule": "delta"}, 0.8),
        ("iris", IRIS | {"rule": "delta", "batch": "all", "rows": 150}, 0.8),
    ],
)
def test_default_builds_learn(source, built, least):
    learning = job(source, epochs=60)
    choice = adopt(learning, planned("ulx3s", **built))
    model = choice.model
    training = rehearse(model, model.rows(learning.train)[0], choice.plan)
    assert training.evaluation.accuracy >= least
    assert training.run.counters.saturations == 0
    assert model.settings.rule == "perceptron" or model.settings.rate <= choice.stable_rate


def test_a_job_adopts_the_board_and_its_model_remembers_it(tmp_path):
    board = planned(**IRIS, multiclass="ovo", rate="0.1", tie=1, init="1,2,3,4,5")
    model = adopt(job("iris", rate="0.1", margin="2", keep="last"), board).model
    assert model.settings == board.settings
    model_file.save(model, tmp_path / "m.json")
    later = job("iris", model=tmp_path / "m.json")
    resumed = choose_model(later.options, later.schema, later.train, later.previous).model
    assert (resumed.settings.spec, resumed.settings.init) == (
        board.settings.spec,
        board.settings.init,
    )
    assert adopt(later, board).model.settings == board.settings


def test_a_plain_board_takes_textbook_and_start_weights():
    model = adopt(job("and", textbook=True, init="1,2,3"), planned(margin="none")).model
    assert (model.scaling, model.weights.tolist()) == (None, [[1, 2, 3]])


def test_a_job_adopts_the_boards_wiring_and_keeps_the_last_weights():
    board = planned("ulx3s", tables=64, wiring_seed=3)
    spirals = job("spirals", epochs=20)
    choice = adopt(spirals, board)
    assert choice.model.settings.tables == board.settings.tables
    assert not choice.plan.keep_best
    assert adopt(job("spirals", tables=64, wiring_seed=3), board).model.settings == board.settings
    for given, named in [
        ({"tables": 8}, "has --tables 64"),
        ({"keep": "best"}, "--keep best"),
        ({"wiring_seed": 0}, "--wiring-seed"),
    ]:
        with pytest.raises(InputError, match=named):
            adopt(job("spirals", **given), board)


def test_a_whole_epoch_is_a_batch_if_the_boards_is_as_long():
    assert adopt(job("and", batch="all"), planned(batch=4)).model.settings.batch == 4


@pytest.mark.parametrize(
    ("source", "given", "built", "message"),
    [
        ("iris", {}, {}, "with --inputs 4 --classes 3, and this one has --inputs 2 --classes 2"),
        ("iris", {}, IRIS | {"rows": 100}, "holds 100: build it with --rows 150"),
        ("diabetes", {}, {"inputs": 10}, "build it with --regress"),
        ("and", {}, {"regress": True}, "build it without --regress"),
        ("diabetes", {}, {"inputs": 10, "regress": True}, "a wider --target-format"),
        ("and", {"margin": "none"}, {}, "--margin none conflicts .* has --margin 12"),
        ("and", {"rate": "2"}, {}, "--rate 2 conflicts .* has --rate 1"),
        ("and", {"rate": "1e-9"}, {}, "--rate"),
        ("and", {"fixed_bias": True}, {}, "--fixed-bias conflicts .* has no --fixed-bias"),
        ("and", {"raw_input": "u8"}, {}, "--raw-input u8 conflicts .* has no --raw-input"),
        ("and", {"batch": "all"}, {"batch": 3}, "--batch all conflicts"),
        ("and", {"weight_format": "Q8.8"}, {}, "has --weight-format Q12.4"),
        ("and", {"lanes": 1}, {}, "--lanes 1 conflicts .* has --lanes 2"),
        ("and", {"textbook": True}, {"rule": "delta", "rate": 1, "decay": "none"}, "other targets"),
        ("and", {"textbook": True}, {}, "--textbook conflicts .* with --margin none"),
    ],
)
def test_conflicts_are_refused_by_name(source, given, built, message):
    with pytest.raises(InputError, match=message):
        adopt(job(source, **given), planned("ulx3s", **built))


def test_a_model_needs_a_board_on_which_its_weights_mean_the_same(cli):
    cli("train xor --degree 2 --raw-input u4 --simulator golden --save m.json")
    resumed = job("xor", model="m.json")
    own = planned("ulx3s", model="m.json")
    assert adopt(resumed, own).model.settings.init == resumed.previous.settings.init
    with pytest.raises(InputError, match="scales its inputs differently"):
        adopt(resumed, planned("ulx3s", degree=2, raw_input="u4"))
    cli("train xor --simulator golden --save m.json")
    with pytest.raises(InputError, match=r"--model conflicts .* has --degree 2"):
        adopt(job("xor", model="m.json"), planned("ulx3s", degree=2))
