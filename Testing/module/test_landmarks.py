import numpy as np
import pytest
import qt
import slicer

from host.measures import FLIP, linear_node, place_pair, position, register, rows_of
from mgrf_registration.landmarks.landmark import LandmarkPair
from MGRFRegistrationLib.scene.landmarks import Landmarks
from MGRFRegistrationLib.scene.volumes import add_volume_node


@pytest.fixture
def landmarks(review, scans):
    return Landmarks(review)


@pytest.fixture
def four_pairs(registered, landmarks, phantom):
    """a to d, of which b is 9 mm off and d is 5 mm off."""
    ends = phantom.followup_points[:4] + np.array([[0, 0, 0], [9, 0, 0], [0, 0, 0], [0, 5, 0]])
    pairs = zip("abcd", phantom.baseline_points.tolist(), ends.tolist(), strict=False)
    landmarks.add([LandmarkPair(label, tuple(start), tuple(end)) for label, start, end in pairs])
    return landmarks.pairs()


def table(desktop):
    slicer.app.processEvents()
    return rows_of(desktop.control("pairsTable"))


def summary(desktop):
    return {title: cells for title, *cells in rows_of(desktop.control("summaryTable"))}


def test_pairs_are_placed_and_dragged_before_any_registration(desktop, landmarks, phantom):
    starts, ends = phantom.baseline_points, phantom.followup_points
    desktop.press("A")
    desktop.views["Red+"].click(ends[0])
    assert not landmarks.pairs(), "the baseline comes first"
    for index in range(2):
        place_pair(desktop, starts[index], ends[index])
    desktop.views["Red"].drag(starts[1], starts[1], "Right")
    assert not desktop.control("placeButton").checked
    assert np.allclose(
        [(pair.baseline, pair.followup) for pair in landmarks.pairs()], np.stack([starts, ends], 1)[:2], atol=1
    )

    desktop.click_cell("pairsTable", 0)
    desktop.views["Red+"].drag(ends[0], ends[0] + (12, 0, 0))
    first = landmarks.pairs()[0]
    assert np.allclose(first.followup, ends[0] + (12, 0, 0), atol=1)
    assert table(desktop)[0] == [
        "1",
        f"{np.linalg.norm(np.subtract(first.followup, first.baseline)):.2f}",
        "",
        "",
        "",
        "",
    ]
    assert len(slicer.util.getNodesByClass("vtkMRMLMarkupsNode")) == 2


def test_the_table_and_its_statistics_are_true_distances(registered, review, four_pairs):
    starts, ends = np.array([(pair.baseline, pair.followup) for pair in four_pairs]).transpose(1, 0, 2)
    errors = np.array([np.linalg.norm(move(starts) - ends, axis=1) for move in review.alignment.transforms.values()])
    assert np.allclose(np.array(table(registered))[:, 1:4].astype(float), errors.T, atol=0.006)
    expected = [
        errors.mean(1),
        errors.std(1, ddof=1),
        np.median(errors, 1),
        np.percentile(errors, 95, 1),
        errors.max(1),
    ]
    assert np.allclose(np.array(list(summary(registered).values()))[:, :5].astype(float).T, expected, atol=0.006)
    assert (registered.control("toleranceBox").value, summary(registered)["Deformable"][5]) == (3, "2/4")
    registered.control("toleranceBox").value = 7
    assert summary(registered)["Deformable"][5] == "3/4"


def test_rows_next_and_worst_centre_the_views_and_error_lines_show(registered, four_pairs):
    def centred(name, side):
        view = registered.views[name]
        return [
            pair.label for pair in four_pairs if np.allclose(view.pixel_of(getattr(pair, side)), (200, 200, 0), atol=1)
        ]

    def red_width(name):
        red, green, _ = np.moveaxis(registered.views[name].picture()[190:210, 170:230].astype(int), -1, 0)
        return (red > green + 120).any(axis=0).sum() * registered.views[name].node.GetFieldOfView()[0] / 400

    registered.click_cell("pairsTable", 2)
    assert centred("Green", "baseline") == ["c"]
    registered.press("D")
    for key, label in (("N", "d"), ("N", "a"), ("W", "b"), ("W", "d")):
        registered.press(key)
        assert centred("Yellow", "baseline") == centred("Red+", "followup") == [label]
    registered.click_cell("pairsTable", 1)
    assert 5 < red_width("Red") < 13
    assert 5 < red_width("Red+") < 13
    registered.widget.exit()
    assert red_width("Red") == 0


