import numpy as np
import pytest
import slicer
import vtk

from host.measures import FLIP, grey_at, show_map, views_in_layout
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.resample import sample
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.pair.map_styles import MAP_STYLES
from MGRFRegistrationLib.scene.volumes import add_volume_node
from MGRFRegistrationLib.views.framing import centre_of
from MGRFRegistrationLib.views.overlay import MapOverlay

LAYOUTS = slicer.vtkMRMLLayoutNode


@pytest.fixture
def black_and_white(desktop, review):
    """A baseline that shows black and a follow-up that shows white, but for a border that makes both CT."""
    nodes = []
    for value in (-1000, 200):
        array = np.full((60, 60, 60), value - 1, np.int16)
        array[:2], array[-2:] = -1000, 40
        grid = Grid.axial(array.shape, (10, 10, 10), np.full(3, -295))
        nodes.append(add_volume_node(Volume(array, grid), str(value)))
    review.scans.choose(*nodes)
    desktop.widget.panel.views.options.tile_marks = False
    desktop.views["Red"].node.SetFieldOfView(200, 200, 10)
    return desktop


def expected_tiles(view, size_mm, shift=0.0):
    """For each pixel, from its place in the patient."""
    width, height, _ = view.node.GetDimensions()
    y, x = np.mgrid[height - 1 : -1 : -1, :width]
    ras = np.stack([x, y, 0 * x, 0 * x + 1], axis=-1) @ slicer.util.arrayFromVTKMatrix(view.node.GetXYToRAS()).T
    in_plane = ras[..., :3] @ slicer.util.arrayFromVTKMatrix(view.node.GetSliceToRAS())[:3, :2]
    return np.floor(in_plane / size_mm - shift + 1e-9).sum(axis=-1) % 2 == 1


def is_white(view):
    return view.picture()[..., 0] > 128


def test_the_checkerboard_stays_on_the_patient_through_pan_zoom_scroll_resize_and_tilt(black_and_white):
    view = black_and_white.views["Red"]
    tilt = vtk.vtkTransform()
    tilt.RotateWXYZ(25, 1, 2, 3)

    def make_oblique():
        view.node.GetSliceToRAS().DeepCopy(tilt.GetMatrix())
        view.node.UpdateMatrices()

    for change in (
        lambda: view.drag((0, 0, 0), (23, -11, 0), "Middle"),
        lambda: view.drag((0, 0, 0), (0, 17, 0), "Right"),
        lambda: view.mouse("MouseWheelForward", (0, 0, 0)),
        lambda: view.resize(311, 245),
        make_oblique,
    ):
        before = slicer.util.arrayFromVTKMatrix(view.node.GetXYToRAS())
        change()
        assert not np.allclose(before, slicer.util.arrayFromVTKMatrix(view.node.GetXYToRAS()))
        assert (is_white(view) == expected_tiles(view, 32)).mean() > 0.995
    view.resize(400, 400)


def test_tiles_are_sized_shifted_and_swapped_in_every_view_even_a_new_one(black_and_white):
    desktop = black_and_white
    desktop.control("tileSlider").value = 47
    desktop.control("shiftSlider").value = 0.3
    desktop.press("X")
    slicer.app.layoutManager().setLayout(LAYOUTS.SlicerLayoutTwoOverTwoView)
    slicer.app.processEvents()
    for name in ("Red", "Green", "Yellow", "Slice4"):
        view = desktop.views[name]
        view.node.SetFieldOfView(200, 200, 10)
        assert (is_white(view) != expected_tiles(view, 47, 0.3)).mean() > 0.995, name


def test_each_mode_mixes_the_scans_as_its_name_says(black_and_white):
    desktop, view, dark, bright = black_and_white, black_and_white.views["Red"], 34, 238
    for mode, colour in (
        ("Blend", [(dark + bright) / 2] * 3),
        ("Two colours", [dark, bright, dark]),
        ("Difference", [128 + (dark - bright) / 2] * 3),
    ):
        desktop.choose("modeBox", mode)
        assert np.allclose(grey_at(view, (5, 5, 0)), colour, atol=6), mode
    desktop.press("L")
    for is_bright in (True, False):
        desktop.wait_until(lambda wanted=is_bright: is_white(view)[60:].all() == wanted, seconds=20)
        caption = view.picture()[:60].astype(int)
        assert (caption[..., 2] > caption[..., 0] + 60).any() == is_bright  # the follow-up's name is blue


