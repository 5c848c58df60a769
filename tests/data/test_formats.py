"""Every way of saving a table gives the same rows, or an error that names the cause.

Each rule of the readers is here under the name of the program or the habit that needs it.
"""

import gzip
import io
import json
import zipfile
from datetime import time, timedelta
from fractions import Fraction

import numpy as np
import openpyxl
import polars as pl
import pytest

from tests.data.reading import load, load_like, table, values
from tlu import limits
from tlu.data import readers
from tlu.errors import InputError

BODY = "1.5,-2,né\n0.25,1200,yes\n3,4.5,né\n"
CSV = "a,b,label\n" + BODY
X = [[1.5, -2], [0.25, 1200], [3, 4.5]]
ARFF_HEAD = "@relation r\n@attribute a real\n@attribute b real\n@attribute label {yes,né}\n@data\n"


def each_line(template, text=CSV):
    return "".join(template.format(*line.split(",")) + "\n" for line in text.splitlines())


def workbook(*sheets, merged=(), hidden=()):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    for cells in merged:
        book.worksheets[0].merge_cells(cells)
    for at in hidden:
        book.worksheets[at].sheet_state = "hidden"
    book.save(content := io.BytesIO())
    return content.getvalue()


def open_document(rows):
    def cell(value):
        kind = "string" if isinstance(value, str) else f'float" office:value="{value}'
        text = f"<text:p>{value}</text:p>"
        return f'<table:table-cell office:value-type="{kind}">{text}</table:table-cell>'

    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="s">{body}</table:table>')
    return content.getvalue()


def parquet(**columns):
    pl.DataFrame(columns, strict=False).write_parquet(content := io.BytesIO())
    return content.getvalue()


def npy(array):
    np.save(content := io.BytesIO(), array)
    return content.getvalue()


