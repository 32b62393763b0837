"""The nodules of one scan as a TID 1500 measurement report."""

from collections.abc import Sequence

from highdicom import sr
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from mgrf_registration.base.version import VERSION
from mgrf_registration.formats.dicom.writing import header
from mgrf_registration.formats.dicom.writing.segmentation import tracking_of
from mgrf_registration.formats.dicom.writing.source import Source
from mgrf_registration.formats.segments import Segment

_SERIES_NUMBER = 9002
_MM, _MM3 = Code("mm", "UCUM", "millimeter"), Code("mm3", "UCUM", "cubic millimeter")
_HU = Code("[hnsf'U]", "UCUM", "Hounsfield unit")
_EVALUATIONS = Code("C0034375", "UMLS", "Qualitative Evaluations")
_CONTAINS = sr.RelationshipTypeValues.CONTAINS


def report_of(
    source: Source, segmentation: Dataset, segments: Sequence[Segment], remarks: Sequence[str]
) -> sr.ComprehensiveSR:
    """A group for each segment, in their order."""
    groups = [_group(source, segmentation, *numbered) for numbered in enumerate(segments, 1)]
    device = sr.DeviceObserverIdentifyingAttributes(header.lasting_uid(header.MAKER), name=header.MAKER)
    content = sr.MeasurementReport(
        sr.ObservationContext(observer_device_context=sr.ObserverContext(codes.DCM.Device, device)),
        procedure_reported=codes.LN.CTUnspecifiedBodyRegion,
        imaging_measurements=groups,
        title=codes.DCM.ImagingMeasurementReport,
    )
    evaluations = sr.ContainerContentItem(_EVALUATIONS, is_content_continuous=False, relationship_type=_CONTAINS)
    evaluations.ContentSequence = sr.ContentSequence(
        [_text(codes.DCM.Comment, text) for text in (header.RESEARCH_NOTICE, *remarks)]
    )
    content[0].ContentSequence.append(evaluations)
    instances = {one.header.SOPInstanceUID: one.header for one in source.stack.slices}.values()
    evidence = [header.stand_in(source, instance) for instance in (segmentation, *instances)]
    series = header.new_series(_SERIES_NUMBER, f"Nodule measurements, {source.dated_title} (research)")
    made = sr.ComprehensiveSR(evidence, content[0], is_complete=True, **series)
    header.file_under(made, source)
    return made


def _group(
    source: Source, segmentation: Dataset, number: int, segment: Segment
) -> sr.VolumetricROIMeasurementsAndQualitativeEvaluations:
    tracking_id, tracking_uid = tracking_of(segment)
    series = sr.SourceSeriesForSegmentation(source.stack.series_uid)
    group = sr.VolumetricROIMeasurementsAndQualitativeEvaluations(
        sr.TrackingIdentifier(tracking_uid, tracking_id),
        referenced_segment=sr.ReferencedSegment(
            segmentation.SOPClassUID, segmentation.SOPInstanceUID, number, source_series=series
        ),
        time_point_context=sr.TimePointContext(str(source.info.scan_date or source.title)),
        finding_type=codes.SCT.Nodule,
        finding_sites=[sr.FindingSite(codes.SCT.Lung)],
        algorithm_id=sr.AlgorithmIdentification(header.MAKER, VERSION),
        measurements=_measurements(segment),
    )
    if not segment.is_solid_part:
        group[0].ContentSequence.append(_text(codes.DCM.TextureDescriptor, segment.figures.texture))
        group[0].ContentSequence.extend(_text(codes.DCM.Comment, remark) for remark in segment.finding.remarks)
    return group


def _measurements(segment: Segment) -> list[sr.Measurement]:
    """Slicer heads its table by the first group alone, so every group has the same order and may only end early."""
    figures, is_part = segment.figures, segment.is_solid_part
    rows = [
        (codes.SCT.Volume, figures.solid_mm3 if is_part else figures.volume_mm3, _MM3, None),
        (codes.SCT.Diameter, figures.solid_mm if is_part else figures.mean_mm, _MM, codes.SCT.Mean),
        (codes.SCT.LongAxis, figures.long_mm, _MM, None),
        (codes.SCT.ShortAxis, figures.short_mm, _MM, None),
        (codes.DCM.AttenuationCoefficient, figures.mean_hu, _HU, codes.SCT.Mean),
    ]
    return [
        sr.Measurement(name, round(float(value or 0), 1), unit, derivation=derivation)
        for name, value, unit, derivation in (rows[:2] if is_part else rows)
    ]


def _text(name: Code, text: str) -> sr.TextContentItem:
    return sr.TextContentItem(name, header.one_line(text), relationship_type=_CONTAINS)
