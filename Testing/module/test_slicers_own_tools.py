"""The module beside Slicer's layout menu, window tools, view controllers, Reload button and installer."""

import numpy as np
import pytest
import slicer
import vtk

from host.measures import show_map, views_in_layout
from host.scripted_module import ModuleDescription

LAYOUTS = slicer.vtkMRMLLayoutNode


def displays_in(view):
    layers = (view.logic.GetBackgroundLayer(), view.logic.GetForegroundLayer())
    return [layer.GetVolumeNode().GetDisplayNode() for layer in layers]


def look_of(display):
    return display.GetWindow(), display.GetLevel(), display.GetColorNodeID(), display.GetAutoWindowLevel()


def apply_preset(display, window, level):
    """As vtkSlicerVolumesLogic::ApplyVolumeDisplayPreset does; its list of presets comes with the desktop."""
    with slicer.util.NodeModify(display):
        display.SetAutoWindowLevel(False)
        display.SetWindowLevel(window, level)
        display.SetAndObserveColorNodeID("vtkMRMLColorTableNodeGrey")


@pytest.mark.parametrize(
    ("ask", "view"),
    [
        (lambda desktop: desktop.press("D"), "Red+"),
        (lambda desktop: desktop.widget.panel.views.pick(print), "Red+"),
        (lambda desktop: desktop.choose("chartBox", "Neighbourhood"), "PlotView1"),
    ],
    ids=["side by side", "picking", "chart"],
)
def test_the_readers_layout_stays_until_they_ask_for_the_modules_again(registered, ask, view):
    manager, node = slicer.app.layoutManager(), registered.scene.GetFirstNodeByClass("vtkMRMLLayoutNode")
    ask(registered)
    manager.setLayout(LAYOUTS.SlicerLayoutOneUpRedSliceView)
    registered.press("2")
    assert manager.layout == LAYOUTS.SlicerLayoutOneUpRedSliceView
    ask(registered)
    assert view in views_in_layout()
    node.AddMaximizedViewNode(registered.views["Red"].node)
    registered.press("3")
    assert node.GetNumberOfMaximizedViewNodes() == 1
    ask(registered)
    assert node.GetNumberOfMaximizedViewNodes() == 0
    registered.widget.exit()
    assert manager.layout == LAYOUTS.SlicerLayoutOneUpRedSliceView


def test_windowing_over_a_map_changes_the_scan_and_not_the_map(registered, phantom):
    view, point = registered.views["Red"], phantom.baseline_points[0]
    registered.widget.panel.views.centre(point, None)
    show_map(registered, "Confidence")
    scan, overlay = displays_in(view)
    scan_look, map_look = look_of(scan), look_of(overlay)
    mouse = slicer.app.applicationLogic().GetInteractionNode()
    mouse.SetCurrentInteractionMode(mouse.AdjustWindowLevel)
    view.drag(point, np.add(point, (30, 30, 0)))
    mouse.SetCurrentInteractionMode(mouse.ViewTransform)
    assert abs(scan.GetWindow() - scan_look[0]) > 20
    assert scan.GetWindow() > 500
    assert look_of(overlay) == map_look
    apply_preset(overlay, 350, 40)
    overlay.SetAutoWindowLevel(True)
    assert (look_of(scan)[:2], look_of(overlay)) == ((350, 40), map_look)
    registered.widget.exit()
    windowing = view.managers.GetDisplayableManagerByClassName("vtkMRMLScalarBarDisplayableManager")
    assert windowing.GetAdjustForegroundWindowLevelEnabled()


@pytest.mark.parametrize(("mode", "colours"), [("Difference", "InvertedGrey"), ("Two colours", "Green")])
def test_a_window_preset_keeps_the_colours_that_a_mode_needs(registered, mode, colours):
    registered.choose("modeBox", mode)
    baseline, followup = displays_in(registered.views["Red"])
    apply_preset(followup, 350, 40)
    assert look_of(baseline)[:2] == (350, 40)
    assert look_of(followup)[:3] == (350, 40, f"vtkMRMLColorTableNode{colours}")


def test_the_aligned_copy_leaves_the_views_before_it_leaves_the_scene(registered, scans):
    """Or the desktop's view controllers would show another volume in its place."""
    scene, layers, was_shown = registered.scene, registered.views["Red"].layers, {}
    registered.widget.exit()
    aligned = layers.GetForegroundVolumeID()

    @vtk.calldata_type(vtk.VTK_OBJECT)
    def note(_scene, _event, node):
        was_shown[node.GetID()] = layers.GetForegroundVolumeID() == node.GetID()

    tag = scene.AddObserver(scene.NodeAboutToBeRemovedEvent, note, 100)
    scans[1].SetOrigin(50, 0, 0)
    slicer.app.processEvents()
    scene.RemoveObserver(tag)
    assert was_shown[aligned] is False


def test_views_and_keys_work_after_reload(registered):
    registered.reload_module()
    assert registered.views["Red"].logic.GetBlend().GetStencil() is not None
    registered.press("1")
    assert registered.widget.logic.review.alignment.stage == "before"


def test_the_sample_is_offered_when_the_module_is_installed_after_startup(desktop, monkeypatch):
    monkeypatch.setattr(slicer.modules, "sampleDataSources", {})
    desktop.entry.MGRFRegistration(ModuleDescription())
    assert len(slicer.modules.sampleDataSources["MGRF Registration"]) == 1
