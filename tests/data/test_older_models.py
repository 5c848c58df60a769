"""A model saved by 0.2.0 keeps its columns. The expected values are what 0.2.0 gave."""

from pathlib import Path

from tests.data.reading import load_like
from tlu import model_file

SAVED = Path(__file__).parents[1] / "saved/version-2-text.json"
ROWS = """# dose,sex,shade,region
4,m,red,south
4,f,red,south
4,?,red,south
4,m,Red,south
4,m,Red,NA
?,m,blue,west
7,other,blue,east
"""


def test_text_columns_are_encoded_as_they_were(save):
    model = model_file.load(SAVED)
    rows = load_like(model.schema, save(ROWS), labelled=False)
    # dose; sex f, m; shade Red, blue, red; region north, south, west
    assert model.gaps.filled(rows.x).tolist() == [
        [4, 0, 1, 0, 0, 1, 0, 1, 0],
        [4, 1, 0, 0, 0, 1, 0, 1, 0],
        [4, 0, 1, 0, 0, 1, 0, 1, 0],
        [4, 0, 1, 1, 0, 0, 0, 1, 0],
        [4, 0, 1, 1, 0, 0, 1, 0, 0],
        [5, 0, 1, 0, 1, 0, 0, 0, 1],
        [7, 0, 0, 0, 1, 0, 0, 0, 0],
    ]


def test_predictions_are_what_they_were(cli, save):
    labels = cli("predict --simulator golden", SAVED, save(ROWS)).stdout.split()
    assert labels == ["yes", "no", "yes", "Yes", "yes", "yes", "yes"]


def test_classes_that_differ_in_case_stay_apart(save):
    text = "1,m,red,west,Yes\n1,m,red,west,yes\n1,m,red,west,NO\n"
    rows = load_like(model_file.load(SAVED).schema, save(text), labelled=True)
    assert rows.y[:, 0].tolist() == [0, 2, 1]
