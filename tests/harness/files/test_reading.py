"""A file as people save it gives the clean file's numbers, or a message that names the cause."""

import bz2
import csv
import gzip
import lzma
import pickle
import unicodedata
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.datasets import dump_svmlight_file

from halver.harness.files.reading import delimited, libsvm, npy, parquet


def levels(table):
    return {column.name: column.levels for column in table.encoder.features if column.is_text}


def features(table):
    return [column.name for column in table.encoder.features]


def text(frame, **options):
    return frame.to_csv(**{"index": False} | options)


def grouped(frame, thousands, decimal):
    marks = str.maketrans({",": thousands, ".": decimal})
    return frame.assign(**{name: frame[name].map(lambda v: f"{v:,}".translate(marks)) for name in ("income", "score")})


SAVED_AS = {
    "clean": text,
    "crlf": lambda f: text(f, lineterminator="\r\n"),
    "cr": lambda f: text(f, lineterminator="\r"),
    "mixed line ends": lambda f: text(f).replace("\n", "\r\n", 50),
    "no last line end": lambda f: text(f).rstrip(),
    "byte order mark": lambda f: "\ufeff" + text(f, quoting=csv.QUOTE_ALL),
    "gzip": lambda f: gzip.compress(text(f).encode()),
    "bzip2": lambda f: bz2.compress(text(f).encode(), 1),
    "xz": lambda f: lzma.compress(text(f).encode()),
    "zstd": lambda f: pa.compress(text(f).encode(), "zstd", asbytes=True),
    "header ends in the delimiter": lambda f: text(f).replace("\n", ",\n", 1),
    "only rows end in the delimiter": lambda f: text(f, lineterminator=",\n").replace(",\n", "\n", 1),
    "comments below the header": lambda f: text(f).replace("\n", '\n# a 5" nail, by hand\n#\n', 1) + "#end\n",
    "more comments than rows": lambda f: text(f).replace("\n", "\n# one\n# two\n"),
    "rows that start with #": lambda f: text(f).replace("\np", "\n#p") + "# done\n",
    "tabs": lambda f: text(f, sep="\t"),
    "bars": lambda f: text(f, sep="|"),
    "spaces after commas": lambda f: text(f, sep=";").replace("Washington, DC", '"Washington, DC"').replace(";", ", "),
    "spaces around values": lambda f: text(f, sep=";").replace(";", " ; "),
    "blank lines": lambda f: text(f).replace("\np7,", "\n\n   \n,,,,,,\np7,") + "\n,,,,,,\n",
    "title": lambda f: "Our members\n\n" + text(f),
    "padded title": lambda f: "Our members,,,,,,\r\n,,,,,,\r\n\r\n" + text(f, lineterminator="\r\n"),
    "comments": lambda f: "# exported today\n# by, hand\n" + text(f, header=False),
    "group names": lambda f: "Person,,Money,,,,\n" + text(f),
    "separator hint": lambda f: "sep=;\n" + text(f, sep=";"),
    "line break in a name": lambda f: text(f.rename(columns={"age": "age\n(years)"})),
    "line break in a field": lambda f: text(f.replace({"p200": "p\n200"})),
    "no header": lambda f: text(f, header=False),
    "row labels": lambda f: text(f, index=True),
    "trailing separator": lambda f: text(f, lineterminator=",\n"),
    "trailing separator, no header": lambda f: text(f, lineterminator=",\n", header=False),
    "decimal comma": lambda f: text(f, sep=";", decimal=","),
    "decimal comma, no header": lambda f: text(f, sep=";", decimal=",", header=False),
    "thousands commas": lambda f: text(grouped(f, ",", ".")),
    "thousands points": lambda f: text(grouped(f, ".", ","), sep=";"),
    "thousands spaces": lambda f: text(grouped(f, "\N{NO-BREAK SPACE}", ","), sep=";"),
    "typographic minus": lambda f: text(f).replace(",-", ",\N{MINUS SIGN}"),
    "exponents": lambda f: text(f, float_format="%+.10E"),
    "capital truths": lambda f: text(f).replace("True", "TRUE", 20).replace("False", "false"),
    "decomposed accents": lambda f: text(f).replace("ü", unicodedata.normalize("NFD", "ü"), 30),
}


def expected(people):
    X = np.c_[people[["age", "income", "score"]], pd.get_dummies(people.city), people.member].astype(float)
    return X, (people.label == "yes").to_numpy(int)


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_saved_form_gives_the_clean_numbers(form, people, read, monkeypatch):
    monkeypatch.setattr(delimited, "CHUNK_CHARACTERS", 4096)
    table, X, y = read(SAVED_AS[form](people))
    assert np.array_equal(X, expected(people)[0])
    assert np.array_equal(y, expected(people)[1])
    assert "text with over 100 levels" in table.unused.values()


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_asked_for_and_then_read(encoding, people, read):
    content = text(people).encode(encoding)
    with pytest.raises(ValueError, match="--encoding"):
        read(content)
    table, X, _ = read(content, told={"encoding": encoding})
    assert levels(table)["city"][2] == "Zürich"
    assert np.array_equal(X, expected(people)[0])


