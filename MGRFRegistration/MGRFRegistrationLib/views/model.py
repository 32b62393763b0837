"""The learned model made visible: its neighbourhood in the 3D view, and its fit and convergence as plots."""

from collections.abc import Sequence

import numpy as np
import slicer
import vtk
from slicer.i18n import tr as _
from vtk.util.numpy_support import numpy_to_vtk

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.monitor import Convergence
from mgrf_registration.pair.result import Result
from mgrf_registration.similarity.gibbs.appearance import AppearanceModel
from mgrf_registration.similarity.gibbs.lcdg import BINS
from MGRFRegistrationLib.scene.coordinates import to_ras
from MGRFRegistrationLib.scene.nodes import Node, ScratchNodes

_GREY, _BLUE, _ORANGE, _RED = (0.55, 0.55, 0.55), (0.15, 0.45, 0.8), (1.0, 0.6, 0.1), (0.85, 0.1, 0.1)
CHARTS = {
    "": _("Hidden"),
    "histogram": _("Neighbourhood and energy histogram"),
    "convergence": _("Neighbourhood and convergence"),
}
# A name, x, y and a colour.
Curve = tuple[str, Array, Array, tuple[float, float, float]]


class ModelDisplay:
    def __init__(self) -> None:
        self._nodes = ScratchNodes()
        self._shown: tuple[Result, str] | None = None
        self._camera: tuple[Node, Node, Node, tuple[int, int]] | None = None

    def show(self, result: Result, chart: str) -> None:
        """`chart` is "histogram" or "convergence". The layout must have a plot view and a 3D view."""
        if self._shown == (result, chart):
            return
        self.remove()
        self._shown = (result, chart)
        self._show_neighbourhood(result.model)
        if chart == "histogram":
            titles = (_("Candidate neighbours and the LCDG fit"), _("Relative energy"), _("Offsets"))
            self._plot(titles, histogram_curves(result.model), has_legend=True)
        else:  # every curve reaches the top, so a legend would hide some
            titles = (_("Each level: affine in blue, deformable in orange"), _("Step"), _("Share of the level's gain"))
            self._plot(titles, convergence_curves(result.convergence), has_legend=False)

    def remove(self) -> None:
        if self._camera:
            camera, earlier, view, (has_box, has_labels) = self._camera
            view.SetBoxVisible(has_box)
            view.SetAxisLabelsVisible(has_labels)
            camera.GetCamera().DeepCopy(earlier)
            camera.ResetClippingRange()
        self._nodes.remove()
        self._shown = self._camera = None

    def _show_neighbourhood(self, model: AppearanceModel) -> None:
        offsets, step = to_ras(model.neighbours_lps_mm), float(np.linalg.norm(model.steps, axis=1).min())
        for name, centres, colour, radius in (
            (_("Characteristic neighbours"), np.vstack([offsets, -offsets]), _ORANGE, 0.22 * step),
            (_("Central voxel"), np.zeros((1, 3)), _RED, 0.35 * step),
        ):
            node = self._nodes.get(name, "vtkMRMLModelNode")
            node.SetAndObservePolyData(_spheres(centres, radius))
            node.GetDisplayNode().SetColor(colour)
        view = slicer.mrmlScene.GetSingletonNode("1", "vtkMRMLViewNode")
        if camera := view and slicer.modules.cameras.logic().GetViewActiveCameraNode(view):
            self._camera = (camera, vtk.vtkCamera(), view, (view.GetBoxVisible(), view.GetAxisLabelsVisible()))
            view.SetBoxVisible(False)
            view.SetAxisLabelsVisible(False)
            self._camera[1].DeepCopy(camera.GetCamera())
            reach = float(np.linalg.norm(offsets, axis=1).max(initial=0)) + step
            camera.SetFocalPoint(0, 0, 0)
            camera.SetPosition(1.3 * reach, 3.6 * reach, 1.1 * reach)
            camera.SetViewUp(0, 0, 1)
            camera.SetParallelScale(reach)
            camera.ResetClippingRange()

    def _plot(self, titles: tuple[str, str, str], curves: list[Curve], *, has_legend: bool) -> None:
        chart = self._nodes.get(titles[0], "vtkMRMLPlotChartNode", hidden=False)
        chart.SetLegendVisibility(has_legend)
        chart.SetTitleFontSize(14)
        chart.SetAxisTitleFontSize(12)
        chart.SetLegendFontSize(11)
        for setter, title in zip((chart.SetTitle, chart.SetXAxisTitle, chart.SetYAxisTitle), titles, strict=True):
            setter(title)
        for name, x, y, colour in curves:
            table = self._nodes.get(f"{name} values", "vtkMRMLTableNode", hidden=False)
            slicer.util.updateTableFromArray(table, (np.asarray(x, float), np.asarray(y, float)), ["x", "y"])
            series = self._nodes.get(name, "vtkMRMLPlotSeriesNode", hidden=False)
            series.SetAndObserveTableNodeID(table.GetID())
            series.SetXColumnName("x")
            series.SetYColumnName("y")
            series.SetPlotType(series.PlotTypeScatter)
            series.SetMarkerStyle(series.MarkerStyleNone)
            series.SetColor(colour)
            chart.AddAndObservePlotSeriesNodeID(series.GetID())
        if view := slicer.mrmlScene.GetSingletonNode("PlotView1", "vtkMRMLPlotViewNode"):
            view.SetPlotChartNodeID(chart.GetID())


def histogram_curves(model: AppearanceModel) -> list[Curve]:
    counts, edges = np.histogram(model.energies, BINS)
    energies = np.linspace(edges[0], edges[-1], 4 * BINS)
    low, high = (density * counts.sum() * (edges[1] - edges[0]) for density in model.fit.class_densities(energies))
    return [
        (_("Histogram"), np.repeat(edges, 2), np.pad(np.repeat(counts, 2), 1), _GREY),
        (_("Fit: other offsets"), energies, low, _BLUE),
        (_("Fit: characteristic neighbours"), energies, high, _ORANGE),
        (_("Threshold"), np.full(2, model.fit.threshold), np.array([0, counts.max()]), _RED),
    ]


def convergence_curves(levels: Sequence[Convergence]) -> list[Curve]:
    """Levels are not on one scale, so each runs from its lowest value, 0, to its highest, 1. One value is no curve."""
    curves, first = [], 0
    for number, level in enumerate((level for level in levels if len(level.values) > 1), 1):
        values = np.array(level.values)
        name = f"{number}. {level.stage}, {level.spacing_mm:.1f} mm"
        gain = (values - values.min()) / (np.ptp(values) or 1)
        curves.append((name, first + np.arange(len(values)), gain, _BLUE if level.stage == "affine" else _ORANGE))
        first += len(values)
    return curves


def _spheres(centres: Array, radius: float) -> Node:
    points, cloud, sphere, glyphs = vtk.vtkPoints(), vtk.vtkPolyData(), vtk.vtkSphereSource(), vtk.vtkGlyph3D()
    points.SetData(numpy_to_vtk(centres, deep=True))
    cloud.SetPoints(points)
    sphere.SetRadius(radius)
    sphere.SetThetaResolution(16)
    sphere.SetPhiResolution(12)
    glyphs.SetInputData(cloud)
    glyphs.SetSourceConnection(sphere.GetOutputPort())
    glyphs.Update()
    return glyphs.GetOutput()