def test_pairs_stay_paired_through_slicers_own_tools(registered, landmarks, four_pairs):
    baseline, followup = landmarks.node("baseline"), landmarks.node("followup")
    followup.SwapControlPoints(0, 3)
    assert landmarks.pairs() == four_pairs
    followup.SetNthControlPointLabel(0, "=1+1")
    baseline.RemoveNthControlPoint(1)
    followup.UnsetNthControlPointPosition(2)
    rows = table(registered)
    assert [(row[0], row[5]) for row in rows] == [
        ("a", ""),
        ("b", "no baseline point"),
        ("c", "no follow-up point"),
        ("=1+1", ""),
    ]
    assert baseline.GetNthControlPointLabel(2) == "=1+1"
    assert summary(registered)["Deformable"][5] == "1/2"

    baseline.AddControlPoint(*(np.array(four_pairs[1].baseline) * FLIP), "b")
    followup.AddControlPoint(1, 2, 3, "stray")
    assert [row[5] for row in table(registered)] == ["", "", "no follow-up point", "", "no baseline point"]
    registered.click_cell("pairsTable", 2)
    registered.click("placeButton")
    place_pair(registered, None, four_pairs[2].followup)
    assert np.allclose(landmarks.pairs()[2].followup, four_pairs[2].followup, atol=1)
    assert followup.GetNumberOfControlPoints() == 5


def test_the_table_renames_and_deletes_both_points(registered, landmarks, four_pairs):
    registered.control("pairsTable").item(2, 0).setText("<b>")
    registered.click_cell("pairsTable", 1)
    registered.control("pairsTable").setCurrentCell(0, 0)  # as the Up key does
    registered.click("deleteButton")
    assert [list(landmarks.labels(side).values()) for side in ("baseline", "followup")] == [["b", "<b>", "d"]] * 2


def test_a_list_under_a_transform_counts_where_it_is_displayed(registered, landmarks, four_pairs):
    landmarks.node("followup").SetAndObserveTransformNodeID(linear_node(shift=(0, 0, 7)).GetID())
    assert np.allclose(landmarks.pairs()[0].followup, position(landmarks.node("followup"), 0))
    assert float(table(registered)[0][3]) > 5


def test_another_pair_of_scans_does_not_inherit_the_points(registered, scans, landmarks, four_pairs, phantom):
    points = landmarks.node("baseline")
    registered.choose("followupSelector", add_volume_node(phantom.followup, "third"))
    assert (table(registered), points.GetDisplayVisibility()) == ([], 0)
    registered.choose("followupSelector", scans[1])
    assert (landmarks.pairs(), points.GetDisplayVisibility()) == (four_pairs, 1)


def test_the_reader_completes_suggestions_and_an_estimate_never_counts(registered, review, landmarks, phantom):
    registered.click("suggestButton")
    registered.wait_until(lambda: registered.control("placeButton").checked)
    suggested = np.array([pair.baseline for pair in landmarks.pairs()])
    assert len(suggested) == 10
    assert np.allclose(
        registered.views["Red+"].pixel_of(review.alignment.result.affine(suggested[0])), (200, 200, 0), atol=1
    )
    place_pair(registered, None, phantom.baseline_to_followup(suggested[:1])[0])
    assert np.allclose(registered.views["Red"].pixel_of(suggested[1]), (200, 200, 0), atol=1)
    assert "Find point 2" in registered.control("landmarksStatus").text
    registered.click("estimateButton")
    estimate = np.array(landmarks.pairs()[1].followup)
    registered.views["Red+"].drag(estimate, np.add(estimate, (10, 0, 0)))
    assert [row[5] for row in table(registered)[:3]] == ["", "placed by the registration", "no follow-up point"]
    assert float(table(registered)[1][3]) > 8
    assert summary(registered)["Deformable"][5] == "1/1"


