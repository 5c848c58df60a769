"""Each line of `--trace` obeys the rule that is printed under it. Only the text is looked at."""

import re

import numpy as np
import pytest

GOLDEN = "--simulator golden --trace"
THREE_CLASSES = [(0, 0, "a"), (1, 0, "b"), (0, 1, "c"), (2, 0.5, "b"), (0.5, 2, "c")]


def printed(cli, command):
    """The table's lines by column, and the text below them."""
    table, legend, *_ = cli(f"train {command} {GOLDEN}").stdout.split("\n\n")
    header, *lines = table.splitlines()
    titles = list(re.finditer(r"\S+( \S+)*", header))
    ends = [title.start() for title in titles[1:]] + [None]
    spans = {title[0]: slice(title.start(), end) for title, end in zip(titles, ends, strict=True)}
    steps = [{name: line[span].strip() for name, span in spans.items()} for line in lines]
    return steps, legend.replace("\n", " ")


def values(cell):
    return np.array([unit.split() for unit in (cell or "0").split(" | ")], float)


def with_bias(step):
    return np.append(values(step.get("features", step["row"])), 1)


def assert_sums_add_up(step):
    before = values(step["weights before"])
    nets = values(re.sub(r"(?<=\d)[+-](?!\d)", "", step["net"]))[0]
    assert before @ with_bias(step) == pytest.approx(nets, abs=1e-8)
    assert before + values(step["change"]) == pytest.approx(values(step["weights after"]), abs=1e-8)


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        ([(0, 0, -1), (0, 1, -1), (1, 0, -1), (1, 1, 1)], ""),
        ([(0, 0, "no"), (0, 1, "yes"), (1, 1, "no")], "--degree 2 --rate 0.5 --decay 1"),
        (THREE_CLASSES, "--rate 0.1"),
    ],
)
def test_the_perceptron_rule(cli, rows, options):
    steps, legend = printed(cli, f"{cli.csv(rows)} --textbook --epochs 3 {options}")
    (rate,) = re.findall(r"change = (\S+) \* \(target - output\)", legend)
    assert [step["label"] for step in steps[: len(rows)]] == [str(row[-1]) for row in rows]
    for step in steps:
        assert_sums_add_up(step)
        assert (values(step["net"]) > 0).tolist() == values(step["output"]).tolist()
        errors = (values(step["target"]) - values(step["output"])).T
        change = float(step.get(rate, rate)) * errors * with_bias(step)
        assert values(step["change"]) - change == pytest.approx(0 * change)


def test_the_delta_rule_in_batches_shows_no_binary_noise(cli):
    command = "worked-example --textbook --rule delta --batch all --rate 0.1"
    steps, legend = printed(cli, command)
    assert (steps[7]["net"], steps[7]["output"]) == ("0.5+", "1")
    assert "0.5+ is above the threshold" in legend
    assert steps[-1]["weights after"] == "1 0 0 0"
    assert not re.search(r"e-1[1-9]", cli(f"train {command} {GOLDEN}").stdout)
    for step in steps:
        assert_sums_add_up(step)
        share = 0.1 * (float(step["target"]) - float(step["net"].rstrip("+-"))) * with_bias(step)
        assert values(step["share"]) - share == pytest.approx(np.zeros((1, 4)), abs=1e-8)
    assert sum(values(step["share"]) for step in steps[4:8]) == pytest.approx(
        values(steps[7]["change"])
    )


def test_the_delta_rule_shows_the_level_that_it_aims_at(cli):
    steps, _ = printed(cli, "and --rule delta --epochs 1 --no-shuffle")
    assert [(step["label"], step["target"]) for step in steps[2:]] == [("0", "-1"), ("1", "1")]


def test_an_update_for_the_margin_says_so(cli):
    steps, legend = printed(cli, "or --textbook --margin 1")
    unexplained = [s for s in steps if s["change"] and s["target"] == s["output"]]
    assert unexplained == [step for step in steps if step["note"] == "within the margin"] != []
    assert "within 1 of the threshold" in legend


def test_the_joint_rule_names_the_rival(cli):
    steps, _ = printed(cli, f"{cli.csv(THREE_CLASSES)} --textbook --multiclass joint")
    updates = [step for step in steps if step["change"]]
    assert updates
    for step in updates:
        assert_sums_add_up(step)
        signs = [(c == step["target"]) - (step["note"] == f"rival {c}") for c in "abc"]
        assert values(step["change"]).tolist() == np.outer(signs, with_bias(step)).tolist()


def test_tables_show_the_weights_that_a_row_addresses(cli):
    steps, _ = printed(cli, "xor --tables 3 --epochs 2")
    for step in steps:
        assert values(step["addresses"]).size == values(step["weights before"]).size == 3
        assert values(step["weights before"]).sum() == float(step["net"])


def test_a_window_is_shown_whole(cli):
    data = cli.csv([(1, 0), (2, 1), (3, 0), (4, 1)])
    steps, _ = printed(cli, f"{data} --textbook --window 2 --epochs 1")
    assert [step["row"] for step in steps[-2:]] == ["3 2", "4 3"]
    for step in steps:
        assert_sums_add_up(step)
