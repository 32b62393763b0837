"""A report never takes the place of a file of the user's."""

import os

import pytest

import mgrf_registration as mgrf
from mgrf_registration.store.report_files import save_report_files
from sample_files import contents

PAGE = "<!DOCTYPE html>\n<title>Lung registration report</title>\n"
TABLES = {"-nodules.csv": b"label\nN1\n", "-landmarks.csv": b"label\nL1\n"}


@pytest.mark.parametrize("name", ["r.pdf", "scan.nrrd", "r", "."])
def test_a_name_that_is_not_a_web_pages_is_refused(phantom_result, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(mgrf.InputError, match=r"end in \.html"):
        mgrf.write_report(phantom_result, name)
    assert not contents(tmp_path)


@pytest.mark.parametrize("after_a_report", [False, True])
@pytest.mark.parametrize("name", ["p1.html", "p1-nodules.csv", "p1-landmarks.csv"])
def test_a_file_that_the_user_wrote_or_edited_stops_the_report(tmp_path, name, after_a_report):
    if after_a_report:
        save_report_files(tmp_path / "p1.html", PAGE, TABLES)
    with (tmp_path / name).open("a") as file:
        file.write("my own words")
    before = contents(tmp_path)
    with pytest.raises(mgrf.WouldOverwrite, match=name):
        save_report_files(tmp_path / "p1.html", PAGE + "new", TABLES)
    assert contents(tmp_path) == before


def test_an_earlier_report_is_replaced_with_its_tables(tmp_path):
    save_report_files(tmp_path / "p1.html", PAGE, TABLES)
    written = save_report_files(tmp_path / "p1.html", PAGE + "new", {"-nodules.csv": b"label\nN2\n"})
    assert sorted(tmp_path.iterdir()) == sorted(written)
    assert written[1].read_bytes() == b"label\nN2\n"


def test_a_table_that_is_open_in_a_spreadsheet_is_named_and_nothing_changes(tmp_path, lock_file):
    save_report_files(tmp_path / "p1.html", PAGE, TABLES)
    before = contents(tmp_path)
    lock_file("p1-landmarks.csv")
    with pytest.raises(PermissionError, match=r"open in another program.*p1-landmarks\.csv"):
        save_report_files(tmp_path / "p1.html", PAGE + "new", TABLES)
    assert (contents(tmp_path), len(os.listdir(tmp_path))) == (before, 3)
