"""Colours that mark a note or a cell. They tint what lies under them, so they suit the light and the dark theme."""

from enum import Enum

import qt

from mgrf_registration.quality.assessment import Verdict

_TINT_OPACITY = 70  # of 255
_SWATCH_PX = (6, 12)


class Tone(Enum):
    PLAIN = (140, 140, 140)
    GOOD = (40, 170, 70)
    CAUTION = (245, 175, 0)
    ALARM = (235, 50, 50)

    def brush(self) -> qt.QBrush:
        return qt.QBrush(qt.QColor(*self.value, _TINT_OPACITY))

    def icon(self) -> qt.QIcon:
        """A swatch, which still shows where a selection covers the tint."""
        swatch = qt.QPixmap(*_SWATCH_PX)
        swatch.fill(qt.QColor(*self.value))
        return qt.QIcon(swatch)

    def label_style(self) -> str:
        rgb = ", ".join(map(str, self.value))
        return f"QLabel {{ background: rgba({rgb}, {_TINT_OPACITY}); border-left: 4px solid rgb({rgb}); padding: 2px }}"


VERDICT_TONES = {Verdict.GOOD: Tone.GOOD, Verdict.CHECK: Tone.CAUTION, Verdict.FAILED: Tone.ALARM}