ROWS = "".join(f"{row}.5,{row % 7},{'ab'[row % 2]}\n" for row in range(2000))
REFUSED = {
    "x,z,y\n" + ROWS + ",1,a\n": "row 2001, column 'x'.*missing",
    "x,z,y\n" + ROWS + "1,inf,a\n": "row 2001, column 'z'.*not finite",
    "x,z,y\n" + ROWS + "1,#DIV/0!,a\n": "row 2001, column 'z'.*missing",
    "x,z,y\n" + ROWS + "1,1,NA\n": "row 2001, column 'y'.*missing",
    "x,z,y\n" + ROWS + "1,about 3,a\n": "row 2001, column 'z': 'about 3' is not a number",
    "x,z,y\n" + ROWS + '1,"1,234",a\n': "'1,234' is not a number.*--decimal",
    "x,z,y\n" + ROWS + "1,2\n" + ROWS: "line 2002 has 2 fields",
    "x,z,y\n" + ROWS + "1,2,a,4\n": "line 2002 has 4 fields",
    "x,z,y\n" + ROWS + '1,2,"a\n3,4,b\n': "line 2002 has a stray or unclosed quote",
    "x,z,y\n" + ROWS + '1,2,"a\n3,4,"b"\n': "line 2002 has a stray or unclosed quote",
    "x,z,y\n" + ROWS + "x,z,y\n" + ROWS: "'x' is not a number",
    "x,z,y\nkg,cm,-\n" + ROWS: "row 1, column 'x': 'kg'",
    "x,y\n" + ROWS: "line 1 has 2 values where the rows below have 3",
    "x,y\n(1.5),a\n(2.5),b\n3,a\n": r"'\(1.5\)' is not a number",
    "x,y\n$1.50,a\n$2,b\n": "is not a number",
    "who,x,y\nAnn,1,0\nBo,2,1\nTotal,3,1\n": "marked 'Total'",
    'x,y\n"1,234",a\n"2,500",b\n': "decimal mark or a thousands separator",
    "x;y\n1.234;a\n2.500;b\n": "decimal mark or a thousands separator",
    "2019,2020,2021\n5,3,0\n7,1,1\n": "--header or --no-header",
    "x\ty\n1.234\ta\n500\tb\n": "decimal mark or a thousands separator",
    "x,z,y\n" + ROWS + '1,2,"a \\"b\\""\n': "line 2002 has a stray or unclosed quote",
    "x,z,y\n" + ROWS + "1,1.79e308,a\n": "row 2001, column 'z'.*too large",
    "about 1,2,a\n" + ROWS: "--header or --no-header",
    "400,402,kind\n" + ROWS: "--header or --no-header",
    "x\n1,5\n2,5\n3,25\n": "--delimiter",
    "x,z,y\n" + ROWS + '1,2,"Big" box\n': "line 2002 has a stray or unclosed quote",
    'x\ty\n1\t"a"b"c"\n2\td\n': "line 2 has a stray or unclosed quote",
    '"x" cm,y\n1,a\n2,b\n': "line 1 has a stray or unclosed quote",
    "x,z,y\n" + ROWS + "#1.5,2,a\n": "'#1.5' is not a number",
    "order,x,y\n#1,1,a\n#2,2,b\n#3,3\n": "line 4 has 2 fields",
    "% note\n" * 500 + "@RELATION r\n@attribute x numeric\n@data\n1,a\n2,b\n": "ARFF",
    "1,2 1:1 2:3\n2 1:4\n": "LIBSVM text with one label a row",
    "1 1:1 2:3\n-1 2:4 1:1\n": "not sound LIBSVM",
    "1 1:1 99999999:3\n-1 1:4\n": "the limit is 1,000,000 features",
    bz2.compress(ROWS.encode())[:-20]: "cut short",
    lzma.compress(ROWS.encode())[:-20]: "cut short",
    "x,y\n1,a\n2,a\n": "at least two classes",
    "y,z,x\n" + "".join(f"1,2,{row}.5\n" for row in range(200)): "too many for classes",
    "x,y\n": "no rows of data",
    "\n\n": "no rows",
    b"PK\x03\x04": "Excel workbook",
    pickle.dumps([1]): "pickle",
    b"PAR1\x15\x04 cut short": "in.csv: .*[Pp]arquet",
    gzip.compress(("x,z,y\n" + ROWS).encode())[:-200]: "Truncated",
}


