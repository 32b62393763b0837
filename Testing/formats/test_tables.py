import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mgrf_registration.base.errors import InputError
from mgrf_registration.formats import tables
from mgrf_registration.formats.tables import parse_numbers, parse_table, read_text, write_table


def numbers(*cells):
    return parse_numbers([(f"line {n}", cell) for n, cell in enumerate(cells, 1)], "file")


@pytest.mark.parametrize("label", ["=1+1", "+1", "-2+3", "@SUM(A1)", "\t=1", " =1"])
def test_a_formula_is_written_as_text_and_a_negative_number_as_a_number(tmp_path, label):
    write_table(tmp_path / "a.csv", ["label", "value"], [[label, -1.5]])
    with (tmp_path / "a.csv").open(newline="") as file:
        assert list(csv.reader(file))[1] == [f"'{label}", "-1.5"]


@given(st.text("=+-@'\"<b>,; \n#a1é肺", min_size=1).filter(lambda text: text == text.strip()))
def test_any_text_is_read_back(text):
    rows = parse_table(tables.table_text(["label", "n"], [[text, 1]]), "file", {"label", "n"}.issubset)
    assert [row["label"] for row in rows] == [text]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.204", "-3"], [1.204, -3]),
        (["1,204", "-36,351"], [1.204, -36.351]),
        (["-1,204.5", "2.5"], [-1204.5, 2.5]),
        (["-1.204,5", "2,5"], [-1204.5, 2.5]),
        (["\u22121\u00a0204,5", "1,5E+01", "3 mm"], [-1204.5, 15, 3]),
        (["\uff0d\uff13\uff0e\uff15"], [-3.5]),
        (["1.1102230246251565e-116", "+.5"], [1.1102230246251565e-116, 0.5]),
    ],
)
def test_numbers_as_people_write_them(cells, expected):
    assert numbers(*cells) == expected


@pytest.mark.parametrize(
    "cells", [["7", "1,204"], ["2,5", "1.204"], ["2.5", "3,5"], ["1", "nan"], ["1", "1e999"], ["1", "1_0"]]
)
def test_a_doubtful_number_is_refused_with_its_line(cells):
    with pytest.raises(InputError, match="line 2"):
        numbers(*cells)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_other_encodings_are_refused_with_the_remedy(tmp_path, encoding):
    (tmp_path / "a.csv").write_text("label\nLéon\n" if encoding == "cp1252" else "label\n", encoding)
    with pytest.raises(InputError, match="CSV UTF-8"):
        read_text(tmp_path / "a.csv")


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(10**9)
    with pytest.raises(InputError, match="larger than 50 MB"):
        read_text(tmp_path / "a.csv")
