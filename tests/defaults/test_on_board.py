"""What a build chooses without data, and what a job adopts from it or is refused."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from tests.fpga.boards import planned
from tlu import model_file
from tlu.errors import InputError, spelling_flags
from tlu.options import DataOptions, TrainingOptions
from tlu.training.board import rehearse
from tlu.training.job import Job

IRIS = {"inputs": 4, "classes": 3}


@pytest.fixture(autouse=True)
def _as_on_the_command_line():
    with spelling_flags():
        yield


def job(source, **given):
    typed = SimpleNamespace(**given)
    return Job.load(source, DataOptions.of(typed), TrainingOptions.of(typed))


def adopt(job, board):
    return job.settle(board.settings)


@pytest.mark.parametrize("given", [{}, {"rate": "0.001"}, {"degree": 2}, {"input_format": "Q3.3"}])
def test_a_build_chooses_what_training_would(given):
    iris = job("iris", **given)
    chosen = iris.settle().model.settings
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
    training = rehearse(choice, model.rows(learning.train)[0])
    assert training.evaluation.accuracy >= least
    assert training.run.counters.saturations == 0
    assert not choice.plan.stable_rate


def test_a_job_adopts_the_board_and_its_model_remembers_it(tmp_path):
    board = planned(**IRIS, multiclass="ovo", rate="0.1", tie=1, init="1,2,3,4,5")
    model = adopt(job("iris", rate="0.1", margin="2", keep="last"), board).model
    assert model.settings == board.settings
    model_file.save(model, tmp_path / "m.json")
    later = job("iris", model=tmp_path / "m.json")
    resumed = later.settle().model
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
        ("iris", {}, {}, "--inputs 4 conflicts with the board, which has --inputs 2"),
        ("diabetes", {}, {"inputs": 10}, "--regress conflicts .* has --no-regress"),
        ("and", {}, {"regress": True}, "--no-regress conflicts .* has --regress"),
        ("diabetes", {}, {"inputs": 10, "regress": True}, "a wider --target-format"),
        ("and", {"margin": "none"}, {}, "--margin none conflicts .* has --margin 12"),
        ("and", {"rate": "2"}, {}, "--rate 2 conflicts .* has --rate 1"),
        ("and", {"rate": "1e-9"}, {}, "--rate"),
        ("and", {"fixed_bias": True}, {}, "--fixed-bias conflicts .* has --no-fixed-bias"),
        ("and", {"raw_input": "u8"}, {}, "--raw-input u8 conflicts .* has --raw-input none"),
        ("and", {"batch": "all"}, {"batch": 3}, "--batch 4 conflicts .* has --batch 3"),
        ("and", {"weight_format": "Q8.8"}, {}, "has --weight-format Q12.4"),
        ("and", {"lanes": 1}, {}, "--lanes conflicts"),
        ("and", {"textbook": True}, {"rule": "delta", "rate": 1, "decay": "none"}, "other targets"),
        ("and", {"textbook": True}, {}, "--textbook .* --margin none conflicts"),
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
    with pytest.raises(InputError, match="other scaling"):
        adopt(resumed, planned("ulx3s", degree=2, raw_input="u4"))
    cli("train xor --simulator golden --save m.json")
    with pytest.raises(InputError, match=r"--degree 2 conflicts with the model"):
        adopt(job("xor", model="m.json"), planned("ulx3s", degree=2))