def test_a_guide_pulls_the_next_registration_and_never_counts_for_it(registered, landmarks, four_pairs):
    before, check_box = float(table(registered)[3][3]), registered.control("pairsTable").item(3, 4)
    check_box.setCheckState(qt.Qt.Checked)
    assert summary(registered)["Deformable"][5] == "2/3"
    register(registered)
    assert float(table(registered)[3][3]) < before - 1.5
    check_box.setCheckState(qt.Qt.Unchecked)
    landmarks.node("baseline").SetNthControlPointPosition(3, *(np.add(four_pairs[3].baseline, 0.5) * FLIP))
    assert table(registered)[3][5] == "guide"


@pytest.mark.parametrize("ending", [".mrk.json", ".fcsv", ".csv", ".txt"])
def test_exported_pairs_import_again_but_not_twice(registered, landmarks, four_pairs, tmp_path, ending):
    paths = [tmp_path / f"{name} é{ending}" for name in ("first", "second")]
    registered.answer_file_dialogs(*paths * 3)
    registered.click("exportButton")
    landmarks.remove(list(landmarks.by_key()))
    registered.click("importButton")
    registered.click("importButton")
    found, expected = ([(pair.baseline, pair.followup) for pair in pairs] for pairs in (landmarks.pairs(), four_pairs))
    assert np.allclose(found, expected, atol=1e-5)


def test_bare_columns_need_a_convention_and_unequal_lists_are_named(desktop, landmarks, phantom, tmp_path):
    paths = [tmp_path / name for name in ("first.txt", "second.txt", "short.txt")]
    for path, text in zip(paths, ("1 2 3\n4 5 6\n", "2 2 3\n5 5 6\n", "1 1 1\n"), strict=True):
        path.write_text(text)
    desktop.answer_file_dialogs(*paths[:2], paths[0], paths[2], paths[0], "", *paths[:2])
    desktop.click("importButton")
    assert "Bare columns" in desktop.messages.pop()
    desktop.choose("conventionBox", "Voxels i, j, k counted from 1")
    desktop.click("importButton")
    assert "2 points and the follow-up list has 1" in desktop.messages.pop()
    desktop.click("importButton")
    assert not landmarks.pairs()
    desktop.click("importButton")
    assert np.allclose(landmarks.pairs()[0].followup, phantom.followup.grid.to_lps([2, 1, 1]))


def test_lists_whose_labels_and_order_disagree_are_paired_as_the_reader_says(desktop, landmarks, tmp_path):
    paths = [tmp_path / "first.csv", tmp_path / "second.csv"]
    for path, labels in zip(paths, ("aab", "baa"), strict=True):
        path.write_text("label,l,p,s\n" + "".join(f"{label},{n},0,0\n" for n, label in enumerate(labels)))
    desktop.answer_file_dialogs(*paths * 2)
    desktop.click("importButton")
    assert 'under "Pair by"' in desktop.messages.pop()
    desktop.choose("pairingBox", "Order")
    desktop.click("importButton")
    assert [pair.followup[0] for pair in landmarks.pairs()] == [0, 1, 2]


def test_a_refused_export_writes_neither_file(registered, landmarks, four_pairs, tmp_path):
    landmarks.node("followup").RemoveNthControlPoint(0)
    registered.answer_file_dialogs(tmp_path / "first.txt", tmp_path / "second.txt")
    registered.click("exportButton")
    assert "Point a is not placed" in registered.messages.pop()
    assert not list(tmp_path.iterdir())


def test_the_saved_table_keeps_a_formula_as_text(registered, landmarks, four_pairs, tmp_path):
    landmarks.rename(1, "=1+1")
    registered.answer_file_dialogs(tmp_path / "errors.csv")
    registered.click("saveTableButton")
    assert (tmp_path / "errors.csv").read_text("utf-8-sig").splitlines()[1].startswith("'=1+1,")
