"""Uneven classes: what the report says of them, and training for the rare one."""

from collections import Counter

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score

from tlu import TLUClassifier

GOLDEN = "--simulator golden"


def rare_fault(rows, seed):
    random = np.random.default_rng(seed)
    faulty = random.random(rows) < 0.04
    return random.normal(size=(rows, 2)) + faulty[:, None], np.where(faulty, "fault", "ok")


def test_the_report_shows_a_rare_class_that_is_missed_and_balance_finds_it(cli):
    (x, y), (new_x, new_y) = rare_fault(2000, 0), rare_fault(2000, 1)
    command = (
        f"train {cli.csv(np.c_[x, y])} --test {cli.csv(np.c_[new_x, new_y], 't.csv')} {GOLDEN}"
    )
    report = " ".join(cli(command).stdout.split())
    assert f"always answering 'ok' would score {np.mean(new_y == 'ok'):.1%}" in report
    assert "--balance" in report
    run = cli.json(f"{command} --balance --save m.json")
    answers = cli(f"predict m.json t.csv {GOLDEN}").stdout.split()
    assert run["test_baseline"] == np.mean(new_y == "ok")
    assert run["test_balanced_accuracy"] == pytest.approx(balanced_accuracy_score(new_y, answers))
    assert run["test_balanced_accuracy"] > 0.7 > cli.json(command)["test_balanced_accuracy"]


def test_even_classes_get_no_such_line(cli):
    assert "uneven" not in cli(f"train iris {GOLDEN}").stdout


@pytest.mark.parametrize("shuffle", [False, True])
def test_an_epoch_has_every_row_and_every_class_equally_often(shuffle):
    x, y = np.arange(10)[:, None], [0] * 7 + [1] * 2 + [2]
    options = {"scale": False, "shuffle": shuffle, "epochs": 1, "trace": True}
    steps = TLUClassifier(class_weight="balanced", simulator="pysim", **options).fit(x, y).trace_
    assert Counter(step["target"][0] for step in steps) == {"0": 7, "1": 7, "2": 7}
    assert {step["row"][0] for step in steps} == set(range(10))


@pytest.mark.parametrize("data", ["diabetes", "worked-example --target 2,4"])
def test_balance_needs_the_classes_of_one_target(cli, data):
    assert "--balance needs" in cli.error(f"train {data} --balance")


def test_several_splits_say_so_too(cli):
    data = cli.csv(np.c_[rare_fault(500, 0)])
    assert "mean recall" in cli(f"train {data} --holdout 0.3 --repeats 2 {GOLDEN}").stdout


def test_a_class_that_no_test_row_has_is_named(cli):
    test = cli.csv([(0, 0, "ok")], "test.csv")
    report = cli(f"train {cli.csv(np.c_[rare_fault(500, 0)])} --test {test} {GOLDEN}").stdout
    assert "No test row is 'fault'." in report