COLUMNS = {"a": [1.5, 0.25, 3], "b": [-2.0, 1200, 4.5], "label": ["né", "yes", "né"]}
RECORDS = [dict(zip(COLUMNS, row, strict=True)) for row in zip(*COLUMNS.values(), strict=True)]
JSON_LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
SHEET = [["a", "b", "label"], [1.5, -2, "né"], [0.25, "1200", "yes"], [3, 4.5, "né"]]
NAMED = {
    "plain": CSV,
    "crlf": CSV.replace("\n", "\r\n"),
    "cr": CSV.replace("\n", "\r"),
    "no final newline": CSV.strip(),
    "byte-order mark": CSV.encode("utf-8-sig"),
    "utf-16": CSV.encode("utf-16"),
    "windows-1252": CSV.encode("cp1252"),
    "minus sign": CSV.replace("-", "−"),
    "decomposed accent": CSV.replace("é", "e\u0301", 1),
    "gzip": gzip.compress(CSV.encode()),
    "tabs": each_line("{}\t{}\t{}"),
    "bars": each_line("{}|{}|{}"),
    "aligned": each_line("  {}   {}\t{} "),
    "padded": each_line(" {} , {} , {} "),
    "double quotes": each_line('"{}" ,"{}","{}" '),
    "single quotes": each_line("'{}','{}','{}'"),
    "decimal commas": each_line("{};{};{}").replace(".", ","),
    "quoted decimal commas": each_line('"{}","{}",{}').replace(".", ","),
    "thousands commas": CSV.replace("1200", '"1,200"'),
    "thousands points": each_line("{};{};{}").replace(".", ",").replace("1200", "1.200"),
    "thousands spaces": CSV.replace("1200", "1\u00a0200"),
    "title": "Results, 2024\n\n" + CSV,
    "padded title": "Results,,\nRows,3,\n,,\n" + CSV,
    "sep line": "sep=;\n" + each_line("{};{};{}"),
    "comments": "# one, two, three\n" + CSV.replace("yes\n", "yes\n# more\n"),
    "row commented out": CSV.replace("yes\n", "yes\n# 7,8,yes\n"),
    "blank rows": CSV.replace("\n", "\n\n , ,\n"),
    "trailing separator": each_line("{},{},{},"),
    "trailing separator on one row": CSV.replace("yes", "yes,"),
    "trailing separator on the header": CSV.replace("label", "label,"),
    "trailing separator on the rows": "a,b,label\n" + each_line("{},{},{},", BODY),
    "offset": each_line(",,{},{},{}"),
    "totals": "id,a,b,label\n1,1.5,-2,né\n2,0.25,1200,yes\n3,3,4.5,né\nTotal,4.75,1202.5,\n",
    "pandas": ",a,b,label\n0,1.5,-2,né\n1,0.25,1200,yes\n2,3,4.5,né\n",
    "R's write.table": '"a" "b" "label"\n"7" 1.5 -2 "né"\n"2" 0.25 1200 "yes"\n"3" 3 4.5 "né"\n',
    "R": '"","a","b","label"\n"7",1.5,-2,"né"\n"2",0.25,1200,"yes"\n"3",3,4.5,"né"\n',
    "arff": "% about\n" + ARFF_HEAD + BODY + "% the end\n",
    "arff types": ARFF_HEAD.replace("a real", "'a'\tContinuous").replace("real", "INTEGER") + BODY,
    "sparse arff": ARFF_HEAD + "{0 1.5,1 -2,2 né}\n{0 0.25,1 1200}\n{0 3,1 4.5,2 né}\n",
    "numpy header": "# " + CSV,
    "numpy header, spaces": "# " + each_line("{} {} {}"),
    "numpy header, tabs": "# " + each_line("{}\t{}\t{}"),
    "numpy header among comments": "# run 3 of 7\n# a b label\n# ----\n" + BODY,
    "numpy header with other separators": "# a, b, label\n" + each_line("{} {} {}", BODY),
    "gnuplot header": "#" + each_line("{} {} {}"),
    "quoted header, spaces": "'a' 'b' 'label'\n" + each_line("{} {} {}", BODY),
    "header in other quotes": "'a','b','label'\n" + each_line('{},{},"{}"', BODY),
    "aligning tabs": each_line("{}\t{}\t{}").replace("-2\t", "-2\t\t"),
    "aligning tabs in the header": each_line("{}\t{}\t{}").replace("a\t", "a\t\t"),
    "aligning tabs in each row": "a\tb\tlabel\n" + each_line("{}\t\t{}\t{}", BODY),
    "plotter": each_line("a:{},b:{},label:{}", BODY),
    "plotter, spaces": each_line("a: {} b: {}\tlabel: {}", BODY),
    "plotter, equals": each_line("a = {}; b = {}; label = {}", BODY),
    "plotter after a banner": "Ready.\n2,label:yes\n" + each_line("a:{},b:{},label:{}", BODY),
    "monitor": each_line("10:15:00.100 -> {},{},{}"),
    "monitor, brackets": each_line("[2024-05-01 10:15:00] {} {} {}"),
    "monitor of a plotter": each_line("10:15:00.100 -> a:{} b:{} label:{}", BODY),
    "arff, tabs": ARFF_HEAD + each_line("{}\t{}\t{}", BODY),
    "arff, spaces": ARFF_HEAD.replace("yes,", "yes ") + each_line("{} {} , '{}'", BODY),
    "arff, trailing commas": ARFF_HEAD + each_line("{},{},{},", BODY),
    "arff, comments": (ARFF_HEAD + BODY).replace("\n", " % it's {so}\n"),
    "arff, tight braces": ARFF_HEAD.replace("label {", "label{").replace(" r\n", " r s\n") + BODY,
    "a logger that restarted": CSV.replace("yes\n", "yes\na,b,label\n"),
    "a last line that lacks cells": CSV + "7,8",
    "a last label cut short": CSV + "7,8,ye",
    "a last line cut before its label": CSV + "7,8,",
    "json lines": JSON_LINES,
    "json lines, keys in another order": JSON_LINES.replace('"a": 3, "b": 4.5', '"b": 4.5, "a": 3'),
    "parquet": parquet(**COLUMNS),
    "parquet with pandas's index": parquet(**COLUMNS, __index_level_0__=[7, 2, 3]),
    "npy records": npy(np.rec.fromarrays(COLUMNS.values(), names=list(COLUMNS))),
    "ods": open_document(SHEET),
    "xlsx": workbook(SHEET),
    "xlsx with a hidden sheet": workbook(SHEET, [[1, 2, 3, 4]] * 9, hidden=[1]),
    "xlsx with a merged title": workbook([["Title"], [], *SHEET], merged=["A1:C2"]),
    "xlsx with a heading over columns": workbook(
        [["sizes", None, "label"], ["a", "b"], *SHEET[1:]], merged=["A1:B1", "C1:C2"]
    ),
    "xlsx with a cover and a title": workbook([["Cover"]], [["Title"], [], *SHEET], []),
}


