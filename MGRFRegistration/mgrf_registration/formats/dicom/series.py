"""Which volume in a folder of DICOM files is the scan, and whether all of it is there."""

from pathlib import Path

from pydicom import Dataset, uid

from mgrf_registration.base.cautions import WARPED_CAUTION
from mgrf_registration.base.errors import InputError, SeriesNeeded
from mgrf_registration.formats.dicom.layout import heights_of
from mgrf_registration.formats.dicom.slices import DicomFile, read_dicom_file
from mgrf_registration.formats.dicom.stacks import FEWEST_SLICES, Stack, stacks_of
from mgrf_registration.formats.dicom.tags import scan_info_from_tags, tag_value

_OUTLINE_CLASSES = {uid.RTStructureSetStorage: "an RTSTRUCT", uid.SegmentationStorage: "a DICOM SEG"}
_MOST_MISSING_SHARE = 0.1  # Images in Acquisition may count a thinner reconstruction, so only a near miss tells


def choose_stack(path: Path, series: str | None) -> Stack:
    """The one CT volume under a folder or a DICOMDIR, or the one that a file is part of, or the one whose number or
    UID is `series`. A volume named by its UID is taken even if it is a projection or lacks slices at its ends."""
    given = None if path.is_dir() else read_dicom_file(path)
    if given and given.sop_class == uid.MediaStorageDirectoryStorage:
        path, given = path.parent, None
    files = _files_under(path) if path.is_dir() else _files_beside(given, path)
    stacks = stacks_of(one for file in files for one in file.slices)
    if not stacks:
        raise InputError(_why_no_volume(path, files))
    stack = _choose(stacks, series, path)
    if len({str(one.tag("PatientID")).strip() for one in stack.slices if one.tag("PatientID")}) > 1:
        raise InputError(f"The slices of {path} carry more than one patient ID. Export the series again.")
    if stack.is_warped:
        raise InputError(f"{path} is a warped series that this program exported, and no scan. {WARPED_CAUTION}")
    if series != stack.uid and (doubt := _doubt(stack, files)):
        raise SeriesNeeded(f"{path} {doubt} To use it as it is, choose it by its UID.", [_describe(stack)])
    return stack


def _files_under(folder: Path) -> list[DicomFile]:
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    if not paths:
        raise InputError(f"The folder {folder} is empty.")
    files = [file for path in paths if (file := read_dicom_file(path))]
    if not files:
        kinds = ", ".join(sorted({path.suffix.lower() or "no extension" for path in paths})[:5])
        raise InputError(f"{folder} holds no DICOM files, only others ({kinds}). Name one scan, or unpack an archive.")
    return files


def _files_beside(given: DicomFile | None, path: Path) -> list[DicomFile]:
    """The files of the given file's series in its folder, or that file alone if it holds a whole volume."""
    if given is None or given.is_damaged:
        raise InputError(f"{path} is a damaged DICOM file, or one that does not say where its pixels lie.")
    if outlines := _OUTLINE_CLASSES.get(given.sop_class):
        raise InputError(f"{path} is {outlines}, which is not read. Load it in Slicer, and use or save it from there.")
    if not given.slices:
        kind = given.sop_class.name.removesuffix(" Storage") or "kind unknown"
        raise InputError(f"{path} is DICOM ({kind}), but no slice of a scan: it may be a scout, a report or a picture.")
    if len(given.slices) >= FEWEST_SLICES and "ConcatenationUID" not in given.header:
        return [given]
    files = [read_dicom_file(other) for other in sorted(path.parent.iterdir()) if other.is_file()]
    return [file for file in files if file and file.series_uid in (given.series_uid, "")]


def _why_no_volume(path: Path, files: list[DicomFile]) -> str:
    count = sum(len(file.slices) for file in files)
    if count:
        found = "is a single slice" if count == 1 else f"has no series of {FEWEST_SLICES} or more slices"
        return f"{path} {found}. Give the folder that holds all the DICOM files of the scan."
    kinds = ", ".join(sorted({file.sop_class.name.removesuffix(" Storage") or "damaged" for file in files}))
    return f"{path} holds DICOM files ({kinds}), but no grey slices with a position and pixel size, other than scouts."


