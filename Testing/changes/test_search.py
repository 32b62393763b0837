import csv
import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

import mgrf_registration as mgrf
from mgrf_registration.api.maps import maps_of
from mgrf_registration.api.registered import with_scans
from mgrf_registration.cli.main import main
from mgrf_registration.formats.scans import write_volume
from mgrf_registration.geometry.resample import sample
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.nodules.changes.coverage import coverage_of
from mgrf_registration.pair.result import Result
from mgrf_registration.phantom.lesions import add_nodule
from mgrf_registration.store.changes import changes_from_dict, changes_to_dict


def with_other_scans(result, baseline, followup):
    """The same registration, to save making another."""
    bare = Result(**{name: getattr(result, name) for name in Result.__dataclass_fields__})
    return with_scans(bare, baseline, followup)


@pytest.fixture(scope="module")
def truth(phantom, phantom_result):
    """Baseline points by kind. The phantom's own nodule grows, and two more are planted deep in the lungs."""
    lungs = phantom_result.baseline_lungs
    deep = lungs.grid.to_lps(np.argwhere(ndimage.distance_transform_edt(lungs.array, lungs.grid.spacing) > 18))
    clear = deep[sample(phantom.baseline, deep) < -800]
    for nodule in phantom.nodules:
        clear = clear[np.linalg.norm(clear - nodule.baseline_lps, axis=1) > 35]
    return {"new": clear[0], "gone": clear[-1], "larger": phantom.nodules[0].baseline_lps}


@pytest.fixture(scope="module")
def pair(phantom, phantom_result, truth):
    baseline, followup = (scan.with_array(scan.array.copy()) for scan in (phantom.baseline, phantom.followup))
    add_nodule(followup, phantom.baseline_to_followup(truth["new"]), 600)
    add_nodule(baseline, truth["gone"], 600)
    return with_other_scans(phantom_result, baseline, followup)


@pytest.fixture(scope="module")
def found(pair):
    return mgrf.find_changes(pair)


@pytest.fixture
def folder(pair, found, tmp_path):
    mgrf.write_result(pair, tmp_path / "result")
    mgrf.add_to_result(pair, tmp_path / "result", changes=found)
    return tmp_path / "result"


def labels_of_nodules(folder):
    followed = mgrf.read_nodules(folder)
    return [nodule.label for nodule in followed.nodules] if followed else []


def test_what_changed_is_proposed_and_the_stable_nodule_is_not(found, truth, phantom):
    assert sorted(one.kind for one in found.proposals) == sorted(truth)
    assert [one.label for one in found.proposals] == ["C1", "C2", "C3"]
    assert [one.score for one in found.proposals] == sorted((one.score for one in found.proposals), reverse=True)
    for one in found.proposals:
        assert np.linalg.norm(one.baseline_lps - truth[one.kind]) < 3
        assert np.linalg.norm(one.followup_lps - phantom.baseline_to_followup(truth[one.kind])) < 3
    assert found.coverage.searched_share > 0.97
    assert not found.accepted


def test_the_maps_show_the_same_changes(pair, truth, phantom):
    maps = maps_of(pair)
    subtraction, change = maps.compute("subtraction"), maps.compute("change")
    assert sample(subtraction, truth["new"]) > 500 > -500 > sample(subtraction, truth["gone"])
    assert np.nanmedian(np.abs(subtraction.array)) < 15
    assert min(sample(change, truth["new"]), -sample(change, truth["gone"]), sample(change, truth["larger"])) > 0.7
    assert abs(sample(change, phantom.nodules[1].baseline_lps)) < 0.3


def test_lung_that_one_scan_lacks_is_named_and_an_empty_list_is_no_all_clear(phantom, phantom_result):
    whole = phantom.baseline, phantom_result.baseline_lungs
    upper = [volume.crop((slice(50, None), slice(None), slice(None))) for volume in whole]
    for first, second, title in ((whole, upper, "baseline"), (upper, whole, "follow-up")):
        result = replace(
            phantom_result, transform=Transform.identity(), baseline_lungs=first[1], followup_lungs=second[1]
        )
        found, litres = mgrf.find_changes(with_other_scans(result, first[0], second[0])), result.lung_litres
        assert not found.proposals
        assert found.coverage.searched_share == pytest.approx(min(litres) / max(litres), abs=0.05)
        assert "does not mean that there are no nodules" in repr(found)
        assert f"as only the {title} covers it" in repr(found)


