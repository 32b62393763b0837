"""The steps of a DICOM export, for a pair and a study alike. highdicom is imported only when one is made."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mgrf_registration.api.registered import RegisteredPair
from mgrf_registration.api.sources import PathName
from mgrf_registration.api.warping import warped_volume
from mgrf_registration.base.arrays import Array
from mgrf_registration.base.errors import InputError
from mgrf_registration.base.monitor import Progress
from mgrf_registration.chest.hounsfield import PADDING_BELOW_HU, hounsfield_offset
from mgrf_registration.chest.scan import Scan
from mgrf_registration.formats.segments import TrackedFinding, segments_on
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.resample import resample
from mgrf_registration.quality.assessment import Verdict
from mgrf_registration.store.exports import exporting_to

IMAGES = ("registered", "subtraction")
_SEGMENTATION, _REPORT = "-outlines.dcm", "-measurements.dcm"
_TRACKING_CELL_MM = 30  # an edit rarely moves a nodule's centre out of its cell, and another nodule is rarely in it


@dataclass(frozen=True, eq=False)
class ExportedScan:
    scan: Scan
    name: str  # in file names
    title: str
    findings: Sequence[TrackedFinding]  # the same nodules in the same order on every scan
    remarks: Sequence[str]


class DicomExport:
    """Scans in order of date, or else `is_reversed`. Refuses those that nothing can rightly refer to."""

    def __init__(
        self, scans: Sequence[ExportedScan], files: Sequence[Sequence[PathName]] | None, *, is_reversed: bool = False
    ) -> None:
        from mgrf_registration.formats.dicom.writing.source import check_one_patient, source_of

        if files is not None and len(files) != len(scans):
            raise InputError(f"Give a list of DICOM files for each of the {len(scans)} scans, not {len(files)}.")
        paths = [None] * len(scans) if files is None else [list(map(Path, some)) for some in files]
        self._scans = scans
        self._sources = [source_of(one.scan, one.title, some) for one, some in zip(scans, paths, strict=True)]
        self._by_date = list(range(len(scans)))[:: -1 if is_reversed else 1]
        check_one_patient(self._sources)

    def write(
        self,
        folder: Path,
        results: Mapping[tuple[int, int], RegisteredPair],
        images: Collection[str],
        progress: Progress | None,
    ) -> list[Path]:
        """`results` are by the numbers of their scans. With several, each series' folder is named by its dates."""
        self._check(folder, images if results else ())
        series = {
            (pair, image): image if len(self._scans) == 2 else "-".join([image, *(self._scans[n].name for n in pair)])
            for pair in results
            for image in dict.fromkeys(images)
        }
        names = [*IMAGES, *series.values(), *(s.name + end for s in self._scans for end in (_SEGMENTATION, _REPORT))]
        progress = progress or (lambda fraction, step: None)
        written: list[Path] = []
        with exporting_to(folder, names, written) as staging:
            progress(0, "Writing the outlines and measurements")
            tracking_uids = self._tracking_uids()
            for number in range(len(self._scans)):
                self._write_nodules(number, tracking_uids, staging)
            for done, ((pair, image), name) in enumerate(series.items(), 1):
                progress(done / (len(series) + 1), f"Writing the {image} series")
                self._write_series(image, pair, results[pair], staging / name)
        return written

    def _check(self, folder: Path, images: Collection[str]) -> None:
        if unknown := [image for image in images if image not in IMAGES]:
            raise InputError(f"There is no series {unknown[0]!r}. Choose from: {', '.join(IMAGES)}.")
        if not images and not any(finding.sighting.outline for one in self._scans for finding in one.findings):
            raise InputError("No nodule has been outlined and no series is asked for, so there is nothing to export.")
        for source in self._sources:
            if folder.resolve() in {one.path.parent.resolve() for one in source.stack.slices}:
                raise InputError(f"{folder} holds the {source.title} scan. Export into a folder of its own.")

    def _tracking_uids(self) -> list[str]:
        """From the series that first shows each nodule, its label and roughly its place, so a later scan, a second
        export or an edited outline leaves them as they are."""
        from mgrf_registration.formats.dicom.writing.header import lasting_uid

        uids, taken = [], Counter[tuple[object, ...]]()
        for findings in zip(*(self._scans[number].findings for number in self._by_date), strict=True):
            first = next((n for n, finding in enumerate(findings) if finding.sighting.outline), 0)
            point = findings[first].sighting.point
            cell = () if point is None else tuple(np.floor(point / _TRACKING_CELL_MM).astype(int).tolist())
            facts = self._sources[self._by_date[first]].stack.uid, findings[first].label, cell
            taken[facts] += 1
            uids.append(lasting_uid(*facts, taken[facts]))
        return uids

    def _write_nodules(self, number: int, tracking_uids: Sequence[str], folder: Path) -> None:
        from mgrf_registration.formats.dicom.writing.header import save
        from mgrf_registration.formats.dicom.writing.measurements import report_of
        from mgrf_registration.formats.dicom.writing.segmentation import segmentation_of

        scan, source = self._scans[number], self._sources[number]
        findings = [replace(one, tracking_uid=uid) for one, uid in zip(scan.findings, tracking_uids, strict=True)]
        grid, segments = segments_on(source.grid, findings)
        if not segments:
            return
        unseen = [
            " ".join([f"{one.label} has no outline on this scan.", *one.remarks])
            for one in findings
            if not one.sighting.outline
        ]
        segmentation = segmentation_of(source, grid, segments)
        save(segmentation, folder / (scan.name + _SEGMENTATION))
        save(report_of(source, segmentation, segments, [*scan.remarks, *unseen]), folder / (scan.name + _REPORT))

    def _write_series(self, image: str, pair: tuple[int, int], result: RegisteredPair, folder: Path) -> None:
        from mgrf_registration.formats.dicom.writing.header import save
        from mgrf_registration.formats.dicom.writing.warped import warped_series

        baseline, followup = (self._sources[number] for number in pair)
        planes = (_registered if image == "registered" else _subtraction)(result, baseline.grid)
        doubt = "" if result.verdict == Verdict.GOOD else " ".join(["Check the alignment.", *result.reasons])
        folder.mkdir()
        for number, one in enumerate(warped_series(image, planes, baseline, followup, result.transform, doubt), 1):
            save(one, folder / f"{number:04d}.dcm")


