"""A pandas frame gives what the same table gives as a file."""

import numpy as np
import pandas as pd
import pytest

from tlu.data import load, load_frame, load_frame_like, load_like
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
    return load_frame(frame, Y, ["label"], [[0, 1]])


def test_a_frame_is_read_as_its_file_is(save):
    schema, rows = fitted(FRAME)
    path = save(FRAME.assign(label=Y).to_csv(index=False))
    file_schema, file_rows, _ = load(path)
    assert (schema, rows.notes) == (file_schema, file_rows.notes)
    assert rows.x[2].tolist() == [3, 4, 1, 0.5, 0, 0, 1, 0]
    assert rows.x.tolist() == file_rows.x.tolist()
    assert load_like(schema, path, labelled=False).x.tolist() == rows.x.tolist()


def test_a_later_frame_is_matched_by_name():
    schema = fitted(FRAME)[0]
    later = {"coat": ["curly"], "sex": ["m"], "tame": [False], "legs": [3], "mass": [None]}
    assert load_frame_like(schema, pd.DataFrame(later)).x.tolist() == [[3, 3, 0, 1, 0, 0, 0, 0]]
    with pytest.raises(InputError, match="lacks the model's column 'sex'"):
        load_frame_like(schema, FRAME.drop(columns="sex"))


def test_a_category_of_numbers_is_text():
    frame = pd.DataFrame({"gears": pd.Categorical([3, 4, 5, 4] * 2)})
    schema = fitted(frame)[0]
    assert schema.feature_names == ("gears=3", "gears=4", "gears=5")
    assert load_frame_like(schema, pd.DataFrame({"gears": [5.0]})).x.tolist() == [[0, 0, 1]]


def test_unnamed_columns_go_by_position():
    frame = pd.DataFrame([[0.5, "p"], [2, "q"]] * 4)
    schema, rows = fitted(frame)
    assert (
        rows.x[:2].tolist() == load_frame_like(schema, frame[:2]).x.tolist() == [[0.5, 0], [2, 1]]
    )
