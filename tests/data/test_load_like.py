"""Reading further files for a trained model, and the schema that makes it possible."""

from dataclasses import replace

import pytest
from pydantic import TypeAdapter

from tests.data.reading import load, load_like, values
from tlu.data import Feature, Field, Schema
from tlu.errors import InputError


@pytest.fixture
def schema(save):
    return load(save("id,a,colour,label\n1,5,red,no\n2,7,blue,yes\n3,9,red,yes\n"))[0]


@pytest.mark.parametrize(
    "text",
    [
        "id,a,colour,label\n4,6,blue,\n",
        "extra,Colour,A\nx,blue,6\n",
        "colour;a;label\nblue;6,0;unheard of\n",
        "4,6,blue,no\n",
        "4,6,blue\n",
        "6,blue",
    ],
)
def test_one_row(save, schema, text):
    rows = load_like(schema, save(text), labelled=False)
    assert (values(rows), rows.y) == ([[6, 0]], None)


def test_every_row_is_kept(save, schema):
    rows = load_like(schema, save("a,colour,label\n?,?,\n1,green,\n"), labelled=False)
    assert values(rows) == [[None, 0.5], [1, 0.5]]
    assert "encoded 'green' in column 'colour' as 0.5" in rows.notes[-1]


@pytest.mark.parametrize(
    ("text", "a"),
    [
        ("a,colour\n1,red\n,\n2,red\n", [1, None, 2]),
        ("Title,\n,\na,colour\n,\n1,red\n", [None, 1]),
        ("1,red\n,\n , \n2,red\n", [1, None, None, 2]),
        ("a,colour\n1,red\n\n  \n2,red\n,\n,\n", [1, 2]),
    ],
)
def test_empty_cells_are_a_row_inside_the_table(save, schema, text, a):
    assert [row[0] for row in values(load_like(schema, save(text), labelled=False))] == a


def test_empty_rows_above_a_table_are_no_rows(save, schema):
    assert values(load_like(schema, save(",\n1,red\n"), labelled=False)) == [[1, 1]]


def test_one_empty_cell_as_pandas_writes_it(save):
    schema = load(save("a,label\n5,no\n7,yes\n"))[0]
    assert values(load_like(schema, save('a\n1\n""\n2\n'), labelled=False)) == [[1], [None], [2]]


def test_labelled(save, schema):
    rows = load_like(schema, save("6,blue,yes\n,,\n8,red,?\n"), labelled=True)
    assert (values(rows), rows.y.tolist()) == ([[6, 0]], [[1]])


def test_ambiguous_layout_is_noted(save, schema):
    notes = load_like(schema, save("4,6,blue\n"), labelled=False).notes
    assert notes == ("took the columns to be 'id', 'a', 'colour'",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,colour,label\n1,red,maybe\n", "line 2, column 'label': 'maybe' is not one of"),
        ("a,colour\n1,red\n", "lacks the model's column 'label'"),
        ("1,red\n", "2 columns, and the model needs 3 or 4"),
        ("a,colour,label\nx,red,no\n", "line 2, column 'a': 'x' is not a number"),
    ],
)
def test_refused(save, schema, text, message):
    with pytest.raises(InputError, match=message):
        load_like(schema, save(text), labelled=True)


def test_one_row_of_words_is_no_header(save):
    schema = load(save("a,b,label\nn,y,no\ny,y,yes\nn,n,no\n"))[0]
    assert load_like(schema, save("y,n\n"), labelled=False).x.tolist() == [[1, 0]]


def test_unnamed_model_goes_by_position(save):
    schema = Schema.numeric(["x1"], ["y"], (), named=False)
    assert load_like(schema, save("size\n1.5\n"), labelled=False).x.tolist() == [[1.5]]
    assert load_like(schema, save("1.5,0.25\n"), labelled=True).y.tolist() == [[0.25]]


def test_schema_survives_json(save):
    schema = load(save("id,a,b,label\n1,1,1,x\n2,2,2,y\n"), categorical=["b"])[0]
    adapter = TypeAdapter(Schema)
    assert adapter.validate_json(adapter.dump_json(schema)) == schema


@pytest.mark.parametrize(
    "change",
    [
        {"features": ()},
        {"targets": (Field("label", 9),)},
        {"classes": (("no",),)},
        {"classes": (("no", "no"),)},
        {"classes": (("no", "yes"), ("no", "yes"))},
    ],
)
def test_inconsistent_schema(schema, change):
    with pytest.raises(InputError):
        replace(schema, **change)


@pytest.mark.parametrize(("categories", "fill"), [(("x",), "y"), (("x", "x"), "x")])
def test_inconsistent_feature(categories, fill):
    with pytest.raises(InputError):
        Feature("a", 0, categories, fill)
