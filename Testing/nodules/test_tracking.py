from dataclasses import replace

import numpy as np
import pytest

from mgrf_registration.chest.scan import Scan
from mgrf_registration.geometry.resample import sample
from mgrf_registration.nodules.nodule import Gap, Nodule, Sighting
from mgrf_registration.nodules.notes import notes_on
from mgrf_registration.nodules.tracking import NoduleTracker
from mgrf_registration.phantom.lesions import add_nodule


def tracker_of(result, baseline, followup):
    return NoduleTracker.of(result, Scan(baseline), Scan(followup))


@pytest.fixture
def tracker(phantom, phantom_result):
    return tracker_of(phantom_result, phantom.baseline, phantom.followup)


@pytest.fixture
def with_new_nodule(phantom):
    """The follow-up with a nodule grown round a vessel's branch point, and that point."""
    followup = phantom.followup.with_array(phantom.followup.array.copy())
    point = phantom.followup_points[np.argsort(sample(followup, phantom.followup_points))[30]]
    add_nodule(followup, point, 1100)
    return followup, point


def judged(result, **changes):
    return replace(result, quality=replace(result.quality, **changes))


def unsure(result):
    confidence = result.quality.confidence
    return judged(result, confidence=confidence.with_array(confidence.array * 0.1))


@pytest.mark.parametrize("scan", ["baseline", "followup"])
def test_one_click_in_either_scan_gives_both_volumes(tracker, phantom, scan):
    for truth in phantom.nodules:
        nodule = tracker.follow(getattr(truth, f"{scan}_lps") + np.array([2, -1, 1]), scan)
        assert nodule.baseline.point == pytest.approx(truth.baseline_lps, abs=0.5)
        assert nodule.followup.point == pytest.approx(truth.followup_lps, abs=0.5)
        assert nodule.baseline.figures.volume_mm3 == pytest.approx(truth.baseline_mm3, rel=0.08)
        assert nodule.followup.figures.volume_mm3 == pytest.approx(truth.followup_mm3, rel=0.08)
        assert nodule.confidence > 0.5


def test_a_new_nodule_is_not_matched_to_the_vessel_that_it_grew_on(phantom, phantom_result, with_new_nodule):
    followup, point = with_new_nodule
    nodule = tracker_of(phantom_result, phantom.baseline, followup).follow(point, "followup")
    assert nodule.status(180) == "new"
    assert nodule.growth(180) is None


def test_nothing_is_called_new_where_the_alignment_is_doubtful(phantom, phantom_result, with_new_nodule):
    followup, point = with_new_nodule
    nodule = tracker_of(unsure(phantom_result), phantom.baseline, followup).follow(point, "followup")
    assert (nodule.status(180), nodule.baseline.gap) == ("unmatched", "doubtful")


def test_a_resolved_nodule_is_not_matched_to_its_neighbour(phantom, phantom_result):
    baseline = phantom.baseline.with_array(phantom.baseline.array.copy())
    point = phantom.nodules[1].baseline_lps + np.array([0, 0, 12])
    add_nodule(baseline, point, 300)
    nodule = tracker_of(unsure(phantom_result), baseline, phantom.followup).follow(point)
    assert nodule.baseline.figures
    assert not nodule.followup.figures


def test_the_partner_is_found_where_the_alignment_errs(phantom, phantom_result):
    shifted = replace(phantom_result.transform, offset=phantom_result.transform.offset + np.array([6, 5, 0]))
    tracker = tracker_of(replace(unsure(phantom_result), transform=shifted), phantom.baseline, phantom.followup)
    nodule = tracker.follow(phantom.nodules[1].baseline_lps)
    assert nodule.followup.point == pytest.approx(phantom.nodules[1].followup_lps, abs=0.5)
    assert any("8 mm apart" in note for note in notes_on(nodule, 180))


def test_a_place_that_the_other_scan_does_not_cover_is_not_resolved(phantom, phantom_result):
    truth = phantom.nodules[0]
    above = int(phantom.followup.grid.to_index(truth.followup_lps)[0]) + 5
    followup = phantom.followup.crop((slice(above, None), slice(None), slice(None)))
    nodule = tracker_of(phantom_result, phantom.baseline, followup).follow(truth.baseline_lps)
    assert (nodule.status(180), nodule.followup.gap) == ("unmatched", "unscanned")


