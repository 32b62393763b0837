"""What all sections of the panel have in common."""

import html
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import qt
import slicer
from slicer.i18n import tr as _

from mgrf_registration.base.errors import Cancelled, InputError
from mgrf_registration.base.messages import describe
from MGRFRegistrationLib.panels.resources import resource_path
from MGRFRegistrationLib.scene.computation import Computation
from MGRFRegistrationLib.scene.review import Review
from MGRFRegistrationLib.views.review_views import ReviewViews


class Section:
    """A subclass names its Qt Designer file, connects its controls in `setup`, and fills them in `refresh`.

    Controls hold no state: a handler changes the review, and `refresh` then shows it.
    """

    UI: ClassVar[str]

    def __init__(self, review: Review, views: ReviewViews) -> None:
        self.review, self.views = review, views
        self.widget = slicer.util.loadUI(resource_path(f"UI/MGRFRegistration{self.UI}.ui"))
        self.ui = slicer.util.childWidgetVariables(self.widget)
        self.shortcuts: dict[str, Callable[[], None]] = {}  # by key; active while the module is open
        self._tips: dict[str, str] = {}
        self._is_refreshing = False
        with self._refreshing():
            self.setup()
        review.changed.connect(self.update)

    def setup(self) -> None:
        raise NotImplementedError

    def refresh(self) -> None:
        raise NotImplementedError

    def update(self) -> None:
        with self._refreshing():
            self.refresh()

    def on(self, control: Any, signal: str, handler: Callable[..., Any]) -> None:
        """Call `handler` with the signal's arguments when the user causes it, and show what goes wrong."""

        def relay(*arguments: Any) -> None:
            if not self._is_refreshing:
                with self.showing_errors():
                    handler(*arguments)

        control.connect(signal, relay)

    def on_choice(self, box: Any, choices: dict[Any, str], handler: Callable[[Any], Any]) -> None:
        """Fill a combo box with the texts of `choices`, and hand `handler` the key of the one picked."""
        for text in choices.values():
            box.addItem(text)
        self.on(box, "activated(int)", lambda index: handler(list(choices)[index]))

    def bind(self, control: Any, signal: str, state: object, field: str) -> None:
        """Assign the signal's argument to a field."""
        self.on(control, signal, lambda value: setattr(state, field, value))

    def enable(self, control: Any, reason_against: str) -> None:
        """Enable a control if there is no reason against it; otherwise its tooltip gives the reason."""
        tip = self._tips.setdefault(control.objectName, html.escape(control.toolTip))
        control.enabled = not reason_against
        control.toolTip = f"<p>{tip}</p>" + (f"<p><b>{html.escape(reason_against)}</b></p>" if reason_against else "")

    def say(self, label: Any, text: str) -> None:
        """An empty label takes no room."""
        label.text, label.visible = text, bool(text)

    @contextmanager
    def showing_errors(self) -> Iterator[None]:
        """Refusals are not logged, as Slicer's errors are, since they may name a patient's files."""
        with slicer.util.tryWithErrorDisplay(_("MGRFRegistration met an unexpected fault.")):
            try:
                yield
            except (InputError, OSError, MemoryError) as error:
                self.update()
                show_refusal(describe(error))

    @contextmanager
    def _refreshing(self) -> Iterator[None]:
        was_refreshing, self._is_refreshing = self._is_refreshing, True
        try:
            yield
        finally:
            self._is_refreshing = was_refreshing


def show_refusal(text: str) -> None:
    box = {"windowTitle": _("MGRF Registration"), "icon": qt.QMessageBox.Warning, "textFormat": qt.Qt.PlainText}
    slicer.util.messageBox(text, **box)


def is_running(job: Computation | None) -> bool:
    return job is not None and job.is_running


def failure_of(job: Computation | None) -> str:
    return str(job.error) if job and job.error and not isinstance(job.error, Cancelled) else ""