@pytest.mark.parametrize("form", NAMED)
def test_saved_forms(save, form):
    schema, rows, _ = load(save(NAMED[form]))
    assert (schema.feature_names, schema.target_names) == (("a", "b"), ("label",))
    assert schema.classes == (("né", "yes"),)
    assert values(rows) == X
    assert rows.y.tolist() == [[0], [1], [0]]


@pytest.mark.parametrize(
    "text",
    [
        npy(np.column_stack([X, [0, 1, 0]])),
        BODY,
        "Results\n" + BODY,
        each_line("{};{};{}", BODY).replace(".", ","),
        "# by me\n" + BODY,
    ],
)
def test_no_header(save, text):
    schema, rows, _ = load(save(text))
    assert not schema.named
    assert values(rows) == X


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        ("\n , \n", "the file is empty"),
        (workbook([]), "the file is empty"),
        ("a,b,label\n", "a header but no rows"),
        ("1\n2\n", "1 column to use"),
        (CSV + "\n1,né\n", "line 6 has 2 values, not 3"),
        ("1,né\n" + BODY, "line 1 has 2 values, not 3"),
        (CSV + "1,2,3,né\n", "line 5 has 4 values, not 3"),
        ("a,b,c,d\n" + BODY, "line 1 has 4 values, not 3"),
        ("a,label\n1,5,né\n1,7,yes\n", "header on line 1 has 2 names, but the rows have 3"),
        (CSV.replace("yes", '"yes'), "line 3 has an unmatched quote"),
        ('a,label\n1,"two\nlines"\nx,b\n2,b\n', "line 4, column 'a': 'x' is not a number"),
        ("a;label\n1,234;x\n2,345;y\n", "line 2: the comma in '1,234'.*--decimal"),
        (b"\x89PNG\0\0", "NUL bytes"),
        (gzip.compress(CSV.encode())[:-9], "cannot be read"),
        (workbook(SHEET)[:200], "damaged workbook"),
        (workbook([[], *SHEET, ["x", 1, "yes"]]), "line 6, column 'a': 'x' is not a number"),
        (ARFF_HEAD + "1,2,yes\n\n1,yes\n", "line 8 .* one value for each attribute"),
        (ARFF_HEAD + "1,2,maybe\n", "line 6 .* does not list"),
        (ARFF_HEAD + BODY + "x,2,yes\n", "line 9, column 'a': 'x' is not a number"),
        (ARFF_HEAD.replace("b real", "b"), "line 3 .* the attribute 'b' has no type"),
        (ARFF_HEAD.replace("real", "colour"), "line 2 .* 'a' has the unknown type 'colour'"),
        (ARFF_HEAD.replace("b real", "a real"), "line 3 .* same name"),
        (ARFF_HEAD + "1,2,yes,{5}\n", "line 6 ends in a row weight"),
        (ARFF_HEAD + "{0 1}, {0.5}\n", "line 6 ends in a row weight"),
        ("a:1,b:2,c:0\na:3,b:4,c:1\nb:5,a:6,c:0\n", "line 3 does not have the values 'a', 'b'"),
        ("".join(f"10:15:0{n} {n},5,{n % 2}\n" for n in range(6)), "'10:15:00 0' is not a number"),
        ("".join(f"t:{n},5,6,{n % 2}\n" for n in range(6)), "'t:0' is not a number"),
        ("a\tb\tc\n1\t\t2\t0\n3\t1\n", "line 3 has 2 values"),
        ("".join(f"a:{n},5;b:2,5;c:{n % 2}\n" for n in range(6)), "is not a number"),
        ("cat 1:2 2:3\ndog 1:4 2:5\n", "line 1 is not valid LIBSVM"),
        ("1,2 1:2 2:3\n3 1:4 2:5\n", "line 1 is not valid LIBSVM"),
        ("@relation r\n", "expected @relation, then"),
        (ARFF_HEAD, "no rows"),
        ("1 1:2\n\n-1 1:x\n1 1:3\n", "line 3 is not valid LIBSVM"),
        ("1 1:2\n\n-1 1:inf\n", "line 3, column 'feature 1': 'inf' is infinite"),
        ("1 1:2\n-1 2000000000:1\n", "columns are past the limit"),
        ("1 1:2\n-1 99999999999999999999:1\n", "line 2 is not valid LIBSVM"),
        (CSV + "7,8\n", "line 5 has 2 values, not 3"),
        (CSV + "7,8\n1,2,yes", "line 5 has 2 values, not 3"),
        (CSV + "-inf,8,yes\n", "line 5, column 'a': '-inf' is infinite.*--missing -inf"),
        (JSON_LINES + '\n{"a": 1,\n', "line 5 is not a whole JSON object"),
        (json.dumps(RECORDS), "line 1 is not a whole JSON object"),
        (JSON_LINES.replace("0.25", '"x"'), "line 2, column 'a': 'x' is not a number"),
        (parquet(**COLUMNS)[:-20], "damaged Parquet"),
        (parquet(a=[1, np.inf], label=[0, 1]), "row 2, column 'a': 'inf' is infinite"),
        (npy(np.eye(3))[:-9], "damaged .npy"),
        (npy(np.array([[{}, 1]])), "holds Python objects"),
        (npy(np.zeros((2, 3, 4))), r"shape \(2, 3, 4\)"),
        (npy(np.zeros((0, 3))), "it is empty"),
        ("1," * 5000 + "1\n", "5,001 columns are past the limit"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_refused(save, content, message):
    with pytest.raises(InputError, match=message):
        load(save(content))


def test_missing_file_and_folder(tmp_path):
    with pytest.raises(InputError, match=r"irs: no such file.*iris"):
        load("irs")
    with pytest.raises(InputError, match="holds no data files"):
        load(str(tmp_path))


@pytest.mark.parametrize(
    ("module", "limit"), [(limits, "ROWS"), (limits, "CELLS"), (readers, "MAX_BYTES")]
)
def test_size_limits(save, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 2)
    with pytest.raises(InputError, match="past the limit of 2"):
        load(save(gzip.compress(CSV.encode())))


def test_decimal_option(save):
    path = save("a;label\n1,234;x\n2,500;y\n")
    assert load(path, decimal=",")[1].x.tolist() == [[1.234], [2.5]]
    assert load(path, decimal=".")[1].x.tolist() == [[1234], [2500]]


def test_decimal_comma_far_down(save):
    rows = load(save("1;x\n2;y\n" * 500 + "2,5;y\n"))[1]
    assert rows.x[-1, 0] == 2.5
    assert rows.notes == ("read commas as decimal marks",)


def test_header_of_text_columns(save):
    body = "red,no\nblue,yes\nred,yes\n"
    assert len(load(save(body))[1].x) == 3
    schema, rows, _ = load(save("colour,label\n" + body))
    assert schema.feature_names == ("colour=red",)
    assert "took line 1 as the header" in rows.notes[0]
    assert len(load(save("colour,label\n" + body), header=False)[1].x) == 4


def test_header_of_numbers(save):
    assert len(load(save("0,1,2,3\n5,6,7,0\n8,9,9,1\n"))[1].x) == 2
    path = save("2019,2020,label\n" + BODY * 5)
    with pytest.raises(InputError, match=r"line 1, column 3: 'label' .*--header or --no-header"):
        load(path)
    assert load(path, header=True)[0].feature_names == ("2019", "2020")
    with pytest.raises(InputError, match=r"line 1, column 1: 'a' is not a number"):
        load(save("a,2020,label\n" + BODY))


def test_first_row_with_gaps_is_no_title(save):
    rows = load(save(",,né\n" + BODY))[1]
    assert values(rows) == [[None, None], *X]


@pytest.mark.parametrize("corner", ["", "#"])
def test_header_that_lacks_a_name_over_rows_with_gaps(save, corner):
    schema, rows, _ = load(save(f"{corner},a,b,label\n1,,2,x\n2,,,y\n3,5,6,x\n4,7,8,y\n5,9,4,x\n"))
    assert schema.feature_names == ("a", "b")
    assert values(rows) == [[None, 2], [None, None], [5, 6], [7, 8], [9, 4]]


def test_a_row_of_units_is_not_the_header(save):
    schema, rows, _ = load(save(",a,b,c,d,label\n,m,m,kg,s,\n1,1,2,3,4,x\n2,5,6,7,8,y\n"))
    assert schema.feature_names == ("a", "b", "c", "d")
    assert rows.notes[0] == "left out 1 row without a label, from line 2"


def test_a_comment_among_text_is_no_category(save):
    schema, rows, _ = load(save("colour,a,label\nred,1,x\n# red,2,y\nblue,3,y\n"))
    assert schema.feature_names == ("colour=red", "a")
    assert rows.notes[0] == "skipped 1 comment among the rows, from line 3"


def test_empty_rows_of_a_sheet_to_predict(save):
    schema = load(save(CSV))[0]
    rows = load_like(schema, save(workbook([["a", "b"], [1, 2], [], [3, 4]])), labelled=False)
    assert values(rows) == [[1, 2], [None, None], [3, 4]]


def test_repeated_names(save):
    assert load(save("a,a,label\n" + BODY))[0].feature_names == ("a", "a (column 2)")


def test_arff_keeps_digits_and_nominal_numbers(save):
    head = "@relation r\n@attribute a real\n@attribute b {1,2,3}\n@attribute c {0,1}\n@data\n"
    schema, rows, _ = load(save(head + "0.12345678901234567891,1,0\n2,3,1\n"), exact=True)
    assert schema.feature_names == ("a", "b=1", "b=3")
    assert rows.x[0].tolist() == [Fraction("0.12345678901234567891"), 1, 0]


def test_spreadsheet_noise_is_not_exact(save):
    rows = load(save(workbook([[0.1 + 0.7, 0], [1, 1]])), exact=True)[1]
    assert rows.x[0, 0] == Fraction("0.8")


def test_libsvm(save):
    schema, rows, _ = load(save("# about\n-1\n+1 1:0.1 3:2 # why\n-1 2:5\n"), exact=True)
    assert schema.classes == (("-1", "1"),)
    assert values(rows) == [[0, 0, 0], [Fraction("0.1"), 0, 2], [0, 5, 0]]
    assert load_like(schema, save("1 2:7\n"), labelled=True).x.tolist() == [[0, 7, 0]]
    wider = load_like(schema, save("1 2:7 9:1\n"), labelled=False)
    assert wider.x.tolist() == [[0, 7, 0]]
    assert "outside indices 1 to 3" in wider.notes[0]


def test_libsvm_follows_the_models_layout(save):
    from_zero = load(save("1 0:1 1:2\n0 1:3\n"))[0]
    assert load_like(from_zero, save("1 1:7\n"), labelled=True).x.tolist() == [[0, 7]]
    label_first = load(save("0,5,6\n1,7,8\n"), target=["1"])[0]
    rows = load_like(label_first, save("1 1:3 2:4\n"), labelled=True)
    assert (values(rows), rows.y.tolist()) == ([[3, 4]], [[1]])


def test_libsvm_from_zero_for_a_model_of_another_format(save):
    schema = load(save("a,b,label\n5,6,0\n7,8,1\n"))[0]
    assert load_like(schema, save("1 0:3 1:4\n"), labelled=False).x.tolist() == [[3, 4]]


@pytest.mark.parametrize(
    ("options", "x", "y"),
    [
        ({"ignore": ["1"]}, [[2, 3], [5, 6]], [[1], [0]]),
        ({"target": ["1"]}, [[2, 3, 1], [5, 6, 0]], [[0], [1]]),
    ],
)
def test_libsvm_keeps_its_columns_whatever_their_roles(save, options, x, y):
    path = save("1 0:1 1:2 2:3\n0 0:4 1:5 2:6\n")
    rows = load_like(load(path, **options)[0], path, labelled=True)
    assert (values(rows), rows.y.tolist()) == (x, y)


def test_libsvm_that_may_lack_a_left_out_column(save):
    schema = load(save("id,a,b,label\n1,5,6,0\n2,7,8,1\n"))[0]
    assert load_like(schema, save("1 1:9 2:3 3:4\n"), labelled=False).x.tolist() == [[3, 4]]
    with pytest.raises(InputError, match="2 features, and the model needs 3, counting 'id'"):
        load_like(schema, save("1 1:3 2:4\n"), labelled=False)


def test_a_comment_without_its_space_is_no_row(save):
    with pytest.raises(InputError, match=r"line 3.*'#5.1' is not a number"):
        load(save("a,label\n1,x\n#5.1,y\n3,y\n4,x\n"))


def test_a_comment_header_names_the_columns_for_a_model(save):
    schema = load(save("# a b label\n1 2 0\n3 4 1\n"))[0]
    assert load_like(schema, save("# b a label\n2 1 0\n"), labelled=True).x.tolist() == [[1, 2]]
    assert load_like(schema, save("# the test set\n1 2 0\n"), labelled=True).x.tolist() == [[1, 2]]


def test_a_name_may_start_with_a_number_sign(save):
    assert load(save("# of legs,b,label\n" + BODY))[0].feature_names == ("# of legs", "b")


def test_tabs_around_an_empty_cell_are_two_separators(save):
    assert values(load(save("1\t2\t0\n3\t\t1\n5\t6\t1\n"))[1]) == [[1, 2], [3, None], [5, 6]]


def test_aligning_tabs_far_down(save):
    rows = load(save("1\t2\t0\n3\t4\t1\n" * 50 + "5\t\t6\t1\n"))[1]
    assert rows.x[-2:].tolist() == [[3, 4], [5, 6]]


@pytest.mark.parametrize("label", ["1.000000e+00", "1E0", "+1.0"])
def test_libsvm_label_spellings(save, label):
    schema, rows, _ = load(save(f"{label} 1:5 2:4\n0e0 1:6\n"))
    assert (schema.classes, values(rows)) == ((("0", "1"),), [[5, 4], [6, 0]])


@pytest.mark.parametrize("missing", [(), ["-1"]])
def test_arff_means_the_values_that_it_lists(save, missing):
    head = "@relation r\n@attribute a real\n@attribute c {NA,null,Aa,AA,'5%'}\n@data\n"
    rows = "1,NA\n?,null\n3,Aa\n4,AA\n5,'5%'\n6,?\n"
    schema, rows, _ = load(save(head + rows), missing=missing)
    assert schema.classes == (("5%", "AA", "Aa", "NA", "null"),)
    assert (values(rows), rows.y[:, 0].tolist()) == ([[1], [None], [3], [4], [5]], [3, 4, 2, 1, 0])


def test_merged_cells_hold_the_value_that_they_show(save):
    sheet = [["a", "b", "label"], [1, 2, "x"], [None, 3], [4, None, "y"]]
    rows = load(save(workbook(sheet, merged=["A2:A3", "C2:C3", "A4:B4"])))[1]
    assert (values(rows), rows.y[:, 0].tolist()) == ([[1, 2], [1, 3], [4, 4]], [0, 0, 1])


def test_a_sheet_of_truth_values_is_its_csv(save):
    sheet = load(save(workbook([["a", "b", "label"], [1, True, False], [2, False, True]])))
    text = load(save("a,b,label\n1,TRUE,FALSE\n2,FALSE,TRUE\n"))
    assert (sheet[0], sheet[1].x.tolist()) == (text[0], text[1].x.tolist())


@pytest.mark.parametrize("cell", ["7", "-0.1", "1e3", "16777217", "99999999999999999999"])
@pytest.mark.parametrize("separator", ",;\t ")
def test_a_long_file_of_plain_numbers(save, cell, separator):
    text = f"Title\n\na,b,label\n{cell},2,0\n" + "3,-4,1\n5,6,0\n" * 50
    schema, rows, _ = load(save(text.replace(",", separator)))
    assert (schema.feature_names, schema.classes) == (("a", "b"), (("0", "1"),))
    assert values(rows) == [[float(cell), 2]] + [[3, -4], [5, 6]] * 50


@pytest.mark.parametrize(("gap", "line"), [("", 102), ("\n", 103)])
def test_a_long_file_keeps_its_line_numbers(save, gap, line):
    schema = load(save("a,label\n1,0\n2,1\n"))[0]
    with pytest.raises(InputError, match=f"line {line}, column 'label': '2' is not one of"):
        load_like(schema, save("a,label\n" + "1,0\n" * 100 + gap + "1,2\n"), labelled=True)


@pytest.mark.parametrize("rows_between", [0, 20_000])
def test_a_short_row_and_a_long_one_do_not_make_up_for_each_other(save, rows_between):
    row = "0.5,1.5,1\n"
    text = "a,b,label\n" + row * 100 + "0.5,0\n" + row * rows_between + "0.5,1.5,2.5,0\n"
    with pytest.raises(InputError, match="line 102 has 2 values, not 3"):
        load(save(text))


def test_long_decimals_are_read_as_python_reads_them(save):
    random = np.random.default_rng(0)
    cells = [f"{x:.25g}" for x in random.normal(size=5000) * 10.0 ** random.integers(-9, 9, 5000)]
    _, rows, _ = load(save("".join(f"{cell},{k % 2}\r\n" for k, cell in enumerate(cells))))
    assert rows.x[:, 0].tolist() == list(map(float, cells))


@pytest.mark.parametrize("late", ["40000", "0.5", "?", '"1,234.5"'])
@pytest.mark.parametrize("untidy", ["", "# a remark\n"])
def test_a_late_cell_of_another_kind_changes_no_other(save, monkeypatch, late, untidy):
    monkeypatch.setattr("tlu.data.readers.cells._BLOCK_BYTES", 256)
    text = "".join(f"{n},{n % 2}\n" for n in range(300)) + f"{untidy}{late},0\n"
    value = {"40000": 40000, "0.5": 0.5, "?": None}.get(late, 1234.5)
    assert values(load(save("a,label\n" + text))[1]) == [[n] for n in range(300)] + [[value]]


def test_thousands_points_beside_decimal_commas(save):
    assert values(load(save("1.200;1,5;x\n2.500;2,25;y\n"))[1]) == [[1200, 1.5], [2500, 2.25]]


def test_long_codes_stay_apart(save):
    codes = ("9007199254740992", "9007199254740993")
    assert load(save(table(a=[1, 2], label=codes)))[0].classes == (codes,)


def test_text_that_starts_like_a_compressed_file(save):
    assert load(save("x^2,1,p\ny,2,q\n" * 2))[0].feature_names == ("column 1=y", "column 2")


@pytest.mark.parametrize("ending", ["7,8,ye\n", "7,8,ye\n7,8,ye", "7,8,no"])
def test_a_last_label_that_is_not_cut(save, ending):
    assert len(load(save(CSV + ending))[0].classes[0]) == 3


def test_what_a_logger_left_is_noted(save):
    assert load(save(CSV + CSV + "7"))[1].notes == (
        "left out line 9, the last, which is cut short",
        "skipped 1 repeated header among the rows, from line 5",
    )


def test_json_keeps_digits_and_its_usual_last_key_is_the_label(save):
    text = '{"a": 0.12345678901234567891, "y": 0}\n{"a": 2, "y": 1}\n'
    assert load(save(text), exact=True)[1].x[0, 0] == Fraction("0.12345678901234567891")
    schema, rows, _ = load(save(text + '{"a": null, "y": 1, "b": 5}\n'))
    assert (schema.target_names, values(rows)[1:]) == (("y",), [[None, 2], [5, None]])


@pytest.mark.parametrize("kind", ["workbook", "parquet"])
def test_durations_and_times_are_seconds(save, kind):
    columns = {
        "took": [timedelta(minutes=1.5), timedelta(hours=25)],
        "began": [time(10, 15), time(0, 0, 30)],
        "label": [0, 1],
    }
    sheet = [list(columns), *zip(*columns.values(), strict=True)]
    rows = load(save(workbook(sheet) if kind == "workbook" else parquet(**columns)))[1]
    assert values(rows) == [[90, 36900], [90000, 30]]