def test_the_stage_switch_moves_the_follow_up(registered):
    registered.choose("modeBox", "Difference")
    view, differences = registered.views["Green"], []
    for key in "123":
        registered.press(key)
        differences.append(np.abs(view.picture()[120:230, 100:300, 0] - 127.5).mean())
    assert differences[0] > 1.5 * differences[1] > 1.5 * 1.2 * differences[2]


def test_both_scans_share_a_lung_window_even_if_one_is_stored_with_an_offset(desktop, review, scans, phantom):
    shifted = add_volume_node(phantom.followup.with_array(phantom.followup.array + np.int16(1024)), "DIR-Lab")
    desktop.choose("followupSelector", shifted)
    shown = desktop.scene.GetNodeByID(desktop.views["Red"].layers.GetForegroundVolumeID())
    displays = [node.GetDisplayNode() for node in (scans[0], shifted, shown)]
    assert [display.GetLevel() for display in displays] == [-450, 574, 574]
    displays[2].SetWindowLevel(400, 1064)
    assert [(each.GetWindow(), each.GetLevel()) for each in displays] == [(400, 40), (400, 1064), (400, 1064)]


def test_side_by_side_views_follow_each_other_and_the_cursor_shows_the_matching_place(
    registered, review, scans, phantom
):
    registered.press("D")
    above, below = registered.views["Red"], registered.views["Red+"]
    assert [view.layers.GetBackgroundVolumeID() for view in (above, below)] == [scan.GetID() for scan in scans]
    start, end = phantom.baseline_points[:2], phantom.followup_points[:2]
    above.node.JumpSliceByCentering(*(start[0] * FLIP))
    assert np.allclose(below.pixel_of(end[0]), (200, 200, 0), atol=2)
    below.node.JumpSliceByCentering(*(end[1] * FLIP))
    below.node.SetFieldOfView(150, 150, 1)
    assert np.allclose(above.pixel_of(start[1]), (200, 200, 0), atol=4)
    assert above.node.GetFieldOfView()[0] == pytest.approx(150)

    pointed = start[1] + (25, 10, 0)
    pointed[2] = above.node.GetSliceOffset()
    above.mouse("MouseMove", pointed)
    rows, columns = np.nonzero(np.diff(below.picture()[..., :2].astype(int))[30:, :, 0] > 100)  # below the caption
    expected = below.pixel_of(review.alignment.result.transform(pointed))
    assert np.allclose([columns.mean(), 369 - rows.mean(), 0], expected, atol=2)
    above.mouse("Leave", pointed)

    below.resize(333, 250)
    below.resize(400, 400)
    assert above.node.GetFieldOfView()[:2] == pytest.approx((150, 150))
    registered.click("linkBox")
    offset = below.node.GetSliceOffset()
    above.mouse("MouseWheelForward", pointed)
    assert below.node.GetSliceOffset() == offset


def test_a_map_is_computed_aside_and_shown_in_the_engines_colours_with_opacity_and_threshold(registered, phantom):
    desktop, view, point = registered, registered.views["Green"], phantom.baseline_points[0]
    views, style = desktop.widget.panel.views, MAP_STYLES["jacobian"]
    views.centre(point, None)
    views.fit()
    desktop.choose("mapBox", style.title)
    assert "Computing" in desktop.control("mapNote").text
    show_map(desktop, style.title)
    desktop.control("mapOpacitySlider").value = 1
    colour = style.rgba(sample(views.shown_map[1], point[None], fill=np.nan)[0])[:3]
    for name in ("Red", "Green", "Yellow"):
        assert np.allclose(grey_at(desktop.views[name], point), colour, atol=8), name
    assert np.ptp(colour) > 20
    midline = (phantom.baseline.grid.corners()[:, 0].mean(), *point[1:])
    assert np.ptp(grey_at(view, midline)) == 0
    desktop.control("mapRange").setValues(0.4, 0.45)
    assert np.ptp(grey_at(view, point)) == 0
    desktop.control("mapRange").setValues(0.4, 1.6)
    desktop.control("mapOpacitySlider").value = 0
    assert np.ptp(grey_at(view, point)) == 0
    desktop.choose("modeBox", "Blend")
    assert np.ptp(view.picture(), axis=-1).max() == 0


