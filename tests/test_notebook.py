"""The lab's notebook runs, and shows what its text says."""

import re
from pathlib import Path

import pytest

nbclient = pytest.importorskip("nbclient")
nbformat = pytest.importorskip("nbformat")

NOTEBOOK = Path(__file__).parents[1] / "examples/lab.ipynb"


@pytest.mark.slow
def test_the_lab(tmp_path):
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    nbclient.execute(notebook, cwd=str(tmp_path), timeout=300)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    printed = "".join(output.get("text", "") for output in outputs)
    shown = [output.data for output in outputs if "data" in output]

    assert shown[0]["text/html"].count("<tr>") == 1 + 8
    assert sum("image/png" in data for data in shown) == 4
    assert "converged after" in printed
    assert re.search(r"fewest mistakes in an epoch: [1-9]", printed)
    epochs = re.findall(r"rate \S+: (\d+) epochs", printed)
    assert len(set(epochs[:3])) == 1 < len(set(epochs[3:]))
    assert len(re.findall(r"^seed \d", printed, re.MULTILINE)) == 5
    assert "Weights that matter" in printed
    ours, theirs = map(float, re.findall(r"^(?:tlu|scikit-learn): (\S+)%", printed, re.MULTILINE))
    assert ours > theirs - 1 > 90
    assert "module my_perceptron" in (tmp_path / "my_perceptron.v").read_text()