def _choose(stacks: list[Stack], series: str | None, path: Path) -> Stack:
    if series is not None:
        chosen = [stack for stack in stacks if series in (stack.uid, stack.number)]
        chosen = chosen or [s for s in stacks if series in (s.series_uid, s.number.removesuffix(s.part))]
    else:
        chosen = [stack for stack in stacks if any(one.path == path for one in stack.slices)] or stacks
        chosen = [stack for stack in chosen if stack.middle.tag("Modality") == "CT"] or chosen
        chosen = [stack for stack in chosen if not (stack.is_projection or stack.is_warped)] or chosen
    if len(chosen) != 1:
        problem = f"holds {len(chosen)} volumes." if chosen else f"has no series {series}."
        raise SeriesNeeded(f"{path} {problem}", list(map(_describe, chosen or stacks)))
    return chosen[0]


def _describe(stack: Stack) -> str:
    info, heights = scan_info_from_tags(stack.middle.tag), heights_of(stack.slices)
    facts = [
        f"{len(stack.slices)} slices",
        info.series_description or "no description",
        info.slice_thickness_mm and f"{info.slice_thickness_mm:g} mm thick",
        info.kernel,
        f"from {heights[0]:.1f} to {heights[-1]:.1f} mm",
        info.scan_date or "no date",
    ]
    return f"  {stack.number}: {', '.join(str(fact) for fact in facts if fact)} (UID {stack.uid})"


def _doubt(stack: Stack, files: list[DicomFile]) -> str | None:
    """What the headers say against the volume. A slice that is missing between others shows later, as a gap."""
    if stack.is_projection:
        return "is a MIP or MinIP series, in which nodules look larger or smaller than they are."
    members = [file for file in files if file.series_uid == stack.series_uid]
    folders = {one.path.parent for one in stack.slices}
    folders -= {file.path.parent for file in files if file.slices and file.series_uid != stack.series_uid}
    for file in files:
        is_member = file.series_uid == stack.series_uid if file.series_uid else file.path.parent in folders
        if file.is_damaged and is_member:
            return f"has a damaged file, {file.path}, so a slice may be missing. Copy or export the series again."
    found = sum(len(file.slices) or 1 for file in members)
    if (stated := _stated_count(stack, files, found)) > found:
        return f"has {found} of the {stated} slices that its headers announce: some are missing. Export it again."
    return None


def _stated_count(stack: Stack, files: list[DicomFile], found: int) -> int:
    """How many images the series should have, by its own headers or a DICOMDIR; 0 if nothing says."""
    counts = [stack.middle.tag("NumberOfSeriesRelatedInstances")]
    in_acquisition = stack.middle.tag("ImagesInAcquisition")
    if isinstance(in_acquisition, int) and in_acquisition <= found * (1 + _MOST_MISSING_SHARE) + 1:
        counts.append(in_acquisition)
    for file in files:
        if file.sop_class == uid.MediaStorageDirectoryStorage:
            counts.append(_count_in_directory(file.header, stack.series_uid))
    return max((count for count in counts if isinstance(count, int)), default=0)


def _count_in_directory(directory: Dataset, series_uid: str) -> int:
    """A series' record points to its first image's record, and each of those to the next (PS3.3 F.3)."""
    records = {record.seq_item_tell: record for record in tag_value(directory, "DirectoryRecordSequence") or ()}
    series = (record for record in records.values() if tag_value(record, "SeriesInstanceUID") == series_uid)
    offset = next((tag_value(record, "OffsetOfReferencedLowerLevelDirectoryEntity") for record in series), None)
    count = 0
    while isinstance(offset, int) and (record := records.pop(offset, None)):
        offset, count = tag_value(record, "OffsetOfTheNextDirectoryRecord"), count + 1
    return count