def test_a_failed_registration_matches_nothing_and_withdraws_earlier_matches(tracker, phantom):
    failed, click = replace(tracker, result=judged(tracker.result, verdict="failed")), phantom.nodules[0].baseline_lps
    for nodule in (failed.follow(click), failed.sought_again(tracker.follow(click))):
        assert nodule.baseline.figures
        assert (nodule.status(180), nodule.followup.point, nodule.confidence) == ("unmatched", None, None)


def test_moving_the_click_follows_anew_but_moving_the_partner_keeps_the_click(tracker, phantom):
    first, second = phantom.nodules
    nodule = tracker.follow(first.baseline_lps)
    assert tracker.moved(nodule, "baseline", second.baseline_lps).followup.point == pytest.approx(
        second.followup_lps, abs=1
    )
    mismatched = tracker.moved(nodule, "followup", second.followup_lps)
    assert mismatched.baseline.point == pytest.approx(nodule.baseline.point, abs=0.5)
    assert any("apart" in note for note in notes_on(mismatched, 180))


def test_an_edited_outline_survives_a_nudge_and_a_new_registration(tracker, phantom):
    nodule = tracker.follow(phantom.nodules[0].baseline_lps)
    half = nodule.followup.outline.with_array(nodule.followup.outline.array.copy())
    half.array[:, :, : half.array.shape[2] // 2] = False
    edited = tracker.outlined(nodule, "followup", half)
    assert edited.followup.figures.volume_mm3 == pytest.approx(half.array.sum() * half.grid.voxel_mm3)
    assert tracker.moved(edited, "followup", edited.followup.point + 0.5).followup is edited.followup
    assert tracker.sought_again(edited).followup is edited.followup
    assert tracker.outlined(nodule, "followup", None).status(180) == "resolved"


def test_a_drawn_outline_gets_its_partner_and_its_status_as_a_click_does(
    tracker, phantom, phantom_result, with_new_nodule
):
    clicked = tracker.follow(phantom.nodules[0].baseline_lps)
    missed = Nodule("", Sighting(clicked.baseline.point, gap=Gap.NOTHING), Sighting(None, gap=Gap.NOT_SOUGHT))
    drawn = tracker.outlined(missed, "baseline", clicked.baseline.outline)
    assert drawn.followup.figures.volume_mm3 == pytest.approx(clicked.followup.figures.volume_mm3, rel=0.03)

    followup, point = with_new_nodule
    tracker = tracker_of(phantom_result, phantom.baseline, followup)
    outline = tracker.follow(point, "followup").followup.outline
    missed = Nodule("", Sighting(None, gap=Gap.NOT_SOUGHT), Sighting(point, gap=Gap.NOTHING))
    assert tracker.outlined(missed, "followup", outline).status(180) == "new"


def test_a_nodule_that_grows_hollow_has_not_resolved(phantom, phantom_result):
    truth, followup = phantom.nodules[1], phantom.followup.with_array(phantom.followup.array.copy())
    add_nodule(followup, truth.followup_lps, 8000, proportions=(1, 1, 1))
    followup.array[np.linalg.norm(followup.grid.points() - truth.followup_lps, axis=-1) < 8] = -950
    nodule = tracker_of(phantom_result, phantom.baseline, followup).follow(truth.baseline_lps)
    assert nodule.growth(180).change == "growth"


def test_a_nodule_lost_in_consolidation_has_not_resolved(phantom, phantom_result):
    truth, followup = phantom.nodules[1], phantom.followup.with_array(phantom.followup.array.copy())
    followup.crop(followup.grid.box_around(truth.followup_lps, 200)).array[...] = 20
    followup.array[0] = -900
    nodule = tracker_of(phantom_result, phantom.baseline, followup).follow(truth.baseline_lps)
    assert (nodule.status(180), nodule.followup.gap) == ("unmatched", "unclear")


def test_without_a_registration_a_nodule_is_measured_and_later_matched(tracker, phantom):
    truth = phantom.nodules[0]
    alone = replace(tracker, result=None).follow(truth.baseline_lps)
    assert alone.baseline.figures.volume_mm3 == pytest.approx(truth.baseline_mm3, rel=0.1)
    assert (alone.status(180), tracker.sought_again(alone).status(180)) == ("unmatched", "matched")


def test_no_change_is_given_if_a_voxel_size_is_wrong(tracker, phantom):
    wrong = replace(tracker, result=judged(tracker.result, scale_is_plausible=False))
    nodule = wrong.follow(phantom.nodules[0].baseline_lps)
    assert nodule.growth(180) is None
    assert any("voxel size" in note for note in notes_on(nodule, 180))
