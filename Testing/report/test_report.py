import csv
import html
import re
from dataclasses import replace
from datetime import date

import pytest

from mgrf_registration import follow_nodules, write_report
from mgrf_registration.api.registered import with_scans
from mgrf_registration.chest.scan import Scan, ScanInfo
from mgrf_registration.landmarks.errors import measure_errors
from mgrf_registration.landmarks.landmark import Landmark, LandmarkPair

LABEL = '=1+1 <b>"é"</b>'


@pytest.fixture(scope="module")
def result(phantom, phantom_result):
    info = ScanInfo("/scans/Testname/1", "1.2.3", date(2024, 1, 1), "ID-4711", "Testname^<i>")
    scans = Scan(phantom.baseline, info), Scan(phantom.followup, replace(info, scan_date=date(2024, 6, 29)))
    return with_scans(phantom_result, *scans)


@pytest.fixture(scope="module")
def files(phantom, result, tmp_path_factory):
    marks = [Landmark(LABEL, tuple(phantom.nodules[0].baseline_lps)), Landmark("lost", (900, 0, 0))]
    pairs = [LandmarkPair(LABEL, tuple(phantom.baseline_points[0]), tuple(phantom.followup_points[0]))]
    pairs.append(LandmarkPair("half", (0, 0, 0), None))
    errors = measure_errors(pairs, result.transform, phantom.baseline.grid, phantom.followup.grid)
    path = tmp_path_factory.mktemp("report") / "review.html"
    return write_report(result, path, errors=errors, nodules=follow_nodules(result, marks))


def test_the_page_has_every_section_and_needs_no_other_file(files):
    page = files[0].read_text("utf-8")
    sections = ["Nodules", "Scans", "Text for dictation", "Each nodule", "Alignment", "Landmark errors"]
    assert re.findall("<h2>(.*?)</h2>", page) == [*sections, "Energy and confidence", "Settings"]
    assert page.index("Suggested Lung-RADS category: 4B") < page.index("NOT searched") < page.index("<h2>")
    assert {source[:23] for source in re.findall('src="(.*?)"', page)} == {"data:image/jpeg;base64,"}
    assert re.findall('href="#?(.*?)"', page) == re.findall(' id="(.*?)"', page) == ["finding-1", "finding-2"]
    assert html.unescape(re.search("<pre.*?>(.*?)</pre>", page, re.S)[1]) == files[1].read_text("utf-8")


def test_the_tables_hold_the_pages_figures_with_labels_as_text(files):
    page = files[0].read_text("utf-8")
    assert "<b>" not in page
    assert "=1+1 &lt;b&gt;&quot;é&quot;&lt;/b&gt;" in page
    nodules, pairs = (list(csv.DictReader(path.read_text("utf-8-sig").splitlines())) for path in files[2:])
    assert nodules[0]["label"] == pairs[0]["label"] == "'" + LABEL
    assert f"doubling time {float(nodules[0]['doubling_days']):.0f} days" in page
    assert (nodules[1]["status"], nodules[1]["baseline_mm3"]) == ("not found", "")


def test_no_file_names_the_patient(files):
    for path in files:
        assert not re.search("Testname|ID-4711", path.read_text("utf-8"))


def test_a_failed_result_is_not_shown_as_aligned_and_the_name_comes_on_request(result, tmp_path):
    failed = replace(result, quality=replace(result.quality, verdict="failed", reasons=["No match."]))
    path, text = write_report(failed, tmp_path / "r.html", identify=True)
    page = path.read_text("utf-8")
    assert page.index("Failed: the scans are NOT aligned") < page.index("category: not assigned")
    assert ("NOT aligned" in text.read_text(), "Testname" in text.read_text()) == (True, False)
    assert "After registration" not in page
    assert "Testname &lt;i&gt;" in page
    assert "ID-4711" in page
