"""Generated files: well-formed ones read back exactly, and damaged ones never crash."""

import csv
import io
from contextlib import suppress
from fractions import Fraction

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.data.reading import load, load_like, values
from tlu.errors import InputError

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)

numbers = st.decimals(-(10**6), 10**6, places=5).map(lambda number: f"{number:f}")
tables = st.integers(1, 4).flatmap(
    lambda width: st.lists(
        st.lists(numbers, min_size=width, max_size=width), min_size=2, max_size=8
    )
)
words = st.text("abé漢,;'\"|", max_size=4).map("x{}z".format)


def assert_reads_back(path, x, classes):
    schema, rows, _ = load(path, exact=True)
    assert values(rows) == [[Fraction(cell) for cell in row] for row in x]
    assert [schema.classes[0][y] for y in rows.y[:, 0]] == [classes[n % 2] for n in range(len(x))]
    assert load(path)[1].x.tolist() == [[float(cell) for cell in row] for row in x]


@seeded
@given(
    x=tables,
    classes=st.lists(words, min_size=2, max_size=2, unique=True),
    delimiter=st.sampled_from(",;\t|"),
    lineterminator=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    decimal=st.sampled_from(".,"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    header=st.booleans(),
)
def test_delimited(save, x, classes, delimiter, lineterminator, quoting, decimal, encoding, header):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=lineterminator, quoting=quoting)
    if header:
        writer.writerow([*"pqrs"[: len(x[0])], "label"])
    for n, row in enumerate(x):
        writer.writerow([*(cell.replace(".", decimal) for cell in row), classes[n % 2]])
    assert_reads_back(save(text.getvalue().encode(encoding)), x, classes)


@seeded
@given(tables)
def test_arff(save, x):
    lines = ["@relation r", *(f"@attribute a{n} numeric" for n in range(len(x[0])))]
    lines += ["@attribute label {p,q}", "@data"]
    lines += [",".join([*row, "pq"[n % 2]]) for n, row in enumerate(x)]
    assert_reads_back(save("\n".join(lines)), x, "pq")


@seeded
@given(tables)
def test_libsvm(save, x):
    pairs = [" ".join(f"{at}:{cell}" for at, cell in enumerate(row, 1)) for row in x]
    assert_reads_back(save("".join(f"{n % 2} {row}\n" for n, row in enumerate(pairs))), x, "01")


SAMPLES = [
    b'Title\nid,a,b,label\n1,1.5,"x",p\n2,?,y,q\n3,2e1,x,p\n',
    b"1,5;2;0\n2,5;3;1\n",
    b"@relation r\n@attribute a real\n@attribute 'b' {p,q}\n@data\n1,p\n{0 2,1 q}\n",
    b"+1 1:0.5 3:2\n-1 2:1 # why\n",
]
debris = st.lists(st.sampled_from(b",;\t\n\r \"'#%@{}:?.-e19a\\\xff\0"), max_size=4).map(bytes)
edits = st.lists(st.tuples(st.integers(0, 80), st.integers(0, 12), debris), max_size=3)


@settings(seeded, max_examples=300)
@given(sample=st.sampled_from(SAMPLES), edits=edits, exact=st.booleans())
def test_damage_never_crashes(save, sample, edits, exact):
    schema = load(save(sample))[0]
    for start, length, replacement in edits:
        at = start % (len(sample) + 1)
        sample = sample[:at] + replacement + sample[at + length :]
    path = save(sample)
    with suppress(InputError):
        assert not np.isinf(load(path, exact=exact)[1].x.astype(float)).any()
    with suppress(InputError):
        assert load_like(schema, path, labelled=exact).x.shape[1] == len(schema.feature_names)
