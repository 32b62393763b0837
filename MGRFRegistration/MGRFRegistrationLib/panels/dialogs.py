"""File dialogs and message boxes."""

from pathlib import Path
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _


class FileDialogs:
    """Each starts in the folder of the last choice, and the first where Slicer saves scenes. "" means cancelled."""

    def __init__(self, parent: Any) -> None:
        self._parent = parent
        self._last_folder: Path | None = None

    def folder_to_open(self, title: str) -> str:
        path = str(qt.QFileDialog.getExistingDirectory(self._parent, title, str(self._start)))
        return self._remember(path)

    def file_to_open(self, title: str) -> str:
        return self._remember(str(qt.QFileDialog.getOpenFileName(self._parent, title, str(self._start))))

    def file_to_save(self, title: str, name: str, filters: str) -> str:
        """The dialog has asked before it returns a file that exists."""
        path = str(qt.QFileDialog.getSaveFileName(self._parent, title, str(self._start / name), filters))
        return self._remember(path)

    @property
    def _start(self) -> Path:
        folders = (self._last_folder, Path(slicer.app.defaultScenePath))
        return next((each for each in folders if each and each.is_absolute() and each.is_dir()), Path.home())

    def _remember(self, path: str) -> str:
        if path:
            self._last_folder = Path(path).parent
        return path


def show_refusal(text: str) -> None:
    box = {"windowTitle": _("MGRF Registration"), "icon": qt.QMessageBox.Warning, "textFormat": qt.Qt.PlainText}
    slicer.util.messageBox(text, **box)