def _registered(result: RegisteredPair, grid: Grid) -> Iterator[Array]:
    """`grid` is that of the baseline's files, whose axes another reader may have turned."""
    offset = hounsfield_offset(result.scans[1].volume) or 0
    on_files = replace(result, records=[replace(result.records[0], grid=grid), result.records[1]])
    return (np.subtract(plane, offset, dtype=np.float32) for plane in warped_volume(on_files).array)


def _subtraction(result: RegisteredPair, grid: Grid) -> Iterator[Array]:
    """The subtraction map in the lungs, and elsewhere the plain difference: a blank looks like a lost mass."""
    from mgrf_registration.api.maps import maps_of

    in_lungs = maps_of(result).compute("subtraction")
    values = in_lungs.with_array(np.nan_to_num(in_lungs.array))
    known = in_lungs.with_array(np.isfinite(in_lungs.array).astype(np.float32))
    baseline, followup = (scan.volume.with_array(np.ascontiguousarray(scan.volume.array)) for scan in result.scans)
    baseline_offset, followup_offset = (hounsfield_offset(volume) or 0 for volume in (baseline, followup))
    for k in range(grid.shape[0]):
        plane = grid.crop((slice(k, k + 1), slice(None), slice(None)))
        before = resample(baseline, plane, fill=np.nan).array[0] - baseline_offset
        after = resample(followup, plane, result.transform, fill=np.nan).array[0] - followup_offset
        plain = np.where(np.minimum(before, after) > PADDING_BELOW_HU, after - before, np.nan)
        total, weight = (resample(volume, plane, fill=0).array[0] for volume in (values, known))
        yield total + (1 - weight) * plain
