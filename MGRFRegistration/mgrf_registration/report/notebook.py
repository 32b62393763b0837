"""A result as a notebook shows it."""

from mgrf_registration.chest.scan import Scan
from mgrf_registration.pair.result import Result
from mgrf_registration.report.page import picture, tag
from mgrf_registration.report.pictures import checkerboard_strip


def notebook_html(result: Result, baseline: Scan, followup: Scan) -> str:
    strip = checkerboard_strip(baseline.volume, followup.volume, result, "after")
    return tag("div", tag("pre", repr(result), style="white-space: pre-wrap"), picture(strip, "Checkerboard"))
