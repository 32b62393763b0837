"""The Register button, with its progress and then the verdict beside it."""

import slicer
from slicer.i18n import tr as _

from mgrf_registration.pair.result import Result
from mgrf_registration.quality.assessment import Verdict
from MGRFRegistrationLib.panels.section import Section
from MGRFRegistrationLib.panels.tones import VERDICT_TONES, Tone
from MGRFRegistrationLib.scene.nodes import Node


class RegisterSection(Section):
    UI = "Register"

    def setup(self) -> None:
        self._registration = self.workspace.registration
        self._registration.progressed.connect(self._show_progress)
        self._scans_of_run: list[Node | None] = []
        self.on(self.ui.registerButton, "clicked()", self._register)
        self.on(self.ui.cancelButton, "clicked()", self._registration.cancel)
        self.on(self.ui.reasonsButton, "clicked()", self.workspace.verdict_wanted.emit)

    def refresh(self) -> None:
        ui, is_running = self.ui, self._registration.is_running
        running = _("A registration is running.") if is_running else ""
        self.enable(ui.registerButton, running or self.review.scans.why_unusable())
        self.enable(ui.cancelButton, "" if is_running else _("No registration is running."))
        self.show(ui.registerButton, not is_running)
        self.show(ui.cancelButton, is_running)
        self.show(ui.progressBar, is_running)
        self._show_progress()
        result = None if is_running else self.review.alignment.result
        self.say(
            ui.verdictNote, _verdict_text(result) if result else "", VERDICT_TONES[result.verdict] if result else None
        )
        self.show(ui.reasonsButton, result is not None and result.verdict != Verdict.GOOD)

    def _register(self) -> None:
        self._scans_of_run = self.review.scans.nodes
        with slicer.util.WaitCursor():
            self._registration.start(self._registration.options.settings)
        self.workspace.verdict_wanted.emit()

    def _show_progress(self) -> None:
        alignment, run, tone = self.review.alignment, self._registration.computation, None
        self.ui.progressBar.value = round(100 * self._registration.fraction)
        if self._registration.is_running:
            text = self._registration.activity
        elif run and run.error and self._scans_of_run == self.review.scans.nodes:
            text = str(run.error) + (" " + _("The earlier result is still shown.") if alignment.result else "")
            tone = Tone.CAUTION
        elif alignment.run_id:
            text, tone = alignment.why_no_result(), Tone.CAUTION
        else:
            text = self.review.scans.why_unusable() or _("Not registered yet.")
        self.say(self.ui.registerStatus, text, tone)


def _verdict_text(result: Result) -> str:
    if result.verdict == Verdict.FAILED:
        return _("Failed: the scans are NOT aligned.\nDo not use this result.")
    lines = [_("Good: the lungs are aligned.") if result.verdict == Verdict.GOOD else _("Check before you rely on it.")]
    if (share := result.quality.signals.get("judged_share")) is not None:
        lines.append(_("{share:.0f} % of the lung was judged.").format(share=100 * share))
    return "\n".join(lines)
