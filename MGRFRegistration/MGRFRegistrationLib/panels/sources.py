"""Other ways to get scans: the simulated sample, and a result folder."""

from slicer.i18n import tr as _

from mgrf_registration.base.errors import ScanNotFound
from mgrf_registration.base.sides import SIDE_TITLES, SIDES
from MGRFRegistrationLib.panels.section import Section
from MGRFRegistrationLib.panels.tones import Tone
from MGRFRegistrationLib.scene.computation import Computation, failure_of, is_running
from MGRFRegistrationLib.scene.nodes import Node
from MGRFRegistrationLib.scene.sources import add_sample, open_folder
from MGRFRegistrationLib.worker import tasks


class SourcesSection(Section):
    UI = "Sources"

    def setup(self) -> None:
        self._loading: Computation | None = None
        self._folder = ""
        self._located: dict[str, str | None] = {}  # by side, or date in a study: where the user says that a scan is now
        self._chosen: list[Node | None] = []
        self.on(self.ui.sampleButton, "clicked()", self._load_sample)
        self.on(self.ui.openButton, "clicked()", self._choose_folder)
        self.on(self.ui.locateButton, "clicked()", self._locate_scan)

    def refresh(self) -> None:
        ui, chosen = self.ui, self.review.scans.nodes
        if chosen != self._chosen:
            self._chosen, self._loading = chosen, self._loading if is_running(self._loading) else None
            if not any(chosen):
                self.reveal()
        busy = _("Loading the scans...") if is_running(self._loading) else ""
        self.enable(ui.sampleButton, busy)
        self.enable(ui.openButton, busy)
        self.show(ui.scansHint, not all(chosen))
        self.say(ui.scansStatus, busy or failure_of(self._loading), None if busy else Tone.CAUTION)
        lost = self._lost_side
        ui.locateButton.text = _("Locate the {scan} scan...").format(scan=SIDE_TITLES.get(lost, lost))
        self.show(ui.locateButton, bool(lost))

    @property
    def _lost_side(self) -> str:
        error = self._loading and self._loading.error
        return error.side if isinstance(error, ScanNotFound) else ""

    def _load_sample(self) -> None:
        with self.review.editing():
            self._loading = self.review.computations.start(
                tasks.sample_study_scans, on_done=lambda scans: add_sample(self.review, scans)
            )

    def _choose_folder(self) -> None:
        if folder := self.workspace.dialogs.folder_to_open(_("Open a result folder")):
            self._folder, self._located = folder, dict.fromkeys(SIDES)
            self._open()

    def _locate_scan(self) -> None:
        side = self._lost_side
        if path := self.workspace.dialogs.file_to_open(
            _("The {scan} scan: its file, or any of its DICOM files").format(scan=SIDE_TITLES.get(side, side))
        ):
            self._located[side] = path
            self._open()

    def _open(self) -> None:
        with self.review.editing():
            self._loading = open_folder(self.review, self._folder, list(self._located.values()))
