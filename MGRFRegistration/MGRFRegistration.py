"""The classes that Slicer looks for. The rest loads when first used, so that Slicer starts no slower."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import qt
import slicer
from slicer.i18n import tr as _
from slicer.i18n import translate
from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleLogic,
    ScriptedLoadableModuleTest,
    ScriptedLoadableModuleWidget,
)

from MGRFRegistrationLib.panels.resources import resource_path

if TYPE_CHECKING:
    from collections.abc import Sequence

    from mgrf_registration.api.measuring import MeasuredNodule
    from mgrf_registration.api.study_nodules import Histories
    from mgrf_registration.landmarks.errors import LandmarkErrors
    from mgrf_registration.nodules.changes.found import FoundChanges
    from mgrf_registration.nodules.nodule import Nodule
    from mgrf_registration.pair.result import Result
    from mgrf_registration.phantom import PhantomPair
    from mgrf_registration.study.linked import LinkedScans
    from MGRFRegistrationLib.scene.nodes import Node
    from MGRFRegistrationLib.scene.outputs import Outputs


class MGRFRegistration(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        ScriptedLoadableModule.__init__(self, parent)
        parent.title = _("MGRF Registration")
        parent.categories = [translate("qSlicerAbstractCoreModule", "Registration")]
        parent.dependencies = ["Cameras", "Colors", "Markups", "Plots", "Segmentations"]
        parent.contributors = ["The MGRFRegistration contributors"]
        parent.icon = qt.QIcon(resource_path("Icons/MGRFRegistration.png"))
        parent.helpText = _(
            "Aligns the lungs of a baseline and a follow-up chest CT. Choose the two scans and press Register; then "
            "inspect the alignment, measure it with landmarks and follow nodules. Research software, not for diagnosis."
        )
        parent.acknowledgementText = _(
            "After the Markov-Gibbs appearance model of El-Baz et al. and the adaptive Parzen windows of Song et al."
        )
        slicer.app.connect("startupCompleted()", _offer_sample_data)
        _offer_sample_data()  # a module that was dropped on the window has missed that signal
        slicer.mrmlScene.AddObserver(slicer.mrmlScene.EndImportEvent, _on_scene_loaded)


def _on_scene_loaded(scene: Any, _event: str) -> None:
    if scene.GetSingletonNode("MGRFRegistration", "vtkMRMLScriptedModuleNode"):
        from MGRFRegistrationLib.views.reopened import fill_empty_views

        fill_empty_views()


def _load_sample(_source: Any) -> None:
    with slicer.util.tryWithErrorDisplay(_("The sample could not be made."), waitCursor=True):
        logic = MGRFRegistrationLogic()
        logic.loadSampleStudy()
        slicer.util.setSliceViewerLayers(background=logic.review.scans.node("baseline"), fit=True)


def _offer_sample_data() -> None:
    """Sample Data ignores a source that it has already."""
    if not hasattr(slicer.modules, "sampledata"):
        return
    import SampleData

    SampleData.SampleDataLogic.registerCustomSampleDataSource(
        category="MGRF Registration",
        sampleName="Simulated chest CTs",
        uris="",
        customDownloader=_load_sample,
        thumbnailFileName=resource_path("Icons/MGRFRegistration.png"),
    )


class MGRFRegistrationWidget(ScriptedLoadableModuleWidget):
    def setup(self) -> None:
        from MGRFRegistrationLib.panels.panel import Panel

        ScriptedLoadableModuleWidget.setup(self)
        self.logic = MGRFRegistrationLogic()
        self.panel = Panel(self.logic.review, self.logic.findings, self.layout)
        if getattr(self.parent, "isEntered", False):  # Reload sets the module up again without entering it
            self.enter()

    def enter(self) -> None:
        self.panel.enter()

    def exit(self) -> None:
        self.panel.exit()

    def cleanup(self) -> None:
        self.panel.close()
        self.logic.review.close()


class MGRFRegistrationLogic(ScriptedLoadableModuleLogic):
    """For scripts, with or without a main window. Calls block, and raise InputError for input that is refused."""

    def __init__(self) -> None:
        from MGRFRegistrationLib.scene.findings import ReviewFindings
        from MGRFRegistrationLib.scene.review import Review

        ScriptedLoadableModuleLogic.__init__(self)
        self.review = Review()
        self.findings = ReviewFindings(self.review)

    def register(
        self,
        baseline: Node,
        followup: Node,
        baselineMask: Node | None = None,
        followupMask: Node | None = None,
        *,
        stage: str = "deformable",
        metric: str = "gibbs",
    ) -> Result:
        """Check the result's verdict; then put the follow-up under `transformNode` to align it."""
        from mgrf_registration.pair.settings import Settings
        from MGRFRegistrationLib.scene.registration import Registration

        self.review.scans.choose(baseline, followup)
        registration = Registration(self.review)
        registration.mask_nodes["baseline"], registration.mask_nodes["followup"] = baselineMask, followupMask
        registration.start(Settings(stage=stage, metric=metric)).wait()
        return self.review.alignment.require_result()

    @property
    def transformNode(self) -> Node | None:
        return self.review.alignment.state.transform_node

    @property
    def affineTransformNode(self) -> Node | None:
        return self.review.alignment.state.affine_node

    def openResult(self, folder: str, baselinePath: str | None = None, followupPath: str | None = None) -> Result:
        """Load a folder of `mgrf register`, `batch` or `study`. The paths are for scans that have moved."""
        from MGRFRegistrationLib.scene.sources import open_folder

        open_folder(self.review, str(folder), [baselinePath, followupPath]).wait()
        return self.review.alignment.require_result()

    def loadSample(self, spacingMm: float = 1.5) -> PhantomPair:
        """Add and choose a simulated pair. Returns it with its true landmarks and nodules."""
        from mgrf_registration.phantom import make_phantom_pair
        from MGRFRegistrationLib.scene.sources import add_sample
        from MGRFRegistrationLib.worker.tasks import sample_scans

        pair = make_phantom_pair(spacingMm)
        add_sample(self.review, sample_scans(pair))
        return pair

    def loadSampleStudy(self, spacingMm: float = 1.5) -> None:
        """Add three simulated scans, and choose the first two."""
        from MGRFRegistrationLib.scene.sources import add_sample
        from MGRFRegistrationLib.worker.tasks import sample_study_scans

        add_sample(self.review, sample_study_scans(spacingMm))

    def registerStudy(
        self, volumeNodes: Sequence[Node], *, stage: str = "deformable", metric: str = "gibbs"
    ) -> LinkedScans:
        """Align dated scans, given in any order, and choose the last two. Nodules are then followed through all."""
        from mgrf_registration.pair.settings import Settings

        study = self.findings.study
        with self.review.editing():
            self.review.scans.choose(*[*volumeNodes, None, None][:2])
            study.set_scans(volumeNodes)
            self.review.scans.choose(*[*study.nodes[-2:], None, None][:2])
        study.register(Settings(stage=stage, metric=metric)).wait()
        return study.linked()

    def noduleHistories(self) -> Histories:
        """Each nodule on every scan of the study."""
        return self.findings.followed_through_study()

    def findChanges(self) -> FoundChanges:
        """Proposals of what is new, gone, larger or smaller. None is a finding until it is accepted."""
        self.findings.changes.search(self.review.computations).wait()
        return self.findings.changes.require_found()

    def decideChange(self, label: str, decision: str) -> None:
        """`decision` is "accepted", "rejected" or "open"."""
        self.findings.changes.decide(label, decision)

    def importLandmarks(self, baselinePath: str, followupPath: str, convention: str | None = None) -> None:
        from MGRFRegistrationLib.scene.landmark_files import import_landmarks

        import_landmarks(self.review, [baselinePath, followupPath], convention=convention)

    def landmarkErrors(self) -> LandmarkErrors:
        from MGRFRegistrationLib.scene.landmarks import Landmarks

        return Landmarks(self.review).errors()

    def measureNodule(self, volumeNode: Node, ras: Sequence[float]) -> MeasuredNodule | None:
        """The nodule at an RAS point of any CT, or None. Nothing is added to the scene."""
        from mgrf_registration.api.measuring import measure_nodule
        from MGRFRegistrationLib.scene.coordinates import to_lps
        from MGRFRegistrationLib.scene.scan_info import scan_to_measure

        return measure_nodule(scan_to_measure(volumeNode), to_lps(list(ras)))

    def followNodule(self, ras: Sequence[float], scan: str = "baseline", label: str = "") -> Nodule:
        """Outline the nodule at an RAS point of the "baseline" or the "followup", and in the other if registered."""
        from MGRFRegistrationLib.scene.coordinates import to_lps

        self.findings.histories.catch_up()
        key = self.findings.nodules.follow(scan, to_lps(list(ras)), label)
        self.findings.histories.catch_up()
        return self.findings.nodules.by_key()[key]

    def noduleRecords(self) -> list[dict[str, Any]]:
        """Each nodule's figures after any edits, as nodules.json has them."""
        return self.findings.followed().records()

    def dictationText(self) -> str:
        """The findings as plain text. Like the report and the export, it covers the study if there is one."""
        return self._outputs().dictation()

    def saveReport(self, path: str, *, identify: bool = False) -> None:
        """One HTML page, and its text and tables beside it. The patient's name and ID appear only with `identify`."""
        self._outputs().save_report(str(path), identify=identify, on_done=lambda _written: None).wait()

    def exportDicom(self, folder: str | None = None, *, images: Sequence[str] = ("registered", "subtraction")) -> None:
        """Into a folder, or else into Slicer's DICOM database."""
        outputs, ignore = self._outputs(), lambda _written: None
        (outputs.save_dicom(str(folder), ignore, images) if folder else outputs.add_to_database(ignore, images)).wait()

    def _outputs(self) -> Outputs:
        from MGRFRegistrationLib.scene.outputs import Outputs

        return Outputs(self.review, self.findings, of_study=self.findings.covers_study)

    def createWarpedVolume(self) -> Node:
        """The follow-up on the baseline's grid, as an ordinary volume."""
        from MGRFRegistrationLib.scene.exports import Exports

        exports = Exports(self.review)
        exports.warped().wait()
        return exports.nodes[0]


class MGRFRegistrationTest(ScriptedLoadableModuleTest):
    def setUp(self) -> None:
        slicer.mrmlScene.Clear()

    def runTest(self) -> None:
        self.setUp()
        self.test_the_transform_node_follows_the_phantoms_motion()

    def test_the_transform_node_follows_the_phantoms_motion(self) -> None:
        import numpy as np

        from MGRFRegistrationLib.scene.coordinates import to_lps, to_ras

        self.delayDisplay("Registering a simulated pair")
        logic = MGRFRegistrationLogic()
        pair = logic.loadSample(3.0)
        result = logic.register(*logic.review.scans.nodes)
        assert result.verdict == "good", result.reasons
        assert logic.transformNode
        to_followup = logic.transformNode.GetTransformFromParent()
        found = to_lps([to_followup.TransformPoint(point) for point in to_ras(pair.baseline_points).tolist()])
        error = np.linalg.norm(found - pair.followup_points, axis=1).mean()
        assert error < 1.0, f"The mean landmark error is {error:.2f} mm"
        self.delayDisplay(f"Passed: the mean landmark error is {error:.2f} mm")
