"""What the panel says is shown is what the views show, at the right place."""

from dataclasses import replace

import numpy as np
import pytest
import slicer

from host.measures import FLIP, grey_at, views_in_layout
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.landmarks.landmark import LandmarkPair
from MGRFRegistrationLib.scene import store
from MGRFRegistrationLib.scene.landmarks import COLOURS, Landmarks
from MGRFRegistrationLib.scene.volumes import add_volume_node
from MGRFRegistrationLib.views.framing import centre_of, poses
from MGRFRegistrationLib.views.model import convergence_curves

LAYOUTS = slicer.vtkMRMLLayoutNode
PLANES = ("Red", "Green", "Yellow")
FAR = np.array([300.0, 400.0, -1200.0])


def cube(centre, name="cube"):
    """200 mm of soft tissue, with a slab of air that makes it CT."""
    array = np.full((21, 21, 21), 40, np.int16)
    array[:3] = -1000
    return add_volume_node(Volume(array, Grid.axial(array.shape, (10, 10, 10), np.subtract(centre, 100))), name)


def show_as_loaded(node):
    """As Slicer's reader does, last of all."""
    logic = slicer.app.applicationLogic()
    logic.GetSelectionNode().SetActiveVolumeID(node.GetID())
    logic.PropagateVolumeSelection()
    slicer.app.processEvents()


def looks_at(desktop, names, centre):
    return all(np.allclose(centre_of(desktop.views[name].node), centre, atol=6) for name in names)


@pytest.fixture
def views(desktop):
    return desktop.widget.panel.views


@pytest.fixture
def pair(desktop, review):
    """Far from the origin, and the follow-up lacks the baseline's first 60 mm along L."""
    nodes = cube(FAR, "baseline"), cube(FAR + np.array([60, 0, 0]), "follow-up")
    review.scans.choose(*nodes)
    return nodes


def test_the_move_that_a_new_view_queues_is_not_taken_for_the_readers(desktop, views, pair):
    desktop.renew_sliders()
    views.set_mode("side-by-side")
    slicer.app.processEvents()
    assert looks_at(desktop, PLANES, FAR)
    assert looks_at(desktop, [f"{name}+" for name in PLANES], FAR + np.array([60, 0, 0]))


def test_a_view_of_a_layout_that_the_user_chooses_looks_at_the_baseline(desktop, pair):
    slicer.app.layoutManager().setLayout(LAYOUTS.SlicerLayoutThreeByThreeSliceView)
    slicer.app.processEvents()
    assert looks_at(desktop, views_in_layout(), FAR)


def load_another_patient(desktop):
    show_as_loaded(cube((0, 0, 0)))


@pytest.mark.parametrize(
    "interfere",
    [
        load_another_patient,
        lambda desktop: desktop.views["Green"].layers.SetForegroundVolumeID(None),
        lambda desktop: desktop.views["Red"].layers.SetForegroundOpacity(0),
        lambda desktop: slicer.app.layoutManager().setLayout(LAYOUTS.SlicerLayoutOneUp3DView),
    ],
    ids=["load", "layer", "opacity", "layout"],
)
def test_views_that_the_user_takes_over_are_reported_and_can_be_taken_back(desktop, review, views, pair, interfere):
    checkerboard, told = desktop.views["Red"].picture(), []
    review.changed.connect(lambda: told.append(views.is_taken_over))
    interfere(desktop)
    slicer.app.processEvents()
    assert told[-1]
    review.changed.emit()
    assert views.is_taken_over
    views.take_back()
    slicer.app.processEvents()
    assert not told[-1]
    assert np.array_equal(desktop.views["Red"].picture(), checkerboard)


def test_another_scan_is_shown_without_our_tiles_captions_or_points(desktop, review, pair):
    Landmarks(review).add([LandmarkPair("", (0, 0, 0), (0, 0, 0))])
    load_another_patient(desktop)
    assert np.ptp(desktop.views["Red"].picture(), axis=-1).max() == 0
    assert desktop.views["Red"].logic.GetBlend().GetStencil() is None


def test_slicers_own_opacity_slider_sets_the_blend(desktop, views, pair):
    views.set_mode("blend")
    desktop.views["Red"].layers.SetForegroundOpacity(0.8)
    assert not views.is_taken_over
    assert (views.options.blend, desktop.views["Green"].layers.GetForegroundOpacity()) == (0.8, 0.8)


