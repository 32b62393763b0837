"""The lung masks and the registration's settings."""

from dataclasses import replace

import slicer
from slicer.i18n import tr as _

from mgrf_registration.pair.settings import METRICS, STAGES
from MGRFRegistrationLib.panels.section import Section
from MGRFRegistrationLib.panels.tones import Tone
from MGRFRegistrationLib.scene.nodes import Node, is_scratch

_NODE_CHOSEN = "nodeActivated(vtkMRMLNode*)"  # by the user: a selector also moves by itself when its node is deleted
_PLAIN_METRICS = ("gibbs", "apw-mi")


class SettingsSection(Section):
    UI = "Settings"

    def setup(self) -> None:
        ui, self._registration = self.ui, self.workspace.registration
        self._mask_selectors = {"baseline": ui.baselineMaskSelector, "followup": ui.followupMaskSelector}
        for side, selector in self._mask_selectors.items():
            selector.setMRMLScene(slicer.mrmlScene)
            self.on(selector, _NODE_CHOSEN, lambda node, side=side: self._choose_mask(side, node))
        grey_values = (_("Correspond (both are CT)"), _("Differ (contrast, or another modality)"))
        self.on_choice(ui.greyValuesBox, dict(zip(_PLAIN_METRICS, grey_values, strict=True)), self._set_metric)
        self.on_choice(
            ui.metricBox, METRICS | {"gibbs-published": _("Gibbs as published: does not align lungs")}, self._set_metric
        )
        stages = dict(zip(STAGES, (_("Affine"), _("Deformable")), strict=True))
        self.on_choice(ui.lastStageBox, stages, lambda stage: self._change(stage=stage))

    def refresh(self) -> None:
        ui, settings = self.ui, self._registration.options.settings
        running = _("A registration is running.") if self._registration.is_running else ""
        volumes, scans = slicer.util.getNodesByClass("vtkMRMLScalarVolumeNode"), self.review.scans.nodes
        no_masks = [node.GetID() for node in volumes if is_scratch(node) or node in scans]
        for side, selector in self._mask_selectors.items():
            if list(selector.sortFilterProxyModel().hiddenNodeIDs) != no_masks:
                selector.sortFilterProxyModel().hiddenNodeIDs = no_masks
            node = self._registration.mask_nodes[side]
            if selector.currentNode() is not node:  # setting it would close its list under the user's hand
                selector.setCurrentNode(node)
            self.enable(selector, self.review.scans.why_unusable())
        is_plain = settings.metric in _PLAIN_METRICS
        ui.greyValuesBox.currentIndex = _PLAIN_METRICS.index(settings.metric) if is_plain else -1
        ui.metricBox.currentIndex = list(METRICS).index(settings.metric)
        ui.lastStageBox.currentIndex = STAGES.index(settings.stage)
        for box in (ui.greyValuesBox, ui.metricBox, ui.lastStageBox):
            self.enable(box, running)
        warning = _("The Gibbs energy as published does not align lungs. It is here to compare with the paper.")
        self.say(ui.metricNote, warning if settings.metric == "gibbs-published" else "", Tone.ALARM)

    def _choose_mask(self, side: str, node: Node | None) -> None:
        self._registration.mask_nodes[side] = node

    def _set_metric(self, metric: str) -> None:
        self._change(metric=metric)

    def _change(self, **changes: str) -> None:
        options = self._registration.options
        options.settings = replace(options.settings, **changes)