@pytest.mark.parametrize("content", REFUSED, ids=range(len(REFUSED)))
def test_a_bad_or_unclear_file_is_refused_with_its_cause(content, read, monkeypatch):
    monkeypatch.setattr(delimited, "CHUNK_CHARACTERS", 4096)
    with pytest.raises(ValueError, match=REFUSED[content]):
        read(content)


@pytest.mark.parametrize(
    ("content", "told", "numbers"),
    [
        ('x,y\n"1,234",a\n"2,500",b\n', {"decimal": "."}, [[1234], [2500]]),
        ('x,y\n"1,234",a\n"2,500",b\n', {"decimal": ","}, [[1.234], [2.5]]),
        ("2019,2020,2021\n5,3,0\n7,1,1\n", {"header": True}, [[5, 3], [7, 1]]),
        ("1,2,3\n5,3,0\n", {"header": False}, [[1, 2], [5, 3]]),
        ("a note\n7,0\n8,1\n", {"skip": 1}, [[7], [8]]),
        ("x:y\n7:0\n8:1\n", {"delimiter": ":"}, [[7], [8]]),
        ("0,1,2\n0.5,1.5,0.1\n2.5,3.5,0.2\n", {}, [[0.5, 1.5], [2.5, 3.5]]),
        ("0,1,label\n5,3,0\n7,1,1\n", {}, [[5, 3], [7, 1]]),
        ("x\ty\n1.234\ta\n0.500\tb\n", {}, [[1.234], [0.5]]),
        ("x,z,y\n# 0.5, 0.7, 1\n1,2,a\n# note,,\n3,4,b\n", {}, [[1, 2], [3, 4]]),
        ("what,x,y\n# of cats,1,a\ndogs,2,b\n", {}, [[1, 0, 1], [0, 1, 2]]),
        ("# by hand\n+1 1:0.5 3:2 # first\n-1\r\n-1\t2:-1e1\n", {}, [[0.5, 0, 2], [0, 0, 0], [0, -10, 0]]),
        ("2 qid:7 0:1\n0 qid:8 1:3\n", {}, [[1, 0], [0, 3]]),
        ("1.5   2 0\n 3.5  4 1\n", {}, [[1.5, 2], [3.5, 4]]),
        ("x,y\n1,#a\n2,5\" nail\n3,'b'\n", {}, [[1], [2], [3]]),
    ],
)
def test_small_files_worked_by_hand(content, told, numbers, read):
    assert read(content, told=told)[1].tolist() == numbers


def test_a_quoted_line_break_at_the_end_of_a_chunk_is_kept(read, monkeypatch):
    monkeypatch.setattr(delimited, "CHUNK_CHARACTERS", 5)
    table, X, _ = read('t,y\n"one, and\n# two\n\nthree",a\n"""u""",b\n')
    assert (levels(table), X.tolist()) == ({"t": ('"u"', "one, and\n# two\n\nthree")}, [[0, 1], [1, 0]])


def test_libsvm_in_chunks_gives_its_matrix_and_never_takes_the_label_for_a_feature(read, monkeypatch):
    monkeypatch.setattr(libsvm, "CHUNK_CHARACTERS", 200)
    monkeypatch.setattr(libsvm, "BLOCK_VALUES", 24)
    rng = np.random.default_rng(0)
    matrix, labels = np.tril(rng.normal(size=(50, 12)).round(3)), rng.integers(0, 3, 50)
    dump_svmlight_file(matrix, labels, "rows", zero_based=False)
    content = bz2.compress(Path("rows").read_bytes())
    for target in ("first", "last", None):
        _, X, y = read(content, target=target)
        assert np.allclose(X, matrix, rtol=1e-15, atol=0)
        assert np.array_equal(y, labels)
    assert read(content, kind="none")[1].shape == (50, 12)


@pytest.mark.parametrize(
    ("name", "values", "is_feature"),
    [
        ("n", np.arange(2000), False),
        ("Nummer", np.arange(1, 2001), False),
        ("Id", np.arange(2000) * 7 % 2003, False),
        ("PassengerId", np.arange(892, 2892), False),
        ("year", np.arange(25, 2025), True),
        ("step", np.arange(2000) % 1500, True),
        ("paid", np.arange(2000) * 7 % 2003, True),
        ("shop_id", np.arange(2000) % 5, True),
    ],
)
def test_a_column_that_only_numbers_the_rows_is_no_feature(name, values, is_feature, read):
    frame = pd.DataFrame({name: values, "x": np.arange(2000) / 7, "y": np.arange(2000) % 2})
    frame.to_parquet("in.parquet", row_group_size=500)
    for content in (text(frame), Path("in.parquet")):
        assert read(content)[0].unused == ({} if is_feature else {name: "row numbers"})
        assert features(read(content, features=(name, "x"))[0]) == [name, "x"]
        assert features(read(content, ignore=("x",))[0]) == [name]