@pytest.mark.parametrize(
    ("name", "quiet", "loud"), [("subtraction", 40, 300), ("change", -0.1, 1), ("agreement", 0.58, 0)]
)
def test_a_maps_faint_colours_leave_the_scan_bare(desktop, black_and_white, review, name, quiet, loud):
    """Slicer draws every colour that is not wholly see-through as if it were solid."""
    view, overlay, style = desktop.views["Red"], MapOverlay(), MAP_STYLES[name]
    scan, grid, point = review.scans.node("baseline"), review.scans.image("baseline").volume.grid, centre_of(view.node)
    desktop.widget.exit()
    bare, colours = grey_at(view, point), []
    for value in (quiet, loud):
        node = overlay.show(style, Volume(np.full(grid.shape, value, np.float32), grid), style.limits, over=scan)
        view.layers.SetForegroundVolumeID(node.GetID())
        view.layers.SetForegroundOpacity(1)
        colours.append(grey_at(view, point))
    overlay.remove()
    assert np.allclose(colours, [bare, style.rgba(np.array(loud))[:3]], atol=3)


def test_a_maps_legend_is_small_and_keeps_to_a_corner(registered):
    view, style = registered.views["Red"], MAP_STYLES["jacobian"]
    registered.choose("modeBox", "Blend")
    registered.control("blendSlider").value = 0
    plain = view.picture()
    show_map(registered, style.title)
    registered.control("mapOpacitySlider").value = 0
    rows, columns = np.nonzero((view.picture() != plain).any(axis=-1))
    assert rows.max() < 50
    assert columns.max() < 160
    for end in (0, -1):
        assert (np.abs(view.picture() - np.array(style.colours[end][:3])).max(axis=-1) < 3).any()


def test_a_map_follows_the_stage_and_is_read_at_the_cursor(registered, review, phantom):
    desktop, point = registered, phantom.baseline_points[0]
    desktop.widget.panel.views.centre(point, None)
    desktop.press("2")
    show_map(desktop, "Local volume change")
    desktop.views["Red"].mouse("MouseMove", point)
    ratio, confidence = (
        np.linalg.det(review.alignment.result.affine.matrix),
        review.alignment.result.quality.confidence_at(point[None])[0],
    )
    assert desktop.control("cursorNote").text.endswith(f"HU, confidence {confidence:.2f}, map {ratio:.2f}")
    desktop.views["Red"].mouse("MouseMove", np.add(point, (0, 150, 0)))
    assert "outside the lungs" in desktop.control("cursorNote").text


def test_the_model_shows_as_a_neighbourhood_and_plots(registered, review):
    desktop, model = registered, review.alignment.result.model
    desktop.three_d_view().render()
    desktop.choose("chartBox", "Neighbourhood and energy histogram")
    assert views_in_layout() == ["1", "PlotView1", "Red", "Green", "Yellow"]
    red, _, blue = np.moveaxis(desktop.three_d_view().picture().astype(int), -1, 0)
    assert (red > blue + 60).mean() > 0.02

    def curves():
        chart = desktop.scene.GetSingletonNode("PlotView1", "vtkMRMLPlotViewNode").GetPlotChartNode()
        series = [chart.GetNthPlotSeriesNode(n) for n in range(chart.GetNumberOfPlotSeriesNodes())]
        return [[slicer.util.arrayFromTableColumn(each.GetTableNode(), axis) for axis in "xy"] for each in series]

    histogram, low, high, threshold = curves()
    assert histogram[1].sum() == 2 * len(model.energies)
    assert np.trapezoid(low[1] + high[1], low[0]) == pytest.approx(np.trapezoid(histogram[1], histogram[0]), rel=0.35)
    assert threshold[0].tolist() == [model.fit.threshold] * 2
    desktop.choose("chartBox", "Neighbourhood and convergence")
    assert [len(x) for x, _ in curves()] == [
        len(level.values) for level in review.alignment.result.convergence if level.values[1:]
    ]


@pytest.mark.parametrize("mode", ["Checkerboard", "Flicker", "Two colours", "Side by side"])
def test_leaving_the_module_leaves_plain_views_and_no_keys(registered, review, scans, mode):
    desktop, view = registered, registered.views["Red"]
    desktop.choose("modeBox", "Blend")
    desktop.control("blendSlider").value = 0
    plain = view.picture()
    desktop.choose("modeBox", mode)
    desktop.widget.exit()
    assert np.array_equal(view.picture(), plain)
    assert view.logic.GetBlend().GetStencil() is None
    assert slicer.app.layoutManager().layout == LAYOUTS.SlicerLayoutFourUpView
    desktop.press("1")
    assert review.alignment.stage == "deformable"
    desktop.widget.enter()
    desktop.press("1")
    assert review.alignment.stage == "before"


def test_closing_the_scene_takes_the_checkerboard_off(registered):
    registered.close_scene()
    assert registered.views["Red"].logic.GetBlend().GetStencil() is None
