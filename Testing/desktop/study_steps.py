"""The sample's three scans: what changed, and each nodule's history. A step's name says what must hold."""

from types import SimpleNamespace

import numpy as np
import slicer
from checks import assert_centred, assert_views_show, coloured_share, shows_calipers

from mgrf_registration.phantom import make_phantom_study

SCANS = ("Simulated baseline", "Simulated follow-up", "Simulated second follow-up")


def make_case(folder):
    """The sample's true nodules, which do not depend on the voxel size."""
    nodules = make_phantom_study(6.0).nodules
    return SimpleNamespace(folder=folder, new=next(nodule for nodule in nodules if not nodule.mm3[0]))


def places(nodule, later):
    return {"baseline": nodule.lps[later - 1], "followup": nodule.lps[later]}


def colour_near_centre(user, name):
    """Just below the nodule's mark."""
    picture = user.picture(name)
    return picture[round(0.53 * picture.shape[0]), picture.shape[1] // 2]


def the_sample_is_registered_and_searched_with_two_clicks(user, case):
    user.click("sampleButton")
    user.wait_until(lambda: all(user.review.scans.nodes))
    user.click("registerButton")
    user.wait_until(lambda: user.logic.findings.changes.found)
    assert user.review.alignment.result.verdict == "good"
    assert not user.logic.noduleRecords(), "a proposal is no finding"


def one_key_goes_to_the_new_nodule(user, case):
    for _key_press in range([row[1] for row in user.rows("changesTable")].index("new") + 1):
        user.press("P")
    user.screenshot("proposal")
    assert_views_show(user, *SCANS[:2])
    assert_centred(user, places(case.new, 1), within_mm=3)
    assert coloured_share(user, "Red") < 0.002, "the baseline has more than a mark"
    assert coloured_share(user, "Red+") > 0.002, "the outline is missing"


def one_key_accepts_it(user, case):
    user.press("Y")
    assert [record["status"] for record in user.logic.noduleRecords()] == ["new"]


def the_subtraction_and_the_change_map_are_red_there(user, case):
    for name in ("subtraction", "change"):
        user.show_map(name)
        user.scroll_to("Red", case.new.lps[0])
        user.screenshot(name)
        red, _green, blue = colour_near_centre(user, "Red")
        assert red > blue + 40, name
    user.press("H")
    assert coloured_share(user, "Red") < 0.01
    mapped = user.picture("Red")
    user.press("C")
    assert abs(mapped.mean() - user.picture("Red").mean()) < 3, "the map veils lung that has not changed"


def the_nodule_is_followed_through_all_three_scans(user, case):
    user.click("registerAllButton")
    user.wait_until(lambda: user.control("historyTable").visible)
    user.click_row("historyTable", 2)
    user.screenshot("history")
    assert_views_show(user, *SCANS[1:])
    assert_centred(user, places(case.new, 2), within_mm=3)
    assert shows_calipers(user, "Red+")
    volumes = [float(row[2].replace(",", "")) for row in user.rows("historyTable")[1:]]
    assert np.allclose(volumes, case.new.mm3[1:], rtol=0.3), volumes
    assert not user.control("curveLabel").pixmap.isNull()


def the_report_covers_the_study(user, case):
    report = user.save_report(case.folder / "study.html")
    user.screenshot("report")
    assert all(row[0] in report for row in user.rows("historyTable"))


def a_saved_study_reopens_whole(user, case):
    scene, rows = str(case.folder / "study.mrb"), user.rows("historyTable")
    assert slicer.util.saveScene(scene)
    slicer.mrmlScene.Clear()
    slicer.util.loadScene(scene)
    user.screenshot("study-reopened")
    assert user.rows("historyTable") == rows
    assert_views_show(user, *SCANS[1:])
    assert_centred(user, places(case.new, 2), within_mm=3)


STEPS = (
    the_sample_is_registered_and_searched_with_two_clicks,
    one_key_goes_to_the_new_nodule,
    one_key_accepts_it,
    the_subtraction_and_the_change_map_are_red_there,
    the_nodule_is_followed_through_all_three_scans,
    the_report_covers_the_study,
    a_saved_study_reopens_whole,
)
