"""What the scans' headers say about whether they belong together."""

from dataclasses import replace

from mgrf_registration.chest.scan import ScanInfo
from mgrf_registration.quality.assessment import Quality, Verdict


def with_header_checks(quality: Quality, baseline: ScanInfo, followup: ScanInfo) -> Quality:
    """`quality` with the headers' doubts as its first reasons. They lower `good` to `check`, and quote no ID."""
    doubts = []
    if baseline.patient_id and followup.patient_id and baseline.patient_id != followup.patient_id:
        doubts.append("The scans carry different patient IDs. Check that they are of the same person.")
    if baseline.scan_date and followup.scan_date and followup.scan_date < baseline.scan_date:
        days = (baseline.scan_date - followup.scan_date).days
        doubts.append(f"The follow-up is dated {days} day(s) before the baseline. Check that they are not swapped.")
    if not doubts:
        return quality
    verdict = Verdict.CHECK if quality.verdict == Verdict.GOOD else quality.verdict
    return replace(quality, verdict=verdict, reasons=doubts + quality.reasons)
