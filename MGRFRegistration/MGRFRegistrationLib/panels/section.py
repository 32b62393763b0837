"""What all sections of the panel have in common."""

import html
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar

import slicer
from slicer.i18n import tr as _

from mgrf_registration.base.errors import InputError
from mgrf_registration.base.messages import describe
from MGRFRegistrationLib.panels.dialogs import FileDialogs, show_refusal
from MGRFRegistrationLib.panels.focus import Focus
from MGRFRegistrationLib.panels.frame import Frame
from MGRFRegistrationLib.panels.resources import resource_path
from MGRFRegistrationLib.panels.tones import Tone
from MGRFRegistrationLib.scene.events import Signal
from MGRFRegistrationLib.scene.findings import ReviewFindings
from MGRFRegistrationLib.scene.registration import Registration
from MGRFRegistrationLib.scene.review import Review
from MGRFRegistrationLib.views.review_views import ReviewViews


@dataclass(frozen=True)
class Workspace:
    """What the sections share."""

    review: Review
    views: ReviewViews
    registration: Registration
    findings: ReviewFindings
    focus: Focus
    frame: Frame
    dialogs: FileDialogs
    verdict_wanted: Signal  # asks for the step that gives the verdict's reasons


class Section:
    """A subclass names its Qt Designer file, connects its controls in `setup`, and fills them in `refresh`.

    Controls hold no state: a handler changes the review, and `refresh` then shows it. Enable and hide controls only
    through `enable`, `show` and `say`, which keep the keyboard's focus from wandering.
    """

    UI: ClassVar[str]
    GROWS: ClassVar[bool] = False  # whether it takes the spare height of its step

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.review, self.views = workspace, workspace.review, workspace.views
        self.findings = workspace.findings
        self.widget = slicer.util.loadUI(resource_path(f"UI/MGRFRegistration{self.UI}.ui"))
        self.ui = slicer.util.childWidgetVariables(self.widget)
        self.shortcuts: dict[str, Callable[[], None]] = {}  # by key; active while the module is open
        self._tips: dict[str, str] = {}
        self._is_refreshing = False
        with self._refreshing():
            self.setup()
        self.review.changed.connect(self.update)

    @property
    def is_in_sight(self) -> bool:
        """Whether its step is the open one. A section that is slow to fill may wait for that."""
        return self.workspace.frame.is_in_open_step(self.widget)

    def setup(self) -> None:
        """Connect the controls, once."""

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

    def add_step_key(self, key: str, button: Any) -> None:
        """Let a key open the button's step and press it."""

        def press() -> None:
            self.reveal()
            button.click()

        self.shortcuts[key] = press

    def reveal(self) -> None:
        self.workspace.frame.reveal(self.widget)

    def enable(self, control: Any, reason_against: str) -> None:
        """Enable a control if there is no reason against it; otherwise its tooltip gives the reason."""
        tip = self._tips.setdefault(control.objectName, html.escape(control.toolTip))
        if reason_against:
            self.workspace.frame.release_focus(control)
        control.enabled = not reason_against
        control.toolTip = f"<p>{tip}</p>" + (f"<p><b>{html.escape(reason_against)}</b></p>" if reason_against else "")

    def show(self, control: Any, is_shown: bool) -> None:
        if not is_shown:
            self.workspace.frame.release_focus(control)
        control.visible = is_shown

    def say(self, label: Any, text: str, tone: Tone | None = None) -> None:
        """An empty label takes no room."""
        label.text, style = text, tone.label_style() if tone else ""
        if label.styleSheet != style:
            label.styleSheet = style
        self.show(label, bool(text))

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
