"""`tlu train --port`, through a pseudo-terminal, against the simulated top level."""

import itertools
import random
from dataclasses import replace
from fractions import Fraction

import pytest

from tests.fpga.boards import planned
from tests.fpga.simulated_board import SimulatedBoard
from tlu import model_file
from tlu.fpga import link
from tlu.fpga.description import Description
from tlu.hdl.board.protocol import Region

SMALL = [["a", "b", "c", "d", "kind"]]
SMALL += [[*(int(k % 3 == c) for c in range(3)), k % 5, "xyz"[k % 3]] for k in range(12)]
RESULT = ("weights", "mistakes", "kept_epoch", "stopped", "accuracy", "updates", "margin")


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """A simulated board on a busy machine is slow, so ask again often, and for a long time."""
    monkeypatch.setattr(link, "ATTEMPTS", 200)


@pytest.fixture
def board():
    with SimulatedBoard(planned(inputs=4, classes=3)) as simulated:
        yield simulated


def picked(result):
    return {name: result[name] for name in RESULT}


def on_request(region, action):
    """A cable to the board that calls `action` at the first write to `region`."""
    decoder, calls = link.Decoder(), itertools.count()

    def cable(sent):
        if any(r[2] and r[7] == region for r in decoder.feed(sent)) and not next(calls):
            action()
        return sent

    return cable


@pytest.mark.slow
def test_a_default_build_trains_iris_well(cli, board):
    result = cli.json("train iris --epochs 12 --holdout 0.2 --save m.json --port", board.device)
    assert (result["simulator"], result["matches_golden_model"]) == ("board", True)
    assert min(result["accuracy"], result["test_accuracy"]) >= 0.9
    assert result["cycles"] > 12 * 120
    assert len(cli("predict m.json iris --simulator golden").stdout.split()) == 150


def test_the_board_gives_what_the_simulation_gives(cli, board):
    data = cli.csv(SMALL)
    result = cli.json("train --no-shuffle --save m.json", data, "--port", board.device)
    assert result["stopped"] == "converged"
    simulated = cli.json(f"train --no-shuffle --simulator golden --epochs {result['epochs']}", data)
    assert picked(result) == picked(simulated) | {"stopped": "converged"}

    report = cli("train --model m.json", data, "--port", board.device).stdout
    assert "Converged after 1 epoch" in report
    assert "agree, bit for bit (board, " in report


@pytest.mark.parametrize("direction", ["to_board", "to_host"])
def test_lost_and_changed_bytes_change_no_result(cli, board, direction):
    command = "train --epochs 2", cli.csv(SMALL), "--port", board.device
    clean = cli.json(*command)
    rng, positions, faults = random.Random(0), itertools.count(), {5, 40, 110, 150, 330}

    def cable(sent):
        arrived = bytearray()
        for byte in sent:
            position = next(positions)
            if position not in faults:
                arrived.append(byte)
            elif position % 20 == 10:
                arrived.append(byte ^ 1 << rng.randrange(8))
        return bytes(arrived)

    setattr(board, direction, cable)
    assert cli.json(*command) == clean
    assert next(positions) > max(faults)


def test_a_restart_while_loading_is_not_trained_on(cli, board):
    board.to_board = on_request(Region.WEIGHTS, board.restart)
    assert "the board restarted" in cli.error("train", cli.csv(SMALL), "--port", board.device)


def test_a_pulled_cable_is_reported(cli, board):
    board.to_board = on_request(Region.ROWS, board.unplug)
    assert "lost the link" in cli.error("train", cli.csv(SMALL), "--port", board.device)


def test_a_job_that_was_left_running_is_replaced(cli, board):
    with link.open_link(board.device) as connection:
        connection.write(Region.ORDER, bytes.fromhex("64000000 ffff0000 00000000 00000000"))
        connection.write(Region.RUN, bytes.fromhex("01000000"))
        connection.write(Region.ORDER, bytes(4))
        assert connection.read(Region.ORDER, 1) == bytes.fromhex("64000000")
    assert cli.json("train --epochs 2", cli.csv(SMALL), "--port", board.device)["epochs"] == 2


def test_a_board_that_computes_something_else_is_caught(cli, board, monkeypatch):
    built = planned(inputs=4, classes=3)
    claimed = replace(built, settings=replace(built.settings, margin=Fraction(1)))
    monkeypatch.setattr(Description, "decode", lambda content: claimed)
    result = cli("train --epochs 2 --save m.json", cli.csv(SMALL), "--port", board.device, status=1)
    assert "on the board and" in result.stderr
    cli("predict m.json data.csv", status=2)


@pytest.mark.slow
def test_regression_with_weights_of_three_words(cli):
    built = planned("ulx3s", inputs=1, regress=True, rate="1/8", weight_format="Q10.60", rows=8)
    data = cli.csv([["x", "y"], *([x, 7 - 3 * x] for x in range(8))])
    with SimulatedBoard(built) as board:
        result = cli.json("train --regress --epochs 20", data, "--port", board.device)
        assert result["rmse"] < 0.2
        assert result["weights"][0][1] == pytest.approx(-3.5, abs=0.1)
        message = cli("train --regress --no-scale", data, "--port", board.device, status=2).stderr
        assert "diverged" in message


@pytest.mark.slow
def test_tables_learn_on_a_board_from_zero_every_time(cli):
    built = planned(inputs=4, classes=3, tables=5, table_bits=3, rows=12)
    train = f"train {cli.csv(SMALL)} --epochs 6 --save m.json"
    with SimulatedBoard(built) as board:
        first, again = (cli.json(f"{train} --port", board.device) for _ in range(2))
    assert picked(first) == picked(again)
    assert (first["kept_epoch"], first["accuracy"]) == (6, 1)
    assert model_file.load("m.json").settings.tables == built.settings.tables


@pytest.mark.parametrize(
    "option", ["--resample", "--noise 0.1", "--simulator pysim", "--trace", "--vcd w.vcd"]
)
def test_options_that_need_a_host_are_refused(cli, option):
    message = cli.error(f"train and --port unopened {option}")
    assert f"{option.split()[0]} cannot go with --port" in message
