"""The reasons for the verdict."""

from MGRFRegistrationLib.panels.section import Section


class ReasonsSection(Section):
    UI = "Reasons"

    def setup(self) -> None:
        self.workspace.verdict_wanted.connect(self.reveal)

    def refresh(self) -> None:
        result = None if self.workspace.registration.is_running else self.review.alignment.result
        self.say(self.ui.reasonsNote, "\n".join(f"\u2022 {reason}" for reason in result.reasons) if result else "")
        self.show(self.widget, result is not None)
