"""Each example runs, and shows what it says it shows."""

import re
import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def printed(request, capsys):
    """The output of the example that the test is named after."""
    runpy.run_path(EXAMPLES / f"{request.node.name.removeprefix('test_')}.py")
    return capsys.readouterr().out


def percentages(text):
    return [float(number) for number in re.findall(r"([\d.]+)%", text)]


def test_logic_gates(printed):
    assert "AND: 2·x1 +1·x2 -2 > 0" in printed
    assert "NAND: -2·x1 -1·x2 +3 > 0, after mistakes [2, 3, 3, 2, 1, 0]" in printed


def test_error_tables(printed):
    assert printed.split()[-5:] == ["both", "3.600", "2.780", "0.695", "0.834"]


def test_xor(printed):
    assert printed == "degree 1: cycle, accuracy 50%\ndegree 2: converged, accuracy 100%\n"


@pytest.mark.slow
def test_iris(printed):
    one_vs_rest, one_vs_one = percentages(printed)
    assert 90 < one_vs_rest < one_vs_one < 100


@pytest.mark.slow
def test_perceptron_or_delta(printed):
    perceptron, delta = percentages(printed)
    assert delta < 1 < perceptron


def test_batch_or_stochastic(printed):
    stochastic, batch = map(float, re.findall(r"is (\S+)", printed))
    assert batch < 0.95 < stochastic


def test_noise(printed):
    wrong_with_noise, right_without = percentages(printed)
    assert wrong_with_noise > 5
    assert right_without == 100


@pytest.mark.slow
def test_cover(printed):
    _, _, learned, formula, _ = zip(*map(str.split, printed.splitlines()[1:]), strict=True)
    assert learned == formula == ("4", "8", "14", "22", "32", "44", "58")


@pytest.mark.slow
def test_equalizer(printed):
    as_received, equalized = percentages(printed)
    assert equalized < 0.5 < 10 < as_received


def test_every_example_has_a_test():
    assert {f"test_{path.stem}" for path in EXAMPLES.glob("*.py")} <= set(globals())