def test_nothing_is_searched_after_a_failed_registration(pair):
    found = mgrf.find_changes(replace(pair, quality=replace(pair.quality, verdict="failed")))
    assert (found.proposals, found.coverage.searched_share) == ((), 0)
    assert "NOT searched" in repr(found)


def test_a_large_region_of_low_confidence_is_named(pair):
    confidence = pair.quality.confidence
    doubted = confidence.with_array(confidence.array * (confidence.grid.points()[..., 0] < 0))
    result = replace(pair, quality=replace(pair.quality, confidence=doubted))
    coverage, _ = coverage_of(result, pair.baseline_scanned, pair.baseline_scanned)
    assert 0.4 < coverage.searched_share < 0.65
    assert "left lung" in coverage.gaps[0].place


def test_kinds_are_from_the_earlier_scan_to_the_later(found):
    opposites = {"new": "gone", "gone": "new", "larger": "smaller"}
    assert [one.kind for one in found.with_days(-90).proposals] == [opposites[one.kind] for one in found.proposals]
    assert found.with_days(-90).with_days(None).records() == found.records()


def test_it_survives_json_and_pickling(found):
    decided = found.with_days(90).decided("C2", "rejected")
    for copy in (
        changes_from_dict(json.loads(json.dumps(changes_to_dict(decided)))),
        pickle.loads(pickle.dumps(decided)),
    ):
        assert (copy.records(), copy.summary) == (decided.records(), decided.summary)


def test_only_an_accepted_proposal_is_a_nodule(folder):
    assert labels_of_nodules(folder) == []
    mgrf.decide_changes(folder, accept=["C1", "C3"], reject=["C2"])
    assert labels_of_nodules(folder) == ["C1", "C3"]
    mgrf.decide_changes(folder, reject=["C1"], reopen=["C3"])
    assert not list(folder.glob("*nodules*"))
    assert [one.decision for one in mgrf.read_changes(folder).proposals] == ["rejected", "rejected", "open"]


def test_decisions_outlast_a_new_search_and_new_nodules(folder, pair, found, phantom):
    grown = next(one.label for one in found.proposals if one.kind == "larger")
    new = next(one.label for one in found.proposals if one.kind == "new")
    mgrf.decide_changes(folder, accept=[grown, new])
    mgrf.add_to_result(pair, folder, changes=replace(found, proposals=found.proposals[::-1]))
    mgrf.add_to_result(pair, folder, changes=replace(found, proposals=()))
    assert {one.label: one.kind for one in mgrf.read_changes(folder).proposals} == {grown: "larger", new: "new"}
    mgrf.add_to_result(pair, folder, nodules=mgrf.follow_nodules(pair, [phantom.nodules[0].baseline_lps]))
    assert labels_of_nodules(folder) == ["N1", new]
    mgrf.decide_changes(folder, reject=[grown, new])
    assert labels_of_nodules(folder) == ["N1"]


@pytest.mark.parametrize(
    ("decisions", "message"),
    [({"accept": ["C1", "C9"]}, "no proposal 'C9'"), ({"accept": ["C1"], "reject": ["C1"]}, "two decisions")],
)
def test_a_bad_decision_changes_nothing(folder, decisions, message):
    before = {path.name: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(mgrf.InputError, match=message):
        mgrf.decide_changes(folder, **decisions)
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == before


def test_the_command_searches_and_decides(pair, found, tmp_path, capsys):
    folder, scans = tmp_path / "result", []
    mgrf.write_result(pair, folder)
    for side, scan in zip(("baseline", "followup"), pair.scans, strict=True):
        write_volume(scan.volume, tmp_path / f"{side}.nrrd")
        scans += [f"--{side}", str(tmp_path / f"{side}.nrrd")]
    assert main(["changes", str(folder), "--accept", "C1"]) == 2
    assert "not been searched" in capsys.readouterr().err
    assert main(["changes", str(folder), *scans]) == 0
    assert json.loads((folder / "changes.json").read_text())["changes"] == found.records()
    assert main(["changes", str(folder), "--accept", "c1, C2"]) == 0
    assert "1 not reviewed, 2 accepted" in capsys.readouterr().out
    with (folder / "changes.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["decision"] for row in csv.DictReader(file)] == ["accepted", "accepted", "open"]
