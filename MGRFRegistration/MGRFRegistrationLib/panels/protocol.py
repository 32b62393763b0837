"""When and how the two scans were made."""

from slicer.i18n import tr as _

from mgrf_registration.base.sides import SIDES
from mgrf_registration.chest.scan import Scan, protocol_differences
from MGRFRegistrationLib.panels.section import Section
from MGRFRegistrationLib.panels.tables import Cell, Table
from MGRFRegistrationLib.panels.tones import Tone
from MGRFRegistrationLib.scene.dates import dated_scan, days_apart, type_date
from MGRFRegistrationLib.scene.nodules import swap_scans


class ProtocolSection(Section):
    UI = "Protocol"

    def setup(self) -> None:
        ui = self.ui
        self._table = Table(ui.protocolTable, fitted_columns=[0])
        self._date_boxes = {"baseline": ui.baselineDateBox, "followup": ui.followupDateBox}
        self._dates_shown: dict[str, tuple[object, str]] = {}  # by side: the scan's node and the text
        for side, box in self._date_boxes.items():
            self.on(box, "editingFinished()", lambda side=side: self._on_date_typed(side))
        self.on(ui.swapScansButton, "clicked()", lambda: swap_scans(self.review))

    def refresh(self) -> None:
        has_scans = not self.review.scans.why_unusable()
        self.show(self.widget, has_scans)
        if has_scans:
            scans = [self.review.scans.scan(side) for side in SIDES]
            self._show_protocols(*scans)
            self._show_dates(scans)

    def _show_protocols(self, baseline: Scan, followup: Scan) -> None:
        differing = [difference.name for difference in protocol_differences(baseline.info, followup.info)]
        ids = (baseline.info.patient_id, followup.info.patient_id)
        are_strangers = all(ids) and ids[0] != ids[1]
        tones = dict.fromkeys(differing, Tone.CAUTION) | ({"patient_id": Tone.ALARM} if are_strangers else {})
        texts = [_protocol_texts(scan) for scan in (baseline, followup)]
        self._table.fill(
            [
                [
                    Cell(text, tone=tones.get(name))
                    for text in (title, *(each[name] or _("not known") for each in texts))
                ]
                for name, title in _protocol_titles().items()
                if any(each[name] for each in texts)
            ]
        )
        self._table.fit_height()
        if are_strangers:
            self.say(self.ui.protocolNote, _("The patient IDs differ. Are these of one person?"), Tone.ALARM)
        else:
            caution = _("The marked settings differ. That alone can change a nodule's measured size.")
            self.say(self.ui.protocolNote, caution if differing else "", Tone.CAUTION)

    def _show_dates(self, scans: list[Scan]) -> None:
        days, notes = days_apart(self.review), []
        for side, scan in zip(SIDES, scans, strict=True):
            day = dated_scan(self.review, side).info.scan_date
            shown = (self.review.scans.node(side), str(day or ""))
            if self._dates_shown.get(side) != shown:  # or a refresh would undo what is being typed
                self._dates_shown[side], self._date_boxes[side].text = shown, shown[1]
            if scan.info.scan_date not in (None, day):
                notes.append(_("{typed} was typed in place of {own}.").format(typed=day, own=scan.info.scan_date))
        if days is None:
            removed = _("A date was removed from a header.") + " "
            text = (removed if any(scan.info.date_was_removed for scan in scans) else "") + _(
                "Type both dates to get doubling times."
            )
        elif days < 0:
            text = _("The follow-up is dated before the baseline. Are they swapped?")
        else:
            text = _("{days:g} days apart.").format(days=days)
        self.say(self.ui.datesNote, " ".join([text, *notes]), Tone.ALARM if days and days < 0 else None)

    def _on_date_typed(self, side: str) -> None:
        box = self._date_boxes[side]
        typed, shown = box.text, self._dates_shown[side][1]
        box.text = shown  # first, for losing the focus finishes the edit again
        self.workspace.frame.release_focus(box)
        if typed != shown:
            type_date(self.review, side, typed)


def _protocol_titles() -> dict[str, str]:
    """By the field of `ScanInfo`, where there is one."""
    return {
        "patient_id": _("Patient ID"),
        "series_description": _("Series"),
        "slice_thickness_mm": _("Thickness"),
        "kernel": _("Kernel"),
        "contrast": _("Contrast"),
        "voxels": _("Voxels, mm"),
    }


def _protocol_texts(scan: Scan) -> dict[str, str | None]:
    info = scan.info
    return {
        "patient_id": info.patient_id,
        "series_description": info.series_description,
        "slice_thickness_mm": f"{info.slice_thickness_mm:.3g} mm" if info.slice_thickness_mm else None,
        "kernel": info.kernel,
        "contrast": {True: _("yes"), False: _("no"), None: None}[info.contrast],
        "voxels": " \u00d7 ".join(f"{size:.3g}" for size in scan.volume.grid.spacing[::-1].round(2)),
    }
