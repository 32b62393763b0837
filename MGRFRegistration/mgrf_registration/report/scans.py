"""How each scan was made, and whose it is."""

from collections.abc import Sequence
from itertools import combinations

from mgrf_registration.chest.scan import ScanInfo, protocol_differences
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.report.findings import Exam
from mgrf_registration.report.page import Markup, table, tag

_UNKNOWN = "not known"
_CONTRAST = {True: "yes", False: "no", None: _UNKNOWN}
_PROTOCOL_TITLES = {"slice_thickness_mm": "slice thickness", "kernel": "kernel", "contrast": "contrast"}


def scan_table(exams: Sequence[Exam], volumes: Sequence[Volume], roles: Sequence[str], identify: bool) -> Markup:
    """A row for each scan. With `identify`, the patient is named for each, so that a mix-up shows."""
    header = ["Scan", *["Patient"] * identify, "Date", "Series", "Slices, mm", "Kernel", "Contrast", "Voxel, mm"]
    rows = []
    for exam, volume, role in zip(exams, volumes, roles, strict=True):
        info, spacing = exam.info, volume.upright().grid.spacing
        rows.append(
            [
                role.capitalize(),
                *[patient_text(info)] * identify,
                info.scan_date or ("removed from the header" if info.date_was_removed else _UNKNOWN),
                info.series_number or "-",
                f"{info.slice_thickness_mm:.3g}" if info.slice_thickness_mm else _UNKNOWN,
                info.kernel or _UNKNOWN,
                _CONTRAST[info.contrast],
                " \N{MULTIPLICATION SIGN} ".join(f"{mm:.3g}" for mm in spacing[::-1]),
            ]
        )
    caution = protocol_caution(exams)
    return tag("div", table(header, rows), tag("p", tag("strong", caution)) if caution else "", class_="whole")


def patient_text(info: ScanInfo) -> str:
    name = (info.patient_name or "").replace("^", " ").strip()
    return f"{name or 'Name not known'}, ID {info.patient_id or _UNKNOWN}"


def protocol_text(info: ScanInfo) -> str:
    known = [
        f"{info.slice_thickness_mm:.3g} mm slices" if info.slice_thickness_mm else "",
        f"kernel {info.kernel}" if info.kernel else "",
        {True: "with contrast", False: "without contrast", None: ""}[info.contrast],
    ]
    return ", ".join(filter(None, known)) or f"protocol {_UNKNOWN}"


def protocol_caution(exams: Sequence[Exam]) -> str:
    """Empty if the scans are not known to differ."""
    names = {one.name for a, b in combinations(exams, 2) for one in protocol_differences(a.info, b.info)}
    titles = " and ".join(title for name, title in _PROTOCOL_TITLES.items() if name in names)
    return f"The scans differ in {titles}. That alone can change a nodule's measured size." if titles else ""