def test_a_fraction_after_many_whole_numbers_is_not_rounded(read, monkeypatch):
    monkeypatch.setattr(delimited, "CHUNK_CHARACTERS", 4096)
    assert read("x,z,y\n" + ROWS + "1,1.5,a\n")[1][-1].tolist() == [1, 1.5]


def test_a_level_or_a_column_that_appears_late_is_used(read, monkeypatch):
    monkeypatch.setattr(delimited, "CHUNK_CHARACTERS", 4096)
    table, X, _ = read("t,late,y\n" + "u,,a\nv,,b\n" * 2000 + "w,2.5,a\n", drop_missing=True)
    assert levels(table) == {"t": ("u", "v", "w")}
    assert X.tolist() == [[0, 0, 1, 2.5]]


def test_missing_rows_are_dropped_but_marks_in_text_are_levels(read):
    _, X, y = read("x,t,y\n1,?,a\n?,u,a\n3,NA,b\n4,,b\n5,u,?\n6,u,b\n", drop_missing=True)
    assert X.tolist() == [[1, 1, 0, 0], [3, 0, 1, 0], [6, 0, 0, 1]]
    assert y.tolist() == [0, 1, 1]


def test_columns_are_chosen_by_name_in_any_case(read):
    content = "Code ,x,w,y,note\n10,1,2,3,u\n,2,1,10,v\n10,3,0,2.0,u\n"
    table, X, y = read(content, target="Y", text=("code",), ignore=("note",), weights="w")
    assert (levels(table), table.encoder.target.levels) == ({"Code": ("", "10")}, (2, 3, 10))
    assert (X.tolist(), y.tolist()) == ([[0, 1, 1], [1, 0, 2], [0, 1, 3]], [1, 2, 0])
    _, X, y = read(content, target="y", features=("w", "x"), positive="10")
    assert (X.tolist(), y.tolist()) == ([[2, 1], [1, 2], [0, 3]], [0, 1, 0])


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"target": "lable"}, "did you mean 'label'"),
        ({"target": "6"}, "no column '6'"),
        ({"features": ("age", "name")}, "'name' holds text with over 100 levels"),
        ({"features": ("age", "label")}, "cannot be a feature"),
        ({"positive": "maybe"}, "the classes are 'no', 'yes'"),
        ({"weights": "score"}, "row 2, column 'score'.*negative"),
        ({"weights": "city"}, "holds text, where numbers are needed"),
        ({"kind": "number"}, "holds text, where numbers are needed"),
    ],
)
def test_a_bad_choice_of_columns_is_named(columns, message, people, read):
    with pytest.raises(ValueError, match=message):
        read(text(people), **columns)


def test_parquet_is_read_by_its_types(people, read, monkeypatch):
    monkeypatch.setattr(parquet, "PART_ROWS", 100)
    frame = people.astype({"city": "category", "age": "uint8"}).set_axis(np.arange(240)[::-1] ** 2)
    frame.insert(0, "when", pd.Timestamp("2024-01-01"))
    frame.to_parquet("in [1].parquet", row_group_size=50)
    table, X, y = read(Path("in [1].parquet"))
    assert [part.source.rows for part in table.parts] == [100, 100, 40]
    assert set(table.unused) == {"when", "name", "__index_level_0__"}
    assert np.array_equal(X, expected(people)[0])
    assert np.array_equal(y, expected(people)[1])


def test_parquet_nulls_are_named_by_their_row_in_the_file(read):
    table = pa.table({"x": [Decimal("1.5"), Decimal("2.25"), None], "y": [True, False, True]})
    pq.write_table(table, "in.parquet", row_group_size=2)
    with pytest.raises(ValueError, match="row 3, column 'x'"):
        read(Path("in.parquet"))
    assert read(Path("in.parquet"), drop_missing=True)[1].tolist() == [[1.5], [2.25]]


@pytest.mark.parametrize(
    "form", [np.asfortranarray, lambda a: a.astype(">i2"), np.float16, lambda a: np.rec.fromarrays(a.T)]
)
def test_npy_in_any_layout(form, read, monkeypatch):
    monkeypatch.setattr(npy, "BLOCK_VALUES", 10)
    array = np.arange(60).reshape(20, 3)
    np.save("in.npy", form(array))
    assert np.array_equal(read(Path("in.npy"), kind="none")[1], array)


def test_an_npy_file_of_objects_is_not_unpickled(read):
    np.save("in.npy", np.array([[1, None]], object))
    with pytest.raises(ValueError, match="objects"):
        read(Path("in.npy"), kind="none")
