"""The report's section on the two scans: when and how they were made, and how much lung was judged."""

from mgrf_registration.chest.scan import ScanInfo, protocol_differences
from mgrf_registration.report.content import ReportContent
from mgrf_registration.report.page import Markup, table, tag

_UNKNOWN = "not known"
_CONTRAST = {True: "yes", False: "no", None: _UNKNOWN}
_PROTOCOL_TITLES = {"slice_thickness_mm": "slice thickness", "kernel": "kernel", "contrast": "contrast"}


def scan_section(content: ReportContent, identify: bool) -> Markup:
    infos = (content.baseline.info, content.followup.info)
    grids = [scan.volume.upright().grid for scan in (content.baseline, content.followup)]
    patient = [
        ["Patient", *((info.patient_name or _UNKNOWN).replace("^", " ") for info in infos)],
        ["Patient ID", *(info.patient_id or _UNKNOWN for info in infos)],
    ]
    rows = [
        *(patient if identify else []),
        ["Date", _date(infos[0]), _date(infos[1]) + _interval(content)],
        ["Voxel, mm", *(" \N{MULTIPLICATION SIGN} ".join(f"{mm:.3g}" for mm in grid.spacing[::-1]) for grid in grids)],
        ["Slice thickness, mm", *(f"{mm:.3g}" if (mm := info.slice_thickness_mm) else _UNKNOWN for info in infos)],
        ["Kernel", *(info.kernel or _UNKNOWN for info in infos)],
        ["Contrast", *(_CONTRAST[info.contrast] for info in infos)],
        ["Lungs, litres", *(f"{litres:.2f}" for litres in content.result.lung_litres)],
    ]
    parts = [table(["", "Baseline", "Follow-up"], rows)]
    if (share := content.result.quality.signals.get("judged_share")) is not None:
        parts.append(tag("p", f"The alignment was judged in {share:.0%} of the lung."))
    if differences := [_PROTOCOL_TITLES[difference.name] for difference in protocol_differences(*infos)]:
        caution = f"The scans differ in {' and '.join(differences)}. That alone can change a nodule's measured size."
        parts.append(tag("p", tag("strong", caution)))
    return tag("section", *parts, class_="whole")


def _date(info: ScanInfo) -> str:
    return str(info.scan_date or ("removed from the header" if info.date_was_removed else _UNKNOWN))


def _interval(content: ReportContent) -> str:
    days, dated = content.interval, content.dated_days
    if days is None:
        return ""
    source = "" if days == dated else ", as given" if dated is None else f", as given; the dates say {dated}"
    return f" ({abs(days):g} days {'EARLIER' if days < 0 else 'later'}{source})"
