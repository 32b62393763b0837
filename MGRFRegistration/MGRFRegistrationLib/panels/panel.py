"""Which sections stand where, and the keys that work while the module is open."""

from collections.abc import Callable
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from MGRFRegistrationLib.panels.categories import CategoriesSection
from MGRFRegistrationLib.panels.changes import ChangesSection
from MGRFRegistrationLib.panels.compare import CompareSection
from MGRFRegistrationLib.panels.cursor import CursorSection
from MGRFRegistrationLib.panels.dialogs import FileDialogs
from MGRFRegistrationLib.panels.export import ExportSection
from MGRFRegistrationLib.panels.focus import Focus
from MGRFRegistrationLib.panels.frame import Frame
from MGRFRegistrationLib.panels.history import HistorySection
from MGRFRegistrationLib.panels.landmark_files import LandmarkFilesSection
from MGRFRegistrationLib.panels.landmarks import LandmarksSection
from MGRFRegistrationLib.panels.maps import MapsSection
from MGRFRegistrationLib.panels.nodules import NodulesSection
from MGRFRegistrationLib.panels.protocol import ProtocolSection
from MGRFRegistrationLib.panels.reasons import ReasonsSection
from MGRFRegistrationLib.panels.register import RegisterSection
from MGRFRegistrationLib.panels.report import ReportSection
from MGRFRegistrationLib.panels.scan_choice import ScanChoiceSection
from MGRFRegistrationLib.panels.section import Section, Workspace
from MGRFRegistrationLib.panels.settings import SettingsSection
from MGRFRegistrationLib.panels.sources import SourcesSection
from MGRFRegistrationLib.panels.stage import StageSection
from MGRFRegistrationLib.panels.study import StudySection
from MGRFRegistrationLib.scene.events import Signal
from MGRFRegistrationLib.scene.findings import ReviewFindings
from MGRFRegistrationLib.scene.registration import Registration
from MGRFRegistrationLib.scene.review import Review
from MGRFRegistrationLib.views.review_views import ReviewViews

_HEADER = (ScanChoiceSection, RegisterSection, StageSection)


def _steps() -> list[tuple[str, str, list[type[Section]]]]:
    """Each step's title, tooltip and sections. The first row is about the alignment, and the second about findings."""
    return [
        (_("Scans"), _("Dates, protocols, masks and settings"), [SourcesSection, ProtocolSection, SettingsSection]),
        (_("Compare"), _("See how well the scans are aligned"), [ReasonsSection, CompareSection]),
        (_("Maps"), _("Where the scans differ, and the Gibbs energy"), [MapsSection, ExportSection]),
        (_("Landmarks"), _("Measure the alignment in mm"), [LandmarksSection, LandmarkFilesSection]),
        (_("Changes"), _("What seems new, gone, larger or smaller"), [ChangesSection]),
        (_("Nodules"), _("Measure nodules on the two scans"), [NodulesSection]),
        (_("History"), _("Follow nodules through all the patient's scans"), [StudySection, HistorySection]),
        (_("Report"), _("Lung-RADS, the report and exports"), [CategoriesSection, ReportSection]),
    ]


class Panel:
    def __init__(self, review: Review, findings: ReviewFindings, layout: Any) -> None:
        self.views, self.frame = ReviewViews(review), Frame(layout)
        dialogs = FileDialogs(self.frame.widget)
        focus = Focus(review, self.views, findings)
        self._workspace = Workspace(
            review, self.views, Registration(review), findings, focus, self.frame, dialogs, Signal()
        )
        self._sections: list[Section] = []
        self._shortcuts: list[Any] = []
        for kind in _HEADER:
            self.frame.add_to_header(self._add(kind))
        for title, tip, kinds in _steps():
            self.frame.add_step(title, tip, [self._add(kind) for kind in kinds], first_grows=kinds[0].GROWS)
        self.frame.add_to_footer(self._add(CursorSection))
        self.frame.widget.connect("destroyed()", review.changed.disconnect_all)  # Slicer runs timers while it quits
        self.frame.step_changed.connect(review.changed.emit)
        review.changed.emit()

    def enter(self) -> None:
        self.frame.take_room()
        self.views.open()
        if not self._shortcuts and (window := slicer.util.mainWindow()):
            for section in self._sections:
                self._shortcuts += [_shortcut(window, section, *binding) for binding in section.shortcuts.items()]

    def exit(self) -> None:
        while self._shortcuts:
            shortcut = self._shortcuts.pop()
            shortcut.enabled = False
            shortcut.deleteLater()
        self.views.leave()
        self.frame.give_room_back()

    def close(self) -> None:
        self.exit()
        self.views.close()

    def _add(self, kind: type[Section]) -> Any:
        self._sections.append(kind(self._workspace))
        return self._sections[-1].widget


def _shortcut(window: Any, section: Section, key: str, action: Callable[[], None]) -> Any:
    shortcut = qt.QShortcut(window)
    shortcut.setKey(qt.QKeySequence(key))
    section.on(shortcut, "activated()", action)
    return shortcut
