"""The table of all a cohort's nodules and proposals."""

import csv
from pathlib import Path

import pytest

from mgrf_registration.batch.case import earlier_outcome, process_case


@pytest.fixture(autouse=True)
def _in_this_process(monkeypatch):
    monkeypatch.setattr(
        "mgrf_registration.batch.cohort.run_task", lambda task, _: earlier_outcome(task) or process_case(task)
    )


def rows(name):
    with open(f"cohort/{name}.csv", encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_pairs_and_studies_share_one_table_that_follows_the_reader(own_pair, mgrf):
    Path("manifest.csv").write_text(
        "id,baseline,followup,days,scans,dates,nodules,Arm,Status,Patient name\n"
        "absent,a.nrrd,b.nrrd,,,,,A,alive,DOE\n"
        "unmarked,baseline.nrrd,followup.nrrd,180,,,,B,alive,DOE\n"
        "study,,,,followup.nrrd|baseline.nrrd,2024-06-29|2024-01-01,nodules.csv,=1+1,alive,DOE\n"
    )
    batch = ("batch", "manifest.csv", "--out", "cohort", "--workers", 1)
    assert "left out, as they may identify a patient: Patient name" in mgrf(*batch).err
    assert [row["id"] for row in rows("summary")] == ["study", "absent", "unmarked"]
    table = rows("summary-nodules")
    grown, proposed = table[0], next(row for row in table if row["id"] == "unmarked")
    assert (grown["label"], grown["origin"], grown["change"], grown["side"]) == ("N1", "marked", "growth", "right")
    assert (grown["Arm"], grown["manifest_Status"], grown["status"]) == ("'=1+1", "alive", "matched")
    assert (proposed["origin"], proposed["kind"], proposed["Arm"]) == ("proposed, not reviewed", "larger", "B")
    assert float(proposed["baseline_l"]) == pytest.approx(float(grown["baseline_l"]), abs=2)
    shared = "".join(path.read_text("utf-8") for path in Path("cohort").glob("summary*"))
    assert [text for text in ("DOE", ".nrrd", str(own_pair)) if text in shared] == []

    mgrf("changes", "cohort/unmarked", "--accept", proposed["label"])
    mgrf("correct", "cohort/unmarked", proposed["label"], "--category", "4X")
    for option, resumed in (((), 2), (("--write", "masks", "--no-changes"), 0)):
        assert f"({resumed} done earlier)" in mgrf(*batch, *option).out
        first = rows("summary-nodules")[0]
        assert (first["id"], first["origin"], first["lung_rads_category"]) == (
            "unmarked",
            "proposed and accepted",
            "4X",
        )
