"""Which sections stand where, and the keys that work while the module is open."""

from collections.abc import Callable
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from MGRFRegistrationLib.panels.compare import CompareSection
from MGRFRegistrationLib.panels.cursor import CursorSection
from MGRFRegistrationLib.panels.dialogs import FileDialogs
from MGRFRegistrationLib.panels.export import ExportSection
from MGRFRegistrationLib.panels.frame import Frame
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
from MGRFRegistrationLib.scene.events import Signal
from MGRFRegistrationLib.scene.registration import Registration
from MGRFRegistrationLib.scene.review import Review
from MGRFRegistrationLib.views.review_views import ReviewViews

_HEADER = (ScanChoiceSection, RegisterSection, StageSection)


def _steps() -> dict[str, list[type[Section]]]:
    """The sections of each tab, by its title."""
    return {
        _("Scans"): [SourcesSection, ProtocolSection, SettingsSection],
        _("Compare"): [ReasonsSection, CompareSection],
        _("Maps"): [MapsSection],
        _("Landmarks"): [LandmarksSection, LandmarkFilesSection],
        _("Nodules"): [NodulesSection],
        _("Save"): [ReportSection, ExportSection],
    }


class Panel:
    def __init__(self, review: Review, layout: Any) -> None:
        self.views, self.frame = ReviewViews(review), Frame(layout)
        dialogs = FileDialogs(self.frame.widget)
        self._workspace = Workspace(review, self.views, Registration(review), self.frame, dialogs, Signal())
        self._sections: list[Section] = []
        self._shortcuts: list[Any] = []
        for kind in _HEADER:
            self.frame.add_to_header(self._add(kind))
        for title, kinds in _steps().items():
            self.frame.add_step(title, [self._add(kind) for kind in kinds], first_grows=kinds[0].GROWS)
        self.frame.add_to_footer(self._add(CursorSection))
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