def test_a_pair_that_is_loaded_file_by_file_far_apart_shows_the_baseline(desktop, review, views):
    baseline = cube(FAR)
    show_as_loaded(baseline)
    followup = cube(FAR + 600)
    review.scans.choose(baseline, followup)  # the panel takes it up while the load's progress dialog is still open
    show_as_loaded(followup)
    assert not views.is_taken_over
    for mode in ("checkerboard", "two-colour"):
        views.set_mode(mode)
        assert all(grey_at(desktop.views[name], FAR).min() > 150 for name in PLANES)


def test_going_back_to_an_earlier_pair_goes_back_to_its_anatomy(desktop, review, pair):
    review.scans.choose(cube((0, 0, 0)), cube((0, 0, 0)))
    assert looks_at(desktop, PLANES, (0, 0, 0))
    review.scans.choose(*pair)
    assert looks_at(desktop, PLANES, FAR)


@pytest.mark.parametrize("mode", ["side-by-side", "checkerboard"])
def test_after_another_module_has_shown_the_follow_up_the_views_are_back_where_they_were(desktop, views, pair, mode):
    views.set_mode(mode)
    views.centre(FAR + 20, FAR + 45)
    before = poses()
    desktop.widget.exit()
    for view in desktop.views.values():
        view.layers.SetBackgroundVolumeID(pair[1].GetID())
        view.node.JumpSliceByCentering(*((FAR + 45) * FLIP))
    desktop.widget.enter()
    slicer.app.processEvents()
    assert poses() == before
    assert desktop.views["Red"].layers.GetBackgroundVolumeID() == pair[0].GetID()


@pytest.mark.parametrize("mode", ["two-colour", "difference", "blend"])
def test_where_the_follow_up_has_no_data_is_black(desktop, views, pair, mode):
    views.set_mode(mode)
    view = desktop.views["Red"]
    assert grey_at(view, FAR - (70, 0, 0)).tolist() == [0, 0, 0]
    assert np.ptp(colour := grey_at(view, FAR)) <= 2
    assert colour.min() > 100


def test_follow_up_tiles_without_data_are_black_and_do_not_pass_for_a_match(desktop, pair):
    for x, expected in ((-70, [False, True]), (0, [True, True])):
        assert sorted(grey_at(desktop.views["Red"], np.add(FAR, (x, y, 0))).min() > 150 for y in (0, 32)) == expected


def test_a_view_can_be_resized_while_something_reads_its_background(desktop, views, pair):
    """The desktop does so between the updates of the two layers. The fixture fails the test on VTK's error."""
    views.set_mode("blend")
    view = desktop.views["Green"]
    layers = (view.logic.GetBackgroundLayer(), view.logic.GetForegroundLayer())
    tags = [layer.AddObserver("ModifiedEvent", lambda *_: layers[0].GetReslice().Update()) for layer in layers]
    for size in (300, 400):
        view.resize(size, size)
        assert [grey_at(view, FAR - (x, 0, 0)).min() > 100 for x in (0, 70)] == [True, False]
    for layer, tag in zip(layers, tags, strict=True):
        layer.RemoveObserver(tag)


def test_three_views_in_a_row_may_be_narrower_than_their_controls(desktop):
    """Or they push the window off a small screen. A scene sets its layout before its scans are chosen."""
    slicer.app.layoutManager().setLayout(LAYOUTS.SlicerLayoutThreeOverThreeView)
    widget = slicer.app.layoutManager().sliceWidget("Red+")
    assert 0 < widget.minimumWidth < 300
    desktop.widget.exit()
    assert widget.minimumWidth == 0


def test_no_mode_uses_the_compositing_that_crashes_slicer_when_a_view_grows(desktop, views, pair):
    views.set_mode("two-colour")
    assert desktop.views["Red"].layers.GetCompositing() == slicer.vtkMRMLSliceCompositeNode.Alpha


def test_points_show_only_over_their_own_scan_also_in_another_module(desktop, review, pair):
    Landmarks(review).add([LandmarkPair("", tuple(FAR), tuple(FAR))])
    desktop.widget.exit()

    def sides_in(name):
        view = desktop.views[name].node.GetID()
        displays = {side: store.side_nodes(review.record, side)[0].GetDisplayNode() for side in store.SIDES}
        return [side for side, each in displays.items() if each.GetVisibility() and each.IsDisplayableInView(view)]

    assert sides_in("Red") == ["baseline"]
    desktop.views["Red"].layers.SetBackgroundVolumeID(pair[1].GetID())
    assert (sides_in("Red"), sides_in("Green")) == (["followup"], ["baseline"])
    desktop.views["Red"].layers.SetBackgroundVolumeID(cube(FAR).GetID())
    assert sides_in("Red") == []


