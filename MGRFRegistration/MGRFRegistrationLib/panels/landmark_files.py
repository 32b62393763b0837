"""Landmarks from and to files."""

from slicer.i18n import tr as _

from mgrf_registration.base.errors import ConventionNeeded, InputError, PairingNeeded
from mgrf_registration.formats.points import CONVENTIONS, FORMATS
from mgrf_registration.formats.tables import write_table
from MGRFRegistrationLib.panels.section import Section
from MGRFRegistrationLib.scene.landmark_files import export_landmarks, import_landmarks
from MGRFRegistrationLib.scene.landmarks import Landmarks


class LandmarkFilesSection(Section):
    UI = "LandmarkFiles"

    def setup(self) -> None:
        ui, self._state = self.ui, Landmarks(self.review).state
        self._conventions = {None: _("Not stated")} | CONVENTIONS
        self._pairings = {None: _("Label if shared, else order"), "label": _("Label"), "order": _("Order")}
        self.on_choice(
            ui.conventionBox, self._conventions, lambda choice: setattr(self._state, "file_convention", choice)
        )
        self.on_choice(ui.pairingBox, self._pairings, lambda choice: setattr(self._state, "pair_files_by", choice))
        self.on(ui.importButton, "clicked()", self._import)
        self.on(ui.exportButton, "clicked()", self._export)
        self.on(ui.saveTableButton, "clicked()", self._save_table)

    def refresh(self) -> None:
        ui, no_scans = self.ui, self.review.scans.why_unusable()
        ui.conventionBox.currentIndex = list(self._conventions).index(self._state.file_convention)
        ui.pairingBox.currentIndex = list(self._pairings).index(self._state.pair_files_by)
        for control in (ui.importButton, ui.conventionBox, ui.pairingBox):
            self.enable(control, no_scans)
        for control in (ui.exportButton, ui.saveTableButton):
            self.enable(
                control, no_scans or (_("There are no pairs yet.") if Landmarks(self.review).is_empty() else "")
            )

    def _import(self) -> None:
        paths = []
        for title in (_("Import the BASELINE's points"), _("Import the FOLLOW-UP's points")):
            paths.append(self.workspace.dialogs.file_to_open(title))
            if not paths[-1]:
                return
        try:
            import_landmarks(self.review, paths, convention=self._state.file_convention, by=self._state.pair_files_by)
        except ConventionNeeded as error:
            text = _('A file does not say what its numbers mean. Choose that under "Bare columns", and import again.')
            raise InputError(text) from error
        except PairingNeeded as error:
            raise InputError(f"{error} " + _('Choose under "Pair by", and import again.')) from error

    def _export(self) -> None:
        paths, ending = [], ".mrk.json"
        filters = _("Landmarks") + " (" + " ".join(f"*{suffix}" for suffix in FORMATS) + ")"
        for name, title in (
            ("baseline", _("Save the BASELINE's points")),
            ("followup", _("Save the FOLLOW-UP's points")),
        ):
            paths.append(self.workspace.dialogs.file_to_save(title, name + ending, filters))
            if not paths[-1]:
                return
            ending = next((suffix for suffix in FORMATS if paths[-1].endswith(suffix)), ending)
        export_landmarks(self.review, paths, convention=self._state.file_convention)

    def _save_table(self) -> None:
        if path := self.workspace.dialogs.file_to_save(
            _("Save the landmark errors"), "landmark-errors.csv", "CSV (*.csv)"
        ):
            write_table(path, *Landmarks(self.review).errors().table())
