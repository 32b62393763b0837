"""A study's nodules and images in the forms that other systems take in."""

from collections.abc import Collection, Sequence
from pathlib import Path

from mgrf_registration.api.export import CATEGORY_REMARK, write_outlines
from mgrf_registration.api.export_dicom import IMAGES, DicomExport, ExportedScan
from mgrf_registration.api.sources import PathName
from mgrf_registration.api.study import Study
from mgrf_registration.api.study_nodules import Histories
from mgrf_registration.base.errors import InputError
from mgrf_registration.base.monitor import Progress
from mgrf_registration.formats.segments import TrackedFinding
from mgrf_registration.quality.assessment import Verdict
from mgrf_registration.store.exports import exporting_to
from mgrf_registration.store.index import OUTLINES_ENDING
from mgrf_registration.study.history import History
from mgrf_registration.study.notes import history_notes
from mgrf_registration.study.table import summary_rows


def export_study_dicom(
    study: Study,
    folder: PathName,
    *,
    histories: Histories | None = None,
    images: Collection[str] = IMAGES,
    files: Sequence[Sequence[PathName]] | None = None,
    progress: Progress | None = None,
) -> list[Path]:
    """As `export_dicom`, for every scan and every registered pair. `files` are in order of date."""
    if study.verdict == Verdict.FAILED:
        raise InputError(f"The study failed, so it is not exported as DICOM. {' '.join(study.problems.values())}")
    remarks = [" ".join([f"Alignment: {study.verdict}.", *study.reasons])]
    scans = [
        ExportedScan(scan, str(day), str(day), _findings_on(number, histories), remarks)
        for number, (scan, day) in enumerate(zip(study.scans, study.dates, strict=True))
    ]
    aligned = [pair for pair, result in sorted(study.results.items()) if result.verdict != Verdict.FAILED]
    results = {pair: study.pair(*pair) for pair in aligned}
    return DicomExport(scans, files).write(Path(folder), results, images, progress)


def export_study_outlines(study: Study, folder: PathName, histories: Histories) -> list[Path]:
    """As `export_outlines`, in files named by date."""
    scans = {str(day): (study.records[n].grid, _findings_on(n, histories)) for n, day in enumerate(study.dates)}
    written: list[Path] = []
    with exporting_to(Path(folder), [name + OUTLINES_ENDING for name in scans], written) as staging:
        write_outlines(scans, staging)
    return written


def _findings_on(scan: int, histories: Histories | None) -> list[TrackedFinding]:
    return [
        TrackedFinding(history.label, history.corrected_entries[scan].sighting, _remarks(history, scan))
        for history in (histories.nodules if histories else ())
    ]


def _remarks(history: History, scan: int) -> list[str]:
    """The whole history is told on the last scan that shows the nodule, and on the latest."""
    if scan not in (*history.seen[-1:], len(history.entries) - 1):
        return history_notes(history)
    titles, texts = summary_rows([history])
    facts = [f"{title}: {text}." for title, text in zip(titles[1:], texts[1:], strict=True) if text != "-"]
    return [" ".join(facts), " ".join([CATEGORY_REMARK, *history.lung_rads.explanation]), *history_notes(history)]
