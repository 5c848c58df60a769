"""Words in cells: their other spellings, which of them are missing, and the inputs they give."""

import pytest

from tests.data.reading import load, load_like, table, values
from tlu.errors import InputError


@pytest.mark.parametrize(
    ("labels", "classes", "y"),
    [
        (["no", "No", "YES", "yes", "Yes"], ("no", "yes"), [0, 0, 1, 1, 1]),
        (["<=50K", ">50K.", "<=50K.", ">50K"], ("<=50K", ">50K"), [0, 1, 0, 1]),
        (["Été", "ÉTÉ", "Été", "Mai"], ("Mai", "Été"), [1, 1, 1, 0]),
        (["no", "ｎｏ", "ok", "no"], ("no", "ok"), [0, 0, 1, 0]),
        (["a", "A", "a.", "A"], ("A", "a"), [1, 0, 1, 0]),
    ],
)
def test_case_and_a_final_period_make_no_other_class(save, labels, classes, y):
    schema, rows, _ = load(save(table(x=range(len(y)), label=labels)))
    assert (schema.classes, rows.y[:, 0].tolist()) == ((classes,), y)


def test_a_later_file_may_spell_words_otherwise(save):
    schema = load(save(table(sky=["sun", "rain"] * 2, label=["lo", "hi"] * 2)), header=True)[0]
    rows = load_like(schema, save("sky,label\nRAIN,Lo.\nsun.,HI\n"), labelled=True)
    assert (values(rows), rows.y.tolist()) == ([[0], [1]], [[1], [0]])


@pytest.mark.parametrize(
    ("cells", "names", "x"),
    [
        (["n", "y", "?"], ["a=y"], [[0], [1], [0.5]]),
        (["FALSE", "TRUE", "NA"], ["a=TRUE"], [[0], [1], [0.5]]),
        (["F", "M", "NA"], ["a=M"], [[0], [1], [0.5]]),
        (["x", "", "x"], ["a=x"], [[1], [0], [1]]),
        (["EU", "NA", "EU"], ["a=NA"], [[0], [1], [0]]),
        (["APAC", "EMEA", "NA"], ["a=APAC", "a=EMEA", "a=NA"], [[1, 0, 0], [0, 1, 0], [0, 0, 1]]),
        (
            ["p", "q", "r", "N/A"],
            ["a=(missing)", "a=p", "a=q", "a=r"],
            [[0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1], [1, 0, 0, 0]],
        ),
    ],
)
def test_inputs_of_a_text_column(save, cells, names, x):
    path = save(table(a=cells * 3))
    schema, rows, _ = load(path)
    assert (list(schema.feature_names), values(rows)) == (names, x * 3)
    assert load_like(schema, path, labelled=False).x.tolist() == x * 3


def test_an_unseen_word_among_three_is_all_zeros(save):
    schema = load(save(table(a="pqrr" * 3)))[0]
    rows = load_like(schema, save("a\nnew\n?\n"), labelled=False)
    assert values(rows) == [[0, 0, 0], [0, 0, 1]]


@pytest.mark.parametrize(
    ("labels", "missing", "classes"),
    [
        (["EU", "AS", "NA"], [], ("AS", "EU", "NA")),
        (["EU", "AS", "NA"], ["NA"], ("AS", "EU")),
        (["YES", "NO", "NA"], [], ("NO", "YES")),
        (["cat", "dog", "NA"], [], ("cat", "dog")),
        (["Asia", "Europe", "NA"], ["?"], ("Asia", "Europe", "NA")),
        (["APAC", "EMEA", "NA"], ["?"], ("APAC", "EMEA", "NA")),
    ],
)
def test_na_as_a_label(save, labels, missing, classes):
    path = save(table(x=range(6), label=labels * 2))
    schema, rows, _ = load(path, missing=missing)
    assert (schema.classes, len(rows.x)) == ((classes,), 2 * len(classes))
    assert load_like(schema, path, labelled=True).y.tolist() == rows.y.tolist()


def test_na_taken_for_a_class_is_noted(save):
    rows = load(save(table(x=range(6), label=["SPAM", "HAM", "NA"] * 2)))[1]
    assert rows.notes == ("took 'NA' in column 'label' as a value; --missing NA makes it missing",)


@pytest.mark.parametrize("cell", ["-999", "-999.0", "unknown", "Unknown", ""])
@pytest.mark.parametrize("repeats", [1, 30])
def test_missing_words_are_given_and_remembered(save, cell, repeats):
    path = save(table(a=[1, cell, 3, 4] * repeats))
    schema, rows, _ = load(path, missing=["-999", "unknown"])
    assert values(rows)[:4] == [[1], [None], [3], [4]]
    assert values(load_like(schema, path, labelled=False)) == values(rows)


def test_missing_words_replace_the_usual_ones(save):
    with pytest.raises(InputError, match=r"'NA' is not a number.*--missing"):
        load(save(table(a=[1, "NA", 3, 4])), missing=["-"])


def test_missing_on_the_command_line(cli):
    rows = cli.csv([("a", "b"), *[(1, "lo"), (2, "lo"), (-9, "lo"), (8, "hi"), (9, "hi")] * 2])
    report = cli.json(f"train {rows} --missing -9 --simulator golden --save model.json")
    assert "filled 2 missing values in 'a' with 2" in report["notes"]
    predict = f"predict model.json {cli.csv([('a',), (-9,), (99,)], 'new.csv')} --simulator golden"
    assert "filled 1 missing value" in cli(predict).stderr
    assert cli(predict).stdout == "lo\nhi\n"
    assert cli(predict, "--missing", "99").stdout == "lo\nlo\n"


@pytest.mark.parametrize(
    "words", [("AA", "Aa", "aa"), ("AABB", "Aabb", "aabb", "aaBB"), ("MW", "mW")]
)
def test_case_that_is_the_meaning_stays(save, words):
    path = save(table(a=words * 4))
    schema, rows, _ = load(path)
    assert set(schema.features[0].categories) == set(words)
    assert values(load_like(schema, path, labelled=False)) == values(rows)


@pytest.mark.parametrize("ticks", ["xx", "xX", "✓✓", ["yes", "Yes"], ["TRUE"] * 2, [1, "1.0"]])
def test_a_ticked_label_has_blank_for_its_other_class(save, ticks):
    path = save(table(a=range(4), label=[ticks[0], "", "", ticks[1]]))
    schema, rows, _ = load(path)
    assert (schema.classes[0][0], rows.y[:, 0].tolist()) == ("(blank)", [1, 0, 0, 1])
    assert load_like(schema, path, labelled=True).y.tolist() == rows.y.tolist()
    assert load_like(schema, save("a,label\n5,\n"), labelled=True).y.tolist() == [[0]]


@pytest.mark.parametrize("labels", [["cat", "", "cat"], [2, "", 2], ["x", "?", "x"]])
def test_any_other_lone_label_is_one_class(save, labels):
    with pytest.raises(InputError, match="only one class"):
        load(save(table(a=range(3), label=labels)))
