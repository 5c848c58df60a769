"""A pandas frame gives what the same table gives as a file."""

import numpy as np
import pandas as pd
import pytest

from tests.data.reading import load, load_like, values
from tlu.data import load_dataframe, load_dataframe_like
from tlu.errors import InputError

FRAME = pd.DataFrame(
    {
        "id": range(8),
        "mass": [1.5, np.nan, 3, 4] * 2,
        "legs": pd.array([2, 4, None, 4] * 2, dtype="Int64"),
        "tame": [True, False] * 4,
        "sex": ["m", "f", None, "f"] * 2,
        "coat": pd.Categorical(["long", "short", "none", None] * 2),
    }
)
Y = np.array([[0], [1]] * 4)


def fitted(frame):
    return load_dataframe(frame, Y, ["label"], [[0, 1]])


def test_a_frame_is_read_as_its_file_is(save):
    schema, rows = fitted(FRAME)
    path = save(FRAME.assign(label=Y).to_csv(index=False))
    file_schema, file_rows, _ = load(path)
    assert schema == file_schema
    assert rows.notes[0] == "left out column 'id': it numbers the rows; features can keep it"
    assert rows.notes[1:] == file_rows.notes[1:]
    assert values(rows)[2] == [3, None, 1, 0.5, 0, 0, 1, 0]
    assert values(rows) == values(file_rows)
    assert values(load_like(schema, path, labelled=False)) == values(rows)


def test_a_later_frame_is_matched_by_name():
    schema = fitted(FRAME)[0]
    later = {"coat": ["curly"], "sex": ["m"], "tame": [False], "legs": [3], "mass": [None]}
    assert values(load_dataframe_like(schema, pd.DataFrame(later))) == [[None, 3, 0, 1, 0, 0, 0, 0]]
    with pytest.raises(InputError, match="lacks the model's column 'sex'"):
        load_dataframe_like(schema, FRAME.drop(columns="sex"))


def test_a_category_of_numbers_is_text():
    frame = pd.DataFrame({"gears": pd.Categorical([3, 4, 5, 4] * 2)})
    schema = fitted(frame)[0]
    assert schema.feature_names == ("gears=3", "gears=4", "gears=5")
    assert load_dataframe_like(schema, pd.DataFrame({"gears": [5.0]})).x.tolist() == [[0, 0, 1]]


def test_unnamed_columns_go_by_position():
    frame = pd.DataFrame([[0.5, "p"], [2, "q"]] * 4)
    schema, rows = fitted(frame)
    assert (
        rows.x[:2].tolist()
        == load_dataframe_like(schema, frame[:2]).x.tolist()
        == [[0.5, 0], [2, 1]]
    )