def test_a_scene_saved_with_a_plot_and_two_colours_reopens_without_an_empty_view(registered, views, scans, tmp_path):
    desktop, baseline_name = registered, scans[0].GetName()
    views.set_mode("two-colour")
    views.set_chart("convergence")
    desktop.save_scene(tmp_path / "scene.mrb")
    desktop.widget.exit()
    desktop.close_scene()
    desktop.load_scene(tmp_path / "scene.mrb")
    assert slicer.app.layoutManager().layout == LAYOUTS.SlicerLayoutFourUpView
    assert desktop.views["Red"].logic.GetBackgroundLayer().GetVolumeNode().GetName() == baseline_name
    desktop.widget.enter()
    assert "PlotView1" in views_in_layout()
    assert (
        not desktop.scene.GetSingletonNode("PlotView1", "vtkMRMLPlotViewNode").GetPlotChartNode().GetLegendVisibility()
    )


def test_nothing_is_announced_once_the_panel_is_closed(desktop, review, pair):
    """Slicer deletes its controls as it quits, and then turns the event loop once more."""
    told = []
    slicer.app.layoutManager().setLayout(LAYOUTS.SlicerLayoutOneUpRedSliceView)
    desktop.widget.cleanup()
    review.changed.connect(lambda: told.append(True))
    slicer.app.processEvents()
    assert not told


def test_a_scene_that_is_opened_in_the_module_gets_the_modules_layout(desktop, views, pair, tmp_path):
    desktop.save_scene(tmp_path / "scene.mrb")
    desktop.close_scene()
    desktop.load_scene(tmp_path / "scene.mrb")
    assert views_in_layout() == list(PLANES)
    assert views.is_showing


def test_a_level_of_one_value_makes_no_curve(phantom_result):
    level = phantom_result.convergence[0]
    levels = [replace(level, values=values) for values in ([1.0], [1.0, 3.0, 5.0])]
    assert [y.tolist() for _name, _x, y, _colour in convergence_curves(levels)] == [[0, 0.5, 1]]


def test_the_layout_has_no_empty_view_and_the_users_own_comes_back(desktop, pair):
    assert views_in_layout() == list(PLANES)
    desktop.widget.exit()
    assert slicer.app.layoutManager().layout == LAYOUTS.SlicerLayoutFourUpView


def test_going_to_a_point_zooms_in_and_a_resize_cuts_nothing_off(desktop, views, pair):
    view = desktop.views["Red"]
    views.centre(FAR + 20, None)
    assert view.node.GetFieldOfView()[:2] == pytest.approx((80, 80))
    views.centre(FAR + 20, None, size_mm=40)
    assert view.node.GetFieldOfView()[:2] == pytest.approx((120, 120))
    views.fit()
    view.resize(200, 400)
    assert view.node.GetFieldOfView()[:2] == pytest.approx((210, 420))
    assert view.node.GetSliceOffset() == pytest.approx(FAR[2] + 20)
    view.resize(400, 400)


def test_the_two_windows_apply_to_both_scans(views, pair):
    for name, window in (("soft-tissue", (400, 40)), ("lung", (1500, -450))):
        views.set_window(name)
        assert [(scan.GetDisplayNode().GetWindow(), scan.GetDisplayNode().GetLevel()) for scan in pair] == [window] * 2


def test_each_tile_is_marked_in_its_scans_colour_until_switched_off(desktop, views, pair):
    slicer.util.arrayFromVolume(pair[1])[3:] = -1000
    slicer.util.arrayFromVolumeModified(pair[1])
    slicer.app.processEvents()
    marked = desktop.views["Red"].picture()[60:].astype(int)  # below the caption
    views.options.tile_marks = False
    plain = desktop.views["Red"].picture()[60:].astype(int)
    assert np.ptp(plain, axis=-1).max() == 0
    is_mark = np.ptp(marked, axis=-1) > 60
    assert 0.001 < is_mark.mean() < 0.01
    is_blue = marked[is_mark][:, 2] > marked[is_mark][:, 0]
    assert COLOURS["followup"][2] > COLOURS["followup"][0]
    assert (is_blue == (plain[is_mark][:, 0] < 128)).mean() > 0.99
