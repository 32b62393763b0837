"""A pair's nodules and images in the forms that other systems take in."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from mgrf_registration.api.export_dicom import IMAGES, DicomExport, ExportedScan
from mgrf_registration.api.nodules import FollowedNodules
from mgrf_registration.api.registered import RegisteredPair
from mgrf_registration.api.results import check_holds
from mgrf_registration.api.sources import PathName
from mgrf_registration.base.errors import InputError
from mgrf_registration.base.monitor import Progress
from mgrf_registration.base.sides import SIDE_TITLES, SIDES
from mgrf_registration.formats.seg_nrrd import write_seg_nrrd
from mgrf_registration.formats.segments import TrackedFinding, segments_on
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.nodules.lung_rads import lung_rads_of
from mgrf_registration.nodules.nodule import Nodule
from mgrf_registration.nodules.notes import notes_on
from mgrf_registration.nodules.table import change_texts
from mgrf_registration.quality.assessment import Verdict
from mgrf_registration.store.exports import exporting_to
from mgrf_registration.store.index import OUTLINES_ENDING, adding_to, path_in_result

CATEGORY_REMARK = "The Lung-RADS category is a suggestion, by size and growth alone."


def export_dicom(
    result: RegisteredPair,
    folder: PathName,
    *,
    nodules: FollowedNodules | None = None,
    images: Collection[str] = IMAGES,
    files: Sequence[Sequence[PathName]] | None = None,
    progress: Progress | None = None,
) -> list[Path]:
    """Write a Segmentation and a measurement report for each scan with a nodule, and a CT series for each of `images`.

    `files` are the DICOM files of the baseline and of the follow-up, if another program read them. Returns every file
    written. Raises InputError, and writes nothing, for a failed result, scans that were not DICOM or are of two
    patients, or a folder that holds an earlier export.
    """
    if result.verdict == Verdict.FAILED:
        raise InputError(f"The registration failed, so it is not exported as DICOM. {' '.join(result.reasons)}")
    found = nodules or FollowedNodules([], None)
    scans = [
        ExportedScan(scan, side, SIDE_TITLES[side], findings_on(side, found), [alignment_remark(result)])
        for side, scan in zip(SIDES, result.scans, strict=True)
    ]
    export = DicomExport(scans, files, is_reversed=(found.days or 0) < 0)
    return export.write(Path(folder), {(0, 1): result}, images, progress)


def export_outlines(result: RegisteredPair, folder: PathName, nodules: FollowedNodules | None) -> list[Path]:
    """Write one .seg.nrrd for each scan with a nodule, as Slicer opens it. No file in `folder` is replaced."""
    written: list[Path] = []
    with exporting_to(Path(folder), [side + OUTLINES_ENDING for side in SIDES], written) as staging:
        _write_pairs_outlines(result, nodules, staging)
    return written


def add_outlines(result: RegisteredPair, folder: PathName, nodules: FollowedNodules | None) -> list[Path]:
    """Write the outlines into the folder that holds `result`, in place of its earlier ones."""
    with adding_to(folder) as staging:
        check_holds(folder, result)
        names = _write_pairs_outlines(result, nodules, staging)
    return [path_in_result(Path(folder), name) for name in names]


def write_outlines(scans: Mapping[str, tuple[Grid, Sequence[TrackedFinding]]], folder: Path) -> list[str]:
    """For scans by name. Returns the files' names."""
    names = []
    for name, (scan, findings) in scans.items():
        grid, segments = segments_on(scan, findings)
        if segments:
            names.append(name + OUTLINES_ENDING)
            write_seg_nrrd(grid, segments, folder / names[-1])
    if not names:
        raise InputError("No nodule has been outlined, so there are no outlines to export.")
    return names


def findings_on(side: str, found: FollowedNodules) -> list[TrackedFinding]:
    """The change is told on the later scan."""
    is_later = side == SIDES[(found.days or 0) >= 0]
    findings = []
    for nodule in found.nodules:
        remarks = [*(change_remarks(nodule, found.days) if is_later else []), *notes_on(nodule, found.days)]
        findings.append(TrackedFinding(nodule.label, nodule.corrected(found.days).on(side), remarks))
    return findings


def change_remarks(nodule: Nodule, days: float | None) -> list[str]:
    earlier = nodule.in_time_order(days)[0].figures
    since = f"{abs(days):g} days earlier" if days else "on the earlier scan"
    texts = {f"Volume {since}": f"{earlier.volume_mm3:.0f} mm3"} if earlier else {}
    facts = [f"{title}: {text}." for title, text in (texts | change_texts(nodule, days)).items() if text != "-"]
    return [" ".join(facts), " ".join([CATEGORY_REMARK, *lung_rads_of(nodule, days).explanation])]


def alignment_remark(result: RegisteredPair) -> str:
    return " ".join([f"Alignment: {result.verdict}.", *result.reasons])


def _write_pairs_outlines(result: RegisteredPair, nodules: FollowedNodules | None, folder: Path) -> list[str]:
    found = nodules or FollowedNodules([], None)
    scans = {side: (grid, findings_on(side, found)) for side, grid in zip(SIDES, result.grids, strict=True)}
    return write_outlines(scans, folder)
