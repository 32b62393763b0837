"""The Register button, its settings, its progress and the verdict."""

from dataclasses import replace

import slicer
from slicer.i18n import tr as _

from mgrf_registration.pair.settings import METRICS, STAGES
from MGRFRegistrationLib.panels.section import Section
from MGRFRegistrationLib.scene.registration import Registration

_PLAIN_METRICS = ("gibbs", "apw-mi")
_VERDICT_COLOURS = {"good": "#c9ecc9", "check": "#ffe9a8", "failed": "#ffc4c4"}


class RegisterSection(Section):
    UI = "Register"

    def setup(self) -> None:
        self.registration = Registration(self.review)
        self.registration.progressed.connect(self._show_progress)
        self._scans_of_job: list[object] = []
        ui, grey_values = self.ui, (_("Correspond (both are CT)"), _("Differ (contrast, or another modality)"))
        self.on_choice(ui.greyValuesBox, dict(zip(_PLAIN_METRICS, grey_values, strict=True)), self._set_metric)
        self.on_choice(ui.metricBox, METRICS, self._set_metric)
        stages = dict(zip(STAGES, (_("Affine"), _("Deformable")), strict=True))
        self.on_choice(ui.lastStageBox, stages, lambda stage: self._change(stage=stage))
        self.on(ui.registerButton, "clicked()", self._register)
        self.on(ui.cancelButton, "clicked()", self.registration.cancel)

    def refresh(self) -> None:
        ui, review, settings = self.ui, self.review, self.registration.options.settings
        running = _("A registration is running.") if self.registration.is_running else ""
        ui.greyValuesBox.currentIndex = (
            _PLAIN_METRICS.index(settings.metric) if settings.metric in _PLAIN_METRICS else -1
        )
        ui.metricBox.currentIndex = list(METRICS).index(settings.metric)
        ui.lastStageBox.currentIndex = STAGES.index(settings.stage)
        for box in (ui.greyValuesBox, ui.metricBox, ui.lastStageBox):
            self.enable(box, running)
        self.enable(ui.registerButton, running or review.scans.why_unusable())
        self.enable(ui.cancelButton, "" if running else _("No registration is running."))
        ui.progressBar.visible = bool(running)
        self._show_progress()
        self._show_verdict()

    def _register(self) -> None:
        self._scans_of_job = [self.review.record]
        with slicer.util.WaitCursor():
            self.registration.start(self.registration.options.settings)

    def _set_metric(self, metric: str) -> None:
        self._change(metric=metric)

    def _change(self, **changes: str) -> None:
        self.registration.options.settings = replace(self.registration.options.settings, **changes)

    def _show_progress(self) -> None:
        review, job = self.review, self.registration.job
        self.ui.progressBar.value = round(100 * self.registration.fraction)
        if self.registration.is_running:
            text = self.registration.activity + (
                _(". The views show the affine meanwhile.") if review.alignment.preview else ""
            )
        elif job and job.error and self._scans_of_job == [review.record]:
            text = str(job.error) + ("\n" + _("The earlier result is still shown.") if review.alignment.result else "")
        else:
            text = review.scans.why_unusable() or (review.alignment.why_no_result() if review.alignment.run_id else "")
        self.say(self.ui.registerStatus, text)

    def _show_verdict(self) -> None:
        result = None if self.registration.is_running else self.review.alignment.result
        if result is None:
            self.say(self.ui.verdictNote, "")
            return
        headline = {
            "good": _("Good: the lungs are aligned."),
            "check": _("Check: look before you rely on this alignment."),
            "failed": _("Failed: the scans are NOT aligned. Do not use this result."),
        }[result.verdict]
        self.say(self.ui.verdictNote, "\n".join([headline, *(f"\u2022 {reason}" for reason in result.reasons)]))
        self.ui.verdictNote.styleSheet = (
            f"QLabel {{ color: black; padding: 6px; background: {_VERDICT_COLOURS[result.verdict]} }}"
        )
