"""What the slice views show: a stage of the registration, or something else that has taken them over."""

from slicer.i18n import tr as _

from mgrf_registration.landmarks.errors import ERROR_STAGES
from MGRFRegistrationLib.panels.section import Section
from MGRFRegistrationLib.panels.tones import Tone


class StageSection(Section):
    UI = "Stage"

    def setup(self) -> None:
        self._buttons = {stage: getattr(self.ui, f"{stage}Button") for stage in ERROR_STAGES}
        for number, (stage, button) in enumerate(self._buttons.items(), 1):
            self.on(button, "clicked()", lambda stage=stage: self._show_stage(stage))
            self.shortcuts[str(number)] = button.click
        self.on(self.ui.takeBackButton, "clicked()", self.views.take_back)

    def refresh(self) -> None:
        alignment, is_taken_over = self.review.alignment, self.views.is_taken_over
        known = alignment.transforms
        missing = alignment.why_no_result() or _("The registration stopped after the affine.")
        against = self.review.scans.why_unusable() or (_("A registration is running.") if alignment.preview else "")
        for stage, button in self._buttons.items():
            self.enable(button, against or ("" if stage in known else missing))
        self._buttons[alignment.stage].checked = True
        self.show(self.ui.stagePane, not is_taken_over)
        self.show(self.ui.takenOverPane, is_taken_over)
        self.say(self.ui.takenOverNote, _("The views do NOT show this pair.") if is_taken_over else "", Tone.ALARM)

    def _show_stage(self, stage: str) -> None:
        self.review.alignment.stage = stage
